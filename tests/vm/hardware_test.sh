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
	add_infiniband --cold
	configure '[sa]' 'LogReports = yes'
	start_gsad -c gsa.conf
	manage gsad0
	answers_both_tools gsad0 gsad1
	answers_both_tools gsad1 gsad0
	wait_for prints '^true' class_status gsad1/1 sa_reports
	ibquery -C gsad0 -t 20000 mcast join ff12:1234::1
	wait_for grep -q 'gsad1/1: fabric report on ff.*(trap 66)' gsad.log
	expect_eq "$(port_status gsad1/1 '"\(.state) \(.lid) \(.rate) \(.events)"')" \
		"Active $(lid_of gsad1) 4xHDR verbs"
	expect_eq "$(grep -E 'gsad1/1: the (port|LID|manager)' gsad.log | sort | uniq -d)" ''
}

test_opensm_first_and_then_gsad() {
	add_infiniband --cold
	manage gsad0
	for cpu in {0..199}; do
		printf 'processor\t: %d\nmodel name\t: Test\ncpu MHz\t\t: 1.5\n\n' "$cpu"
	done >cpuinfo
	configure '[port gsad0/1]' 'Hardware = yes'
	mount --bind cpuinfo /proc/cpuinfo
	start_gsad -c gsa.conf
	# Thirty segments, through the kernel's RMPP.
	ibsysstat -C gsad0 -t 5000 "$(lid_of gsad1)" cpu >cpus
	umount /proc/cpuinfo
	expect_eq "$(<cpus)" "$(printf 'cpu %d: model Test MHZ 1.5\n' {0..199})"
	answers_both_tools gsad1 gsad0
	expect_match "$(class_status gsad0/1 sma)" '^false a subnet manager'
}

test_the_sma_answers_from_the_mirror() {
	local lid query

	add_infiniband
	lid=$(lid_of gsad1)
	ask() {
		for query in nodedesc nodeinfo portinfo pkeys; do
			smpquery -C gsad0 -t 5000 "$query" "$@"
		done | grep -E '^(Node|.*Guid:|NumP|PartCap|LocalPort|Lid|SMLid|Gid|.*Active|.*LinkState| +0: )'
	}
	ask "$lid" >adapter

	subnet kernel remove h1
	subnet kernel add h1 --quirks no-sma
	expect_failure failed smpquery -C gsad0 -t 500 nodeinfo "$lid"
	configure '[health]' 'Interval = 1s' '[port gsad1/1]' 'Hardware = yes'
	start_gsad -c gsa.conf
	expect_eq "$(ask "$lid")" "$(<adapter)"
	expect_eq "$(ask -D 0,1,2)" "$(<adapter)"
	expect_eq "$(($(smpquery -C gsad0 -t 5000 portinfo "$lid" | field CapMask)))" \
		"$(($(port gsad1 cap_mask)))"
	expect_failure 'failed' ibportstate -C gsad0 -t 5000 "$lid" 1 lid 99
	expect_eq "$(lid_of gsad1)" "$lid"

	echo -n 'named late' >/sys/class/infiniband/gsad1/node_desc
	wait_for prints 'named late$' smpquery -C gsad0 -t 5000 nodedesc "$lid"
}

test_ports_come_and_go() {
	start_gsad
	grep -q 'no RDMA port yet; waiting' gsad.log
	add_infiniband
	wait_for answers gsad0 gsad1

	subnet kernel remove h1
	wait_for prints '^gsad0/1$' served_ports
	subnet kernel add h1
	wait_for answers gsad0 gsad1

	subnet link down h1:1
	wait_for prints Down port_status gsad1/1 .state
	subnet link up h1:1
	wait_for answers gsad0 gsad1

	echo 'Default=0x7fff: ALL=full; Other=0x0005: ALL=full;' >partitions.conf
	mkdir osm-gsad1
	printf '%s 0x0063 0x0063\n\n' "$(guid_of gsad1)" >osm-gsad1/guid2lid
	: >gsad.log
	manage gsad1
	wait_for prints '^99 99$' port_status gsad1/1 '"\(.lid) \(.sm_lid)"'
	wait_for grep -qa 'gsad1/1: the partitions have changed' gsad.log
	answers gsad0 gsad1
	stop "$GSAD_PID"
}

# is_subscribed MANAGER: gsad1 has a subscription, and its manager is on that adapter.
is_subscribed() {
	[[ $(port gsad1 sm_lid) == "$(port "$1" lid)" ]] &&
		prints "SubscriberGID\.*fe80::2:c903:0:21$" saquery -C gsad1 -t 20000 --smkey 1 IIR
}

