#!/bin/bash
# Link health and the fabric watcher on the real kernel, and the soft sysfs tree beside the real one.
# shellcheck source=tests/vm/harness.sh
. "$(dirname "$0")/harness.sh"
needs_iwarp

finds() {
	prints "$1" gsactl health
}

test_infiniband() {
	local opensm

	printf '%s\n' '[health]' 'ExpectedRate = 4xHDR' 'FlapCount = 2' '[ports]' 'Include = gsad1' >gsa.conf
	start_gsad -c gsa.conf
	expect_failure '^there is no RDMA port' gsactl health
	add_infiniband --cold
	wait_for finds '^gsad1/1: the port is in Init'
	manage gsad0
	opensm=$SPAWNED
	wait_for gsactl health

	subnet counter add leaf0:2 SymbolErrorCounter 30
	expect_failure '^gsad1/1: symbol_error at the far end \(leaf0:2\) rose by 30' gsactl health
	subnet counter add h1:1 SymbolErrorCounter 25
	expect_failure '^gsad1/1: symbol_error rose by 25' gsactl health
	for _ in 1 2; do
		subnet link down h1:1
		expect_failure '^gsad1/1: the link is down' gsactl health
		subnet link up h1:1
		wait_for is_active gsad1
	done
	expect_failure '^gsad1/1: the link went down 2 times' gsactl health

	subnet link rate h1:1 1xQDR
	wait_for is_active gsad1
	expect_failure '^gsad1/1: the link runs at 10 Gb/s \(1xQDR\)' gsactl health
	expect_failure '^h1: gsad1/1: the link runs at 10 Gb/s' ibquery -C gsad0 health -D 0,1,2
	expect_failure '^h0: alive, but no gsad' ibquery -C gsad1 health -D 0,1,1

	kill -KILL "$opensm"
	wait "$opensm" || true
	# The manager's kernel now refuses the question, and then its whole node falls silent.
	expect_failure '^gsad1/1: no subnet manager answers' gsactl health
	subnet node mute h0
	expect_failure '^gsad1/1: no subnet manager answers' gsactl health

	subnet kernel remove h1
	wait_for finds '^gsad1/1: the device has gone'
	subnet node reboot h1
	subnet kernel add h1
	wait_for finds '^gsad1/1: the port is in Init'
	expect_eq "$(failing gsactl health --json | jq '.ports | length')" 1
}

test_a_late_answer_is_no_fault_and_hides_none() {
	add_infiniband
	# Each answer takes longer than --local waits.
	subnet link delay h1:1 100ms
	start_gsad
	gsactl health
	gsactl health --local
	expect_eq "$(gsactl health --json | jq -r '.ports[1].peer.description')" leaf0

	subnet counter add leaf0:2 SymbolErrorCounter 30
	expect_failure '^gsad1/1: symbol_error at the far end \(leaf0:2\) rose by 30' gsactl health
	subnet link rate h1:1 4xEDR
	wait_for finds '^gsad1/1: the link runs at 100 Gb/s .* below the 200 Gb/s .* both ends support'
	expect_failure '^gsad1/1: the link runs at 100 Gb/s' gsactl health --local
}

test_no_configuration_and_no_daemon() {
	add_infiniband
	start_gsad
	wait_for gsactl health
	subnet counter add h1:1 SymbolErrorCounter 25
	expect_failure '^gsad1/1: symbol_error rose by 25' gsactl health
	stop "$GSAD_PID"
	expect_failure '^gsad1/1: symbol_error rose by 25' gsactl health --local
	gsactl health forget
	gsactl health --local
	subnet link rate h1:1 1xHDR
	expect_failure '^gsad1/1: .* below the 200 Gb/s \(4xHDR\) that both ends' gsactl health --local
	subnet kernel remove h1
	expect_failure '^gsad1/1: the device has gone' gsactl health --local
}

