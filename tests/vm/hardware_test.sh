#!/bin/bash
# Hardware mode on the real kernel.
# shellcheck source=tests/vm/harness.sh
. "$(dirname "$0")/harness.sh"
needs_iwarp
# shellcheck source=tests/support/hardware.sh
. "$TOP/tests/support/hardware.sh"

# answers FROM TO: ibping gets this machine's name.
answers() {
	prints '^Pong from alpha \(' ibping -C "$1" -t 5000 -c 1 "$(lid_of "$2")"
}

answers_both_tools() {
	answers "$1" "$2"
	expect_eq "$(ibsysstat -C "$1" -t 5000 "$(lid_of "$2")" host)" alpha
}

test_gsad_first_and_then_opensm() {
	add_infiniband
	configure '[sa]' 'LogReports = yes'
	start_gsad -c gsa.conf
	manage vib0
	answers_both_tools vib0 vib1
	answers_both_tools vib1 vib0
	wait_for prints '^true' class_status vib1/1 sa_reports
	# Its multicast flow creates groups.
	osmtest -g "$(guid_of vib0)" -t 5000 -f m -l osmtest.log
	wait_for grep -q 'vib1/1: fabric report on ff.*(trap 66)' gsad.log
	expect_eq "$(port_status vib1/1 '"\(.state) \(.lid) \(.rate) \(.events)"')" \
		"Active $(lid_of vib1) 4xQDR verbs"
	expect_eq "$(grep -E 'vib1/1: the (port|LID|manager)' gsad.log | sort | uniq -d)" ''
}

test_opensm_first_and_then_gsad() {
	add_infiniband
	manage vib0
	for cpu in {0..199}; do
		printf 'processor\t: %d\nmodel name\t: Test\ncpu MHz\t\t: 1.5\n\n' "$cpu"
	done >cpuinfo
	configure '[port vib0/1]' 'Hardware = yes'
	mount --bind cpuinfo /proc/cpuinfo
	start_gsad -c gsa.conf
	# Thirty segments, through the kernel's RMPP.
	ibsysstat -C vib0 -t 5000 "$(lid_of vib1)" cpu >cpus
	umount /proc/cpuinfo
	expect_eq "$(<cpus)" "$(printf 'cpu %d: model Test MHZ 1.5\n' {0..199})"
	answers_both_tools vib1 vib0
	expect_match "$(class_status vib0/1 sma)" '^false a subnet manager'
}

test_the_sma_answers_from_the_mirror() {
	local lid query

	add_infiniband
	manage vib0
	stop "$SPAWNED"
	lid=$(lid_of vib1)
	ask() {
		for query in nodedesc nodeinfo portinfo pkeys; do
			smpquery -C vib0 -t 5000 "$query" "$@"
		done | grep -E '^(Node|.*Guid:|NumP|PartCap|LocalPort|Lid|SMLid|Gid|.*Active|.*LinkState| +0: )'
	}
	ask "$lid" >adapter

	vib vib1 sma 0
	expect_failure failed smpquery -C vib0 -t 500 nodeinfo "$lid"
	configure '[health]' 'Interval = 1s' '[port vib1/1]' 'Hardware = yes'
	start_gsad -c gsa.conf
	expect_eq "$(ask "$lid")" "$(<adapter)"
	expect_eq "$(ask -D 0,1)" "$(<adapter)"
	expect_eq "$(($(smpquery -C vib0 -t 5000 portinfo "$lid" | field CapMask)))" \
		"$(($(port vib1 cap_mask)))"
	expect_failure 'failed' ibportstate -C vib0 -t 5000 "$lid" 1 lid 9
	expect_eq "$(lid_of vib1)" "$lid"

	echo -n 'named late' >/sys/class/infiniband/vib1/node_desc
	wait_for prints 'named late$' smpquery -C vib0 -t 5000 nodedesc "$lid"
}

