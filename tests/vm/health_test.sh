#!/bin/bash
# Link health on the real kernel, and the soft sysfs tree beside the real one.
# shellcheck source=tests/vm/harness.sh
. "$(dirname "$0")/harness.sh"
needs_iwarp

finds() {
	prints "$1" gsactl health
}

test_infiniband() {
	local opensm

	printf '%s\n' '[health]' 'ExpectedRate = 4xQDR' 'FlapCount = 2' '[ports]' 'Include = vib1' >gsa.conf
	start_gsad -c gsa.conf
	expect_failure '^there is no RDMA port' gsactl health
	add_infiniband
	wait_for finds '^vib1/1: the port is in Init'
	manage vib0
	opensm=$SPAWNED
	wait_for gsactl health

	vib vib1 width 1
	expect_failure '^vib1/1: the link runs at 10 Gb/s \(1xQDR\)' gsactl health
	expect_failure '^vib1: vib1/1: the link runs at 10 Gb/s' ibquery -C vib0 health -D 0,1
	expect_failure '^vib0: alive, but no gsad' ibquery -C vib1 health -D 0,1
	vib vib1 width 2
	vib vib0 symbol_error 30
	expect_failure '^vib1/1: symbol_error at the far end .* rose by 30' gsactl health
	vib vib1 symbol_error 25
	expect_failure '^vib1/1: symbol_error rose by 25' gsactl health
	for _ in 1 2; do
		vib vib1 link 0
		expect_failure '^vib1/1: the link is down' gsactl health
		vib vib1 link 1
		wait_for is_active vib1
	done
	expect_failure '^vib1/1: the link went down 2 times' gsactl health
	kill -KILL "$opensm"
	wait "$opensm" || true
	# The manager's kernel now refuses the question, and then its whole node falls silent.
	expect_failure '^vib1/1: no subnet manager answers' gsactl health
	vib vib0 mute 1
	expect_failure '^vib1/1: no subnet manager answers' gsactl health

	vib vib1 present 0
	wait_for finds '^vib1/1: the device has gone'
	vib vib1 present 1
	wait_for finds '^vib1/1: the port is in Init'
	expect_eq "$(failing gsactl health --json | jq '.ports | length')" 1
}

test_no_configuration_and_no_daemon() {
	add_infiniband
	manage vib0
	wait_for is_active vib1
	start_gsad
	wait_for gsactl health
	vib vib1 symbol_error 25
	expect_failure '^vib1/1: symbol_error rose by 25' gsactl health
	stop "$GSAD_PID"
	expect_failure '^vib1/1: symbol_error rose by 25' gsactl health --local
	gsactl health forget
	gsactl health --local
	vib vib1 width 1
	expect_failure '^vib1/1: .* below the 40 Gb/s \(4xQDR\) that both ends' gsactl health --local
	vib vib1 present 0
	expect_failure '^vib1/1: the device has gone' gsactl health --local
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
	add_infiniband
	start_gsad --topology fat-tree:2,4 --cold
	gsactl link rate h0:1 4xQDR
	shapes /sys/class/infiniband/vib0 >real
	expect_match "$(<real)" '^ports/1/rate:40 Gb/sec \(4X QDR\)'
	gsactl exec --sysfs -- bash -c "$(declare -f shapes); shapes /sys/class/infiniband/*" >soft
	expect_eq "$(comm -23 real soft)" ''
	expect_eq "$(gsactl exec --sysfs -- ls /sys/class | grep infiniband)" infiniband
}

run_in_guest "$@"
