#!/bin/bash
# Nothing that gsad or a program does may crash or hang the kernel. The newer one runs here, on two
# processors and with all the checks that it has.
KERNEL=${KERNEL:-6.12} DEBUG=1
# shellcheck source=tests/vm/harness.sh
. "$(dirname "$0")/harness.sh"
# shellcheck source=tests/vm/kernel.sh
. "$TOP/tests/vm/kernel.sh"
GUEST_OPTIONS+=(--cpus 2)

# Datagrams, a connection of the kernel's and one of a program's. SPAWNED is that program.
start_traffic() {
	start_soft_subnet
	add_ipoib connected
	wait_for reaches "$B"
	spawn flood.log ip netns exec a ping -q -i 0.1 -s 8000 "$B"
	spawn broadcast.log ip netns exec a ping -q -i 0.1 -b 10.0.0.255
	start_stream
}

test_gsad_is_killed_and_returns() {
	start_traffic
	kill -KILL "$GSAD_PID"
	wait_for is_gone "$SPAWNED"
	expect_eq "$(port gsad0 state) $(port gsad1 state)" '1: DOWN 1: DOWN'
	failing smpquery -C gsad0 -D nodeinfo 0

	start_soft_subnet
	expect_eq "$(cd /sys/class/infiniband && echo *)" 'gsad0 gsad1'
	wait_for reaches "$B"

	stop "$GSAD_PID"
	start_gsad --topology fat-tree:2,8
	expect_match "$(gsactl kernel list)" '^gsad1 .* detached .* h14$'
	expect_failure 'another kind of adapter' gsactl kernel add h1 --quirks virtual
	gsactl kernel remove h1
	expect_eq "$(cd /sys/class/infiniband && echo *)" gsad1
}

test_gsad_is_stopped_and_goes_on() {
	start_traffic
	kill -STOP "$GSAD_PID"
	failing port gsad0 counters/symbol_error
	failing smpquery -C gsad0 -D nodeinfo 0
	# More than the module queues.
	in_b ping -q -f -l 600 -c 600 -w 3 -b 10.0.0.255 || true
	ip -n b link set ib1 down
	stop "$SPAWNED" || true

	kill -CONT "$GSAD_PID"
	ip -n b link set ib1 up
	wait_for reaches "$B"
}

test_adapters_are_removed_while_in_use() {
	start_traffic
	spawn events.log stdbuf -oL ibv_asyncwatch -d gsad0
	wait_for grep -q 'async event FD' events.log
	start_opensm gsad0
	wait_for prints '"attached"' gsactl status --json

	gsactl kernel remove h1
	wait_for grep -q IBV_EVENT_DEVICE_FATAL events.log
	wait_for grep -q 'Failed status 12:' stream.log
	wait_for prints '"stand-in"' gsactl status --json
	gsactl kernel add h1

	# Programs still have their queues mapped.
	kill -KILL "$GSAD_PID" "$SPAWNED"
	wait_for rmmod ib_gsad
}

# As a container gets one. The kernel's clients all leave the device, and come again.
test_an_adapter_moves_to_another_namespace() {
	start_soft_subnet
	wait_for rdma system set netns exclusive
	ip netns add a
	rdma dev set gsad0 netns a
	expect_match "$(gsactl kernel list)" '^- +0x0002c90300000020 +attached .* h1$'
	expect_match "$(in_a smpquery nodedesc "$(lid_of gsad1)")" 'h14$'
	spawn server.log ibv_rc_pingpong -e -n 1 -d gsad1
	wait_for listens_on_tcp 18515
	ip netns delete a
	wait_for ibv_devinfo -d gsad0
	expect_match "$(ibv_rc_pingpong -e -n 1 -d gsad0 localhost)" '^1 iters in'
	wait_for rdma system set netns shared
}

# Only the kernel's own users register memory by work request, and invalidate it from afar.
test_nvme_over_fabrics_loses_its_adapter() {
	local target=/sys/kernel/config/nvmet

	start_soft_subnet
	modprobe -a ib_ipoib nvmet-rdma nvme-rdma
	ip address add "$A/24" dev ib0
	ip link set ib0 up
	head -c 1M /dev/urandom >disk
	mountpoint -q /sys/kernel/config || mount -t configfs configfs /sys/kernel/config
	(
		cd $target
		mkdir -p subsystems/disk/namespaces/1 ports/1
		echo 1 >subsystems/disk/attr_allow_any_host
		echo 1 >subsystems/disk/namespaces/1/buffered_io
		printf %s "$OLDPWD/disk" >subsystems/disk/namespaces/1/device_path
		echo 1 >subsystems/disk/namespaces/1/enable
		echo rdma >ports/1/addr_trtype
		echo ipv4 >ports/1/addr_adrfam
		echo "$A" >ports/1/addr_traddr
		echo 4420 >ports/1/addr_trsvcid
		ln -s $target/subsystems/disk ports/1/subsystems/
	)
	echo "transport=rdma,traddr=$A,trsvcid=4420,nqn=disk,queue_size=16,keep_alive_tmo=600" \
		>/dev/nvme-fabrics
	wait_for test -b /dev/nvme0n1
	cmp disk /dev/nvme0n1
	dd if=/dev/zero of=/dev/nvme0n1 bs=1M count=1 oflag=direct
	cmp -n 1M disk /dev/zero

	spawn reader.log sh -c 'while dd if=/dev/nvme0n1 of=/dev/null bs=64k iflag=direct; do :; done'
	wait_for grep -q copied reader.log
	gsactl kernel remove h1
	wait "$SPAWNED"
}

test_queue_pairs_are_misused() {
	start_soft_subnet
	verbs_contract gsad0 gsad1
}

test_malformed_writes() {
	modprobe -a ib_gsad ib_ipoib
	module_writes
}

test_only_root_may_open_the_device() {
	modprobe ib_gsad
	expect_eq "$(stat -c %a:%u /dev/ib_gsad)" 600:0
	chmod 666 /dev/ib_gsad
	expect_failure 'Operation not permitted' \
		setpriv --reuid 65534 --regid 65534 --clear-groups cat /dev/ib_gsad
}

run_in_guest "$@"
