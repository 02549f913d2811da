#!/bin/bash
# The test module behaves as adapters do, as judged by stock programs. No gsad runs here.
# shellcheck source=tests/vm/harness.sh
. "$(dirname "$0")/harness.sh"

test_opensm_brings_the_ports_up_and_passes_osmtest() {
	local flow

	add_infiniband
	expect_eq "$(port vib1 state)" "2: INIT"
	manage vib0
	is_active vib0 vib1
	expect_eq "$(port vib1 rate)" "40 Gb/sec (4X QDR)"
	expect_match "$(smpquery -C vib0 -t 5000 nodedesc "$(lid_of vib1)")" 'vib1$'
	for flow in c v s m q; do
		expect_match "$(osmtest -g "$(guid_of vib1)" -t 1500 -f $flow -l osmtest.log)" \
			'^OSMTEST: TEST .* PASS'
	done
}

test_a_link_goes_and_returns_with_events() {
	add_infiniband
	manage vib0
	spawn events.log stdbuf -oL ibv_asyncwatch -d vib1
	wait_for grep -q 'async event FD' events.log

	vib vib1 link 0
	expect_eq "$(port vib0 state)" "1: DOWN"
	expect_eq "$(port vib1 counters/link_downed)" 1
	wait_for grep -q IBV_EVENT_PORT_ERR events.log
	vib vib1 link 1
	wait_for grep -q IBV_EVENT_PORT_ACTIVE events.log
	ibportstate -C vib1 -D 0 1 lid 9
	wait_for grep -q IBV_EVENT_LID_CHANGE events.log
}

test_an_adapter_leaves_though_it_is_open_and_returns() {
	add_infiniband
	manage vib0
	spawn events.log stdbuf -oL ibv_asyncwatch -d vib1
	wait_for grep -q 'async event FD' events.log

	vib vib1 present 0
	expect_eq "$(ls /sys/class/infiniband)" vib0
	wait_for grep -q IBV_EVENT_DEVICE_FATAL events.log
	vib vib1 present 1
	wait_for is_active vib0 vib1
}

test_adapters_can_be_odd() {
	add_infiniband pairs=2 present=0
	vib vib0 verbs 0
	vib vib1 guid 0
	vib vib2 qp0 0
	vib vib2 width 0
	vib vib3 sma 0
	for adapter in vib{0..3}; do
		vib "$adapter" present 1
	done

	expect_no_match "$(ibv_devices)" vib0
	expect_match "$(ibv_devices)" 'vib1\s+0{16}'
	expect_failure 'Invalid argument' port vib2 rate
	expect_failure 'Failed to open' smpquery -C vib2 -P 1 -D nodeinfo 0
	expect_failure 'failed' smpquery -C vib3 -P 1 -D nodeinfo 0
}

test_counters_and_muting() {
	add_infiniband
	manage vib0
	vib vib1 symbol_error 70000
	expect_eq "$(perfquery -C vib0 -t 5000 "$(lid_of vib1)" | field SymbolErrorCounter)" 65535
	saquery -C vib1 -t 5000 --src-to-dst "$(lid_of vib1):$(lid_of vib0)"
	expect_eq "$(vib vib1 path_queries)" 1
	vib vib1 mute 1
	expect_failure failed smpquery -C vib0 -t 50 nodeinfo "$(lid_of vib1)"
}

run_in_guest "$@"
