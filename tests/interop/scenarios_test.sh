#!/bin/bash
# gsactl play, wait and chaos, faults that end by themselves, and the scenarios that are shipped.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
needs infiniband-diags opensm

SCENARIOS=$TOP/conf/scenarios

# member NODE NAME
member() {
	gsactl nodes --json | jq -r --arg node "$1" ".[] | select(.node == \$node).$2"
}

no_faults() {
	[[ $(gsactl faults --json | jq length) == 0 ]]
}

expect_all_active() {
	expect_eq "$(on h1 iblinkinfo -l | grep -c Active)" 32
}

# mistake REGEX LINE...: after a first line that is right.
mistake() {
	printf '%s\n' 'link down h7:1' "${@:2}" >story
	expect_failure "story:$#: .*$1" gsactl play story
	no_faults
}

test_a_mistake_is_named_and_nothing_is_done() {
	start_gsad --topology fat-tree:2,4
	mistake 'did you mean "link down"' 'link dwon h1:1'
	mistake 'no node' '# a comment' '' '1s node down h99'
	mistake 'not a delay' '300 node down h1'
	mistake 'not a share' 'link loss h1:1 101%'
	mistake '--for takes a time' 'node mute h1 --for soon'
	mistake 'down or active' 'wait h1:1 purple'
	mistake 'no node' 'ports nobody'
	mistake 'not closed' 'node mute "h1'
	mistake 'cannot hold "exec"' 'exec touch made'
	mistake 'no --socket' 'faults --socket gsad.sock'
	mistake 'up to version 1' 'version 2'
	mistake 'has no cable' 'link remove h1:1' 'link down leaf0:2'
	mistake 'has no cable' 'link remove h1:1 --for 1h' '1m link down h1:1'
	mistake 'no node' 'node replace leaf0' "node mute $(member leaf0 guid)"
	expect_all_active
	expect_failure 'no steps' gsactl play /dev/null
	seq -f %gs 10001 >story
	expect_failure 'story:10001: .*10000 steps' gsactl play story
	yes 'link flap leaf0:3 --every 100ms --for 1s' | head -n 10000 >story || true
	gsactl play --check story
	no_faults
}

test_a_step_may_use_what_an_earlier_one_made() {
	start_gsad --topology fat-tree:2,4
	printf '%s\r\n' $'\xef\xbb\xbflink remove h1:1' "gsactl link remove 'h2':1  # as pasted" \
		'link add h1:1 leaf1:1' 'link remove h3:1 --for 10ms' $'20ms\xc2\xa0link down h3:1' \
		'node replace spine1 0x77' '1ms' $'node mute \xe2\x80\x9c0x77\xe2\x80\x9d' 'faults' >story
	expect_eq "$(GSAD_SOCKET=$PWD/none gsactl --socket gsad.sock play - <story | xargs)" \
		'down h3:1 mute spine1'
	expect_eq "$(gsactl ports h1 --json | jq -r '.[0].peer.node')" leaf1
}

test_a_step_that_fails_ends_the_play() {
	start_gsad --topology fat-tree:2,4
	printf '%s\n' 'wait h1:1 down --timeout 1ms' 'node mute h1' >story
	expect_failure 'story:1: this step failed' gsactl play story
	no_faults
}

test_timed_changes_are_listed_until_they_end() {
	start_gsad --topology fat-tree:2,4
	gsactl link remove h1:1 --for 1h
	gsactl link down h2:1 --for 1h
	gsactl link add h1:1 leaf0:2 --for 1h
	gsactl node guid h3 0x77 --for 1h
	gsactl node replace h4 --for 1h
	gsactl node firmware h5 1.2.3 --for 1h
	gsactl counter set h6:1 symbol_error 5 --for 1h
	gsactl counter add h6:1 symbol_error 7 --for 2h
	gsactl counter add h7:1 symbol_error 9
	expect_eq "$(gsactl faults | sed 's/, [0-9.]*s left$/;/' | xargs)" \
		"unplugged h1:1; down h2:1; plugged h1:1; guid h3; replaced h4; firmware h5; \
set h6:1 SymbolErrorCounter 5; added h6:1 SymbolErrorCounter 7;"
	expect_eq "$(gsactl faults --json | jq -c '[.[-2:][].seconds_left > 3600]')" '[false,true]'
	gsactl node firmware h5 1.2.4
	expect_no_match "$(gsactl faults)" firmware
	gsactl faults clear
	no_faults
	gsactl link remove h1:1 --for 10ms
	wait_for no_faults
}

test_wait() {
	local status=0

	start_gsad --topology fat-tree:2,4
	gsactl wait h1:1 active --timeout 0
	gsactl wait subnet
	gsactl wait h1:1 down --timeout 20ms 2>error || status=$?
	expect_eq "$status" 1
	expect_match "$(cat error)" 'timed out: h1:1 is in the state'
	gsactl link down h1:1 --for 1h
	expect_match "$(gsactl faults)" '^down +h1:1, 3[56].*s left'
	gsactl link flap h1:1 --every 10ms --for 200ms
	gsactl wait h1:1 down --timeout "${PATIENCE}s"
	gsactl link down h2:1 --for 100ms
	gsactl wait h2:1 active --timeout "${PATIENCE}s"
	on h0 perfquery "$(member h2 lid)"
	gsactl link down h0:1
	expect_failure 'reaches no other node' gsactl wait subnet --timeout 200ms
}