test_ports_come_and_go() {
	add_infiniband present=0
	start_gsad
	grep -q 'no RDMA port yet; waiting' gsad.log
	vib vib0 present 1
	vib vib1 present 1
	manage vib0
	wait_for answers vib0 vib1

	vib vib1 present 0
	wait_for prints '^vib0/1$' served_ports
	vib vib1 present 1
	wait_for answers vib0 vib1

	vib vib1 link 0
	wait_for prints Down port_status vib1/1 .state
	vib vib1 link 1
	wait_for answers vib0 vib1

	stop "$SPAWNED"
	echo 'Default=0x7fff: ALL=full; Other=0x0005: ALL=full;' >partitions.conf
	printf '%s 0x0009 0x0009\n\n' "$(guid_of vib1)" >>guid2lid
	mkdir osm-vib1
	mv guid2lid osm-vib1
	: >gsad.log
	manage vib1
	wait_for prints '^9 9$' port_status vib1/1 '"\(.lid) \(.sm_lid)"'
	wait_for grep -qa 'vib1/1: the partitions have changed' gsad.log
	answers vib0 vib1
	stop "$GSAD_PID"
}

test_ethernet_ports_are_recognised_and_can_be_removed() {
	start_gsad
	add_roce
	wait_for prints 'RoCE verbs' port_status rxe0/1 '"\(.link_layer) \(.events)"'
	expect_match "$(class_status rxe0/1 path_cache)" '^false only InfiniBand'
	ip link set eth0 down
	wait_for prints Down port_status rxe0/1 .state
	ip link set eth0 up
	# This would hang for as long as gsad kept its verbs context.
	rdma link delete rxe0

	add_iwarp
	wait_for prints 'iWARP verbs .*no MADs' port_status siw0/1 '"\(.link_layer) \(.events) \(.reason)"'
	rdma link delete siw0
	wait_for prints '^0$' hardware_status '.ports + .other_ports | length'
}

test_odd_adapters_do_not_stop_the_others() {
	add_infiniband pairs=3 present=0
	vib vib1 verbs 0
	vib vib2 guid 0
	vib vib3 width 0
	vib vib4 qp0 0
	for adapter in vib{0..5}; do
		vib "$adapter" present 1
	done
	add_roce
	configure '[sma]' 'Hardware = yes' '[health]' 'Interval = 500ms' \
		'[port vib0/1]' 'Hardware = no'
	start_gsad -c gsa.conf
	expect_eq "$(served_ports)" "rxe0/1 $(echo vib{0..5}/1)"
	expect_eq "$(port_status vib3/1 .rate)" null
	expect_match "$(class_status vib4/1 sma)" '^false .*lacks the queue pair'
	manage vib0
	wait_for prints 'Active polling' port_status vib1/1 '"\(.state) \(.events)"'
	answers vib0 vib1
}

test_ports_wait_for_the_umad_module() {
	rmmod ib_umad
	add_infiniband
	start_gsad
	expect_match "$(port_status vib0/1 .reason)" 'modprobe ib_umad'
	modprobe ib_umad
	wait_for prints '^vib0/1 vib1/1$' served_ports
}

test_144_adapters() {
	local adapter

	# vib1 comes last, so its umad device is far past the 64 that libibumad can open.
	add_infiniband pairs=72 present=0
	for adapter in vib0 vib{2..143} vib1; do
		vib "$adapter" present 1
	done
	start_gsad
	expect_eq "$(hardware_status '.ports | length')" 133
	expect_match "$(port_status vib143/1 .reason)" 'MaxRecvBuffers is 8000; raise it'
	expect_eq "$(</sys/class/infiniband_mad/umad143/ibdev)" vib1
	manage vib0
	answers vib0 vib1
}

wakeups() {
	awk '/^voluntary_ctxt_switches/ { sum += $2 } END { print sum }' /proc/"$GSAD_PID"/task/*/status
}

stays_asleep() {
	local before

	before=$(wakeups)
	sleep 4
	(($(wakeups) == before))
}

test_idle_gsad_sleeps_and_is_small() {
	local private

	add_infiniband
	manage vib0
	stop "$SPAWNED"
	configure '[health]' 'Interval = 1h' '[metrics]' 'Enable = yes'
	start_gsad -c gsa.conf
	answers vib0 vib1
	wait_for stays_asleep

	[[ $BUILD != */sanitize ]] || return 0
	private=$(awk '/^Anonymous:/ { print $2 }' "/proc/$GSAD_PID/smaps_rollup")
	((private <= 2048)) || fail "gsad holds $private KiB"
}

run_in_guest "$@"