test_roce_and_iwarp() {
	add_roce
	add_iwarp
	# It has eth0's address, and comes first.
	modprobe 8021q
	ip link add link eth0 name access type vlan id 5
	start_gsad
	gsactl health
	ip link set eth0 down
	wait_for finds '^rxe0/1: the link is down'
	wait_for finds '^siw0/1: the link is down'
	ip link set eth0 up
	wait_for gsactl health

	# A dummy interface never errs.
	echo 40 >errors
	mount --bind errors /sys/class/net/eth0/statistics/rx_crc_errors
	gsactl health >findings || true
	umount /sys/class/net/eth0/statistics/rx_crc_errors
	ip link delete access
	expect_match "$(<findings)" '^rxe0/1: rx_crc_errors rose by 40'
	expect_match "$(<findings)" '^siw0/1: rx_crc_errors rose by 40'
}

# shapes DEVICE: each file's name and the form of its line. The cm_* directories are ib_cm's.
shapes() {
	(cd "$1" && grep -rs '' node_{type,guid} sys_image_guid ports/1/{[!gp]*,phys_state,gids/0,pkeys/0} \
		ports/1/gid_attrs/types/0) | sed -E 's/\b[0-9a-f]{4}\b/HHHH/g; s/0x[0-9a-f]{8}$/0xMASK/' |
		sed -E '\|^ports/1/cm_|d; \|^ports/1/counters/|s/:[0-9H]+$/:N/' | sort
}

test_the_soft_tree_is_formatted_as_the_kernels() {
	start_subnet --cold
	subnet kernel add h1
	shapes /sys/class/infiniband/gsad0 >real
	expect_match "$(<real)" '^ports/1/rate:200 Gb/sec \(4X HDR\)'
	subnet exec --sysfs -- bash -c "$(declare -f shapes); shapes /sys/class/infiniband/*" >soft
	expect_eq "$(comm -23 real soft)" ''
	# The kernel's own devices are hidden.
	expect_eq "$(subnet exec --sysfs -- sh -c 'cat /sys/class/infiniband_*/*/ibdev; ls /sys/class/infiniband' |
		sort -u)" mlx5_0
}

has_read_counters() {
	(($(gsactl status --json | jq .fabric.rounds) >= 2))
}

test_the_watcher_follows_counters_links_and_its_device() {
	add_infiniband
	printf '%s\n' '[fabric]' 'Watch = yes' 'Port = gsad1' 'Interval = 2s' >gsa.conf
	start_gsad -c gsa.conf
	wait_for prints '^No findings in 6 switches, 8 adapters and 16 links$' gsactl fabric
	wait_for has_read_counters

	subnet counter add spine1:4 SymbolErrorCounter 30
	wait_for prints 'spine1:4 has SymbolErrorCounter up by 30 ' gsactl fabric
	perfquery -C gsad1 -t 5000 -R 14 4
	subnet counter add spine1:4 SymbolErrorCounter 20
	wait_for prints 'spine1:4 has SymbolErrorCounter up by 50 ' gsactl fabric
	gsactl fabric accept

	subnet link down h1:1
	wait_for prints 'the local port is Down' gsactl fabric
	subnet link up h1:1
	wait_for gsactl fabric

	subnet kernel remove h1
	wait_for prints 'no Active InfiniBand port' gsactl fabric
	subnet kernel add h1
	wait_for gsactl fabric
	stop "$GSAD_PID"
}

test_opensms_reports_lead_the_watcher_to_a_fault() {
	add_infiniband --cold
	manage gsad0
	# So long that only a Report can point at the fault.
	printf '%s\n' '[fabric]' 'Watch = yes' 'Port = gsad1' 'Interval = 1d' >gsa.conf
	start_gsad -c gsa.conf
	wait_for prints SubscriberGID saquery -C gsad0 -t 20000 --smkey 1 IIR
	wait_for compgen -G 'gsad.sock.fabric/day-*.snap.gz'
	gsactl fabric

	subnet link down leaf2:3
	wait_for prints '^error +state: .*leaf2:3.*is down' gsactl fabric
	subnet link up leaf2:3
	wait_for prints '^No findings in 6 switches, 8 adapters and 16 links$' gsactl fabric
	subnet node down leaf3
	wait_for prints '^error .*leaf3.* is gone' gsactl fabric
}

run_in_guest "$@"