test_chaos_repeats_and_leaves_nothing_behind() {
	start_gsad --topology fat-tree:2,4
	gsactl chaos --seed 7 --count 40 --every 5ms >played
	expect_eq "$(grep -c -- --for played)" 40
	no_faults
	gsactl wait subnet --timeout "${PATIENCE}s"
	expect_all_active
	expect_eq "$(gsactl chaos --seed 7 --count 40 --every 5ms --dry-run)" "$(cat played)"
	[[ $(gsactl chaos --seed 8 --count 40 --every 5ms --dry-run | tail -n +2) != $(tail -n +2 played) ]]
	gsactl play played
}

# reports TRAP: how many of those the watcher on h0 has had.
reports() {
	[[ $(jq -s "map(select(.trap == $1)) | length" watch.out) == "$2" ]]
}

# A leaf, and its two hosts.
expect_reports_of_a_reboot() {
	on h0 ibquery watch --json >watch.out 2>watch.log &
	wait_for prints 'trap_num.*(65|41)' on h0 saquery IIR
	gsactl node reboot leaf1
	wait_for reports 65 3
	wait_for reports 64 3
	gsactl wait subnet --timeout "${PATIENCE}s"
	expect_all_active
}

test_a_reboot_is_reported() {
	start_gsad --topology fat-tree:2,4
	expect_reports_of_a_reboot
}

test_opensm_sees_a_reboot_and_the_traps_of_errors() {
	local lid

	start_gsad --topology fat-tree:2,4 --cold
	expect_failure 'no subnet manager' gsactl wait subnet --timeout 0
	start_opensm h0
	gsactl wait subnet --timeout "${PATIENCE}s"
	expect_all_active
	expect_reports_of_a_reboot
	lid=$(member leaf2 lid)
	gsactl counter add leaf2:1 PortLocalPhysicalErrors 100
	gsactl counter add leaf2:2 ExcessiveBufferOverrunErrors 1
	gsactl link stall leaf2:2
	wait_for grep -E "num:129 .*from LID:$lid Port 1 " opensm-h0.log
	wait_for grep -E "num:130 .*from LID:$lid Port 2 " opensm-h0.log
	wait_for grep -E "num:131 .*from LID:$lid Port 2 " opensm-h0.log
}

test_a_dying_cable() {
	local counters

	start_gsad --topology fat-tree:2,4
	gsactl play "$SCENARIOS/dying-cable.scenario"
	no_faults
	expect_all_active
	counters=$(on h0 perfquery -T "$(member leaf1 lid)" 3)
	expect_eq "$(field PortFECUncorrectableBlockCtr <<<"$counters")" 150
	(($(field PortFECCorrectableBlockCtr <<<"$counters") >= 10000))
	expect_failure 'leaf1.*3' on h0 ibquery check
}

test_a_leaf_reboots_and_a_switch_is_replaced() {
	local old new

	start_gsad --topology fat-tree:2,4 --cold
	start_opensm h0
	old=$(member spine1 guid)
	gsactl play "$SCENARIOS/leaf-reboot.scenario"
	expect_match "$(on h0 perfquery "$(member spine0 lid)" 2)" '^LinkDownedCounter:\.+1$'
	gsactl play "$SCENARIOS/switch-replaced.scenario"
	new=$(member spine1 guid)
	expect_all_active
	expect_match "$(on h1 saquery)" "node_guid\.+$new"
	expect_no_match "$(on h1 saquery)" "$old"
}

test_a_manager_fails_over() {
	start_gsad --topology fat-tree:2,4 --cold
	printf 'sminfo_polling_timeout 300\npolling_retry_number 2\n' >opensm.conf
	manage h0 -p 5
	start_opensm h7 -p 1
	wait_for prints STANDBY on h3 sminfo -D 0,1,3,4,2
	gsactl play "$SCENARIOS/manager-failover.scenario"
	expect_match "$(cat opensm-h7.log)" 'Entering MASTER state'
	wait_for prints MASTER on h3 sminfo
}

test_a_node_loses_one_attribute() {
	local lid

	start_gsad --topology fat-tree:2,4
	lid=$(member leaf1 lid)
	gsactl node loss leaf1 100% switchinfo
	failing on h0 smpquery -t 20 switchinfo "$lid"
	on h0 smpquery nodeinfo "$lid"
	on h0 perfquery "$lid" 1 # PortCounters has SwitchInfo's number
	gsactl node loss leaf1 100% 4:0x12
	failing on h0 perfquery -t 20 "$lid" 1
	on h0 smpquery switchinfo "$lid"
	expect_failure 'not an attribute' gsactl node loss leaf1 1% PortInf
}

test_two_nodes_with_one_guid_are_found() {
	local own twin

	start_gsad --topology fat-tree:2,4
	own=$(member h5 guid) twin=$(member h2 guid)
	gsactl node guid h5 "$twin"
	expect_failure "GUID $twin" on h0 ibquery check
	gsactl node guid h5 "$own"
	on h0 ibquery check
	gsactl node guid h5:1 0x99
	expect_match "$(on h0 smpquery -G nodedesc 0x99)" 'h5$'
}

run_tests "$@"
