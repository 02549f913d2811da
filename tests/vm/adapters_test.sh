#!/bin/bash
# The ways in which real adapters and managers differ from the plain case, on the real kernel.
# shellcheck source=tests/vm/harness.sh
. "$(dirname "$0")/harness.sh"
# shellcheck source=tests/support/hardware.sh
. "$TOP/tests/support/hardware.sh"
# shellcheck source=tests/support/ibquery.sh
. "$TOP/tests/support/ibquery.sh"

ALL_TRIALS='state verbs umad counters smp neighbor pma loopback sa path table'

# add_odd_peer CONTROL VALUE: vib1 has that setting, and OpenSM runs on vib0.
add_odd_peer() {
	add_infiniband present=0
	vib vib1 "$1" "$2"
	vib vib0 present 1
	vib vib1 present 1
	manage vib0
}

subscriptions() {
	saquery -C vib0 -t 20000 --smkey 1 IIR | matching -c 'InformInfoRecord dump'
}

test_a_port_that_requires_a_grh() {
	add_infiniband
	manage vib0 --sweep 0
	vib vib1 grh 1
	expect_failure failed perfquery -C vib1 "$(lid_of vib0)"
	expect_eq "$(ask -C vib1 --json sa node | jq .count)" 2
	vib vib0 symbol_error 7
	expect_eq "$(ask -C vib1 --json counters "$(lid_of vib0)" 1 | jq .symbol_errors)" 7
	expect_exit 1 'unable to send SMPs' -C vib1 nodeinfo 0
	expect_exit 5 'SA gave no path' -t 20000 -C vib1 ping 99

	configure '[port vib1/1]' 'LogReports = yes'
	start_gsad -c gsa.conf
	wait_for prints '^true' class_status vib1/1 sa_reports
	expect_match "$(ask -C vib1 ping "$(lid_of vib0)")" "^host +$GUEST"
	expect_match "$(gsad --self-test)" '^  passed state verbs umad counters pma loopback sa path table$'
}

test_a_multi_plane_adapter() {
	add_odd_peer plane 1
	expect_failure 'Failed to open' smpquery -C vib1 -P 1 -D nodeinfo 0
	for adapter in vib1 vib1_smi; do
		expect_eq "$(ask -C $adapter --json nodeinfo 0,1 | jq -r .port_guid)" "$(guid_of vib0)"
		expect_eq "$(ask -C $adapter --json sa node | jq .count)" 2
	done
	start_gsad
	expect_eq "$(port_status vib1/1 .role) $(port_status vib1_smi/1 .role)" "fabric plane"
	expect_eq "$(gsad --self-test | grep -c "passed $ALL_TRIALS")" 2
}

test_a_refused_send_is_told_at_once() {
	add_infiniband present=0
	vib vib1 qp0 0
	vib vib1 present 1
	expect_exit 1 'cannot send on vib1/1: Protocol not supported; .*SMI device' \
		-t 600000 -C vib1 nodeinfo 0
	expect_exit 1 'cannot send on vib1/1: Protocol not supported' -t 600000 -C vib1 discover
}

test_requests_use_the_managers_sl_and_follow_a_redirection() {
	echo 'sm_sl 3' >opensm.conf
	add_infiniband
	manage vib0
	expect_eq "$(port vib1 sm_sl)" 3
	vib vib0 symbol_error 7
	ask -C vib1 counters "$(lid_of vib0)"
	expect_eq "$(vib vib1 last_sl)" 3

	vib vib0 pma_sl 6
	expect_eq "$(ask -C vib1 --json counters "$(lid_of vib0)" | jq .symbol_errors)" 7
	expect_eq "$(vib vib1 last_sl)" 6
	expect_eq "$(perfquery -C vib1 -t 5000 "$(lid_of vib0)" | field SymbolErrorCounter)" 7
}

test_a_late_table_arrives_and_was_asked_for_once() {
	local manager

	add_infiniband
	manage vib0
	manager=$SPAWNED
	kill -STOP "$manager"
	spawn table.log ibquery -C vib1 -t 10000 --json sa path "slid=$(lid_of vib1)"
	wait_for prints '^1$' vib vib1 path_queries
	sleep 11 # into the second of its three timeouts
	kill -CONT "$manager"
	wait "$SPAWNED"
	expect_eq "$(jq .count table.log) $(vib vib1 path_queries)" "2 1"
}

test_one_subscription_is_held_and_ends_with_gsad() {
	add_infiniband
	manage vib0
	configure '[port vib1/1]' 'Cache = yes' 'CacheReports = yes'
	start_gsad -c gsa.conf
	wait_for prints '^1$' subscriptions
	echo 'LogReports = yes' >>gsa.conf
	gsactl reload
	wait_for prints 'trap_num\.*65535' saquery -C vib0 -t 20000 --smkey 1 IIR
	expect_eq "$(subscriptions)" 1
	stop "$GSAD_PID"
	expect_eq "$(subscriptions)" 0
}

test_a_poll_is_one_query_of_the_driver() {
	local before

	add_infiniband
	manage vib0
	stop "$SPAWNED"
	configure '[health]' 'Interval = 1h'
	start_gsad -c gsa.conf
	before=$(vib vib1 port_queries)
	gsactl health --local >health.txt || true
	expect_eq $(($(vib vib1 port_queries) - before)) 1
}

test_verbs_devices_that_cannot_be_opened_cost_no_wait() {
	add_infiniband pairs=20
	mkdir -p /dev/char
	rm /dev/infiniband/uverbs*
	start_gsad
	rmdir /dev/char
	expect_eq "$(hardware_status '[.ports[].events] | unique | join(" ")')" polling
}

test_the_echo_service_keeps_to_the_limits_on_answers() {
	add_roce
	configure '[cm]' 'Echo = yes' '[gsa]' 'AnswersPerSecond = 1'
	start_gsad -c gsa.conf
	wait_for is_listening 18507
	wait_for prints 'echo step failed' ibquery connect -t 1000 "$IP"
	wait_for prints 'reached \[gsa\] AnswersPerSecond' ibquery connect -t 1000 "$IP"
}

test_the_self_test_passes_names_nothing_and_finds_a_fault() {
	local manager

	add_odd_peer virtual 1
	manager=$SPAWNED
	add_roce
	gsad --self-test >report.txt
	expect_match "$(<report.txt)" "^  passed $ALL_TRIALS$"
	expect_match "$(<report.txt)" '^port 3 of 3: InfiniBand, virtual, Active, 4xQDR$'
	expect_no_match "$(<report.txt)" "vib|rxe|$GUEST|[0-9a-f]{6}|::|192\.0"

	stop "$manager"
	expect_match "$(failing gsad --self-test)" '^  FAILED sa: refused with status 0x000c'
}

run_in_guest "$@"