test_the_service_follows_a_failover() {
	local master

	start_subnet --cold
	subnet kernel add h0,h1,h7
	echo 'sminfo_polling_timeout 1000' >opensm.conf
	manage gsad0 --priority 9
	master=$SPAWNED
	start_opensm gsad2 --priority 1
	configure '[ports]' 'Include = gsad1' '[sa]' 'LogReports = yes' 'Cache = yes'
	start_gsad -c gsa.conf
	wait_for has_text opensm-gsad2.log 'Entering STANDBY'
	wait_for is_subscribed gsad0
	resolve_routes "$(port gsad1 gids/0)" "$(port gsad2 gids/0)" 1
	wait_for prints '^1$' port_status gsad1/1 .path_cache.entries

	kill -KILL "$master"
	wait_for has_text opensm-gsad2.log 'SUBNET UP'
	wait_for is_subscribed gsad2
	expect_eq "$(port_status gsad1/1 '"\(.sm_lid) \(.path_cache.entries)"')" "$(lid_of gsad2) 0"
	expect_eq "$(resolve_routes "$(port gsad1 gids/0)" "$(port gsad2 gids/0)" 1)" "$(lid_of gsad2)"
	wait_for prints '^1$' port_status gsad1/1 .path_cache.entries
	subnet link down h5:1
	wait_for grep -q 'gsad1/1: fabric report on fe80::2:c903:0:61: .*(trap 65)' gsad.log
	gsactl health
	answers gsad2 gsad1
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
	local devices=/sys/class/infiniband

	start_subnet
	subnet link down h1:1
	subnet kernel add h0
	subnet kernel add h1 --quirks no-verbs
	subnet kernel add h2,h3
	subnet kernel add h4 --quirks no-qp0
	add_roce
	# No soft node has a zero GUID, or a rate whose read fails with EINVAL.
	echo 0000:0000:0000:0000 >guid
	echo fe80:0000:0000:0000:0000:0000:0000:0000 >gid
	mount --bind guid $devices/gsad2/node_guid
	mount --bind gid $devices/gsad2/ports/1/gids/0
	mount --bind /proc/1/clear_refs $devices/gsad3/ports/1/rate
	expect_failure 'Invalid argument' port gsad3 rate

	configure '[sma]' 'Hardware = yes' '[health]' 'Interval = 500ms'
	start_gsad -c gsa.conf
	expect_eq "$(served_ports)" "$(echo gsad{0..4}/1) rxe0/1"
	expect_eq "$(port_status gsad2/1 .guid) $(port_status gsad3/1 .rate)" '0x0000000000000000 null'
	expect_match "$(class_status gsad4/1 sma)" '^false .*lacks the queue pair'
	subnet link up h1:1
	wait_for prints 'Active polling' port_status gsad1/1 '"\(.state) \(.events)"'
	answers gsad0 gsad1
	umount $devices/{gsad2/{node_guid,ports/1/gids/0},gsad3/ports/1/rate}
}

test_ports_wait_for_the_umad_module() {
	rmmod ib_umad
	add_infiniband
	start_gsad
	expect_match "$(port_status gsad0/1 .reason)" 'modprobe ib_umad'
	modprobe ib_umad
	wait_for prints '^gsad0/1 gsad1/1$' served_ports
}

test_66_adapters_of_which_30_cannot_be_opened_for_verbs() {
	TOPOLOGY=fat-tree:2,12 start_subnet
	subnet kernel add h{0..65} >/dev/null
	# By this name it is served first, with a umad device past the 64 that libibumad can open.
	rdma dev set gsad65 name first
	expect_eq "$(</sys/class/infiniband_mad/umad65/ibdev)" first
	# libibverbs would wait there for each of them, for longer in all than a test does.
	mkdir -p /dev/char
	rm /dev/infiniband/uverbs{1..30}
	configure '[gsa]' 'MaxRecvBuffers = 2000'
	start_gsad -c gsa.conf
	rmdir /dev/char
	expect_eq "$(hardware_status '.ports | group_by(.events)[] | "\(length) \(.[0].events)"')" \
		$'30 polling\n3 verbs'
	expect_match "$(port_status gsad64/1 .reason)" 'MaxRecvBuffers is 2000; raise it'
	answers gsad0 first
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
	configure '[health]' 'Interval = 1h' '[metrics]' 'Enable = yes'
	start_gsad -c gsa.conf
	answers gsad0 gsad1
	wait_for stays_asleep

	[[ $BUILD != */sanitize ]] || return 0
	private=$(awk '/^Anonymous:/ { print $2 }' "/proc/$GSAD_PID/smaps_rollup")
	((private <= 2048)) || fail "gsad holds $private KiB"
}

run_in_guest "$@"
