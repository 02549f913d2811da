#!/bin/bash
# The ways in which real adapters and managers differ from the plain case, on the real kernel.
# shellcheck source=tests/vm/harness.sh
. "$(dirname "$0")/harness.sh"
# shellcheck source=tests/support/hardware.sh
. "$TOP/tests/support/hardware.sh"
# shellcheck source=tests/support/ibquery.sh
. "$TOP/tests/support/ibquery.sh"

ALL_TRIALS='state verbs umad counters smp neighbor pma loopback sa path table'

# add_odd_peer QUIRKS [OPTION...]: as add_infiniband, but gsad1 has them.
add_odd_peer() {
	start_subnet "${@:2}"
	subnet kernel add h0
	subnet kernel add h1 --quirks "$1"
}

subscriptions() {
	saquery -C gsad0 -t 20000 --smkey 1 IIR | matching -c 'InformInfoRecord dump'
}

test_a_port_that_requires_a_grh() {
	add_odd_peer require-grh
	expect_failure failed perfquery -C gsad1 "$(lid_of gsad0)"
	expect_eq "$(ask -C gsad1 --json sa node | jq .count)" 14
	subnet counter set h0:1 SymbolErrorCounter 7
	expect_eq "$(ask -C gsad1 --json counters "$(lid_of gsad0)" 1 | jq .symbol_errors)" 7
	expect_exit 1 'unable to send SMPs' -C gsad1 nodeinfo 0
	expect_exit 5 'SA gave no path' -t 20000 -C gsad1 ping 99

	configure '[port gsad1/1]' 'LogReports = yes'
	start_gsad -c gsa.conf
	wait_for prints '^true' class_status gsad1/1 sa_reports
	expect_match "$(ask -C gsad1 ping "$(lid_of gsad0)")" "^host +$GUEST"
	expect_match "$(gsad --self-test)" '^  passed state verbs umad counters pma loopback sa path table$'
}

test_a_multi_plane_adapter() {
	# gsad2 is the device of its plane.
	add_odd_peer multi-plane
	expect_failure 'Failed to open' smpquery -C gsad1 -P 1 -D nodeinfo 0
	for adapter in gsad1 gsad2; do
		expect_eq "$(ask -C $adapter --json nodeinfo 0,1,1 | jq -r .port_guid)" "$(guid_of gsad0)"
		expect_eq "$(ask -C $adapter --json sa node | jq .count)" 14
	done
	start_gsad
	expect_eq "$(port_status gsad1/1 .role) $(port_status gsad2/1 .role)" "fabric plane"
	expect_eq "$(gsad --self-test | grep -c "passed $ALL_TRIALS")" 2
}

test_a_refused_send_is_told_at_once() {
	add_odd_peer no-qp0
	expect_exit 1 'cannot send on gsad1/1: Protocol not supported; .*SMI device' \
		-t 600000 -C gsad1 nodeinfo 0
	expect_exit 1 'cannot send on gsad1/1: Protocol not supported' -t 600000 -C gsad1 discover
}

test_requests_use_the_managers_sl() {
	# Past the headers of the file, the record and ERF, the LRH has it in its second byte.
	local offset=$((24 + 16 + 16 + 1))

	echo 'sm_sl 3' >opensm.conf
	add_infiniband --cold
	manage gsad0
	expect_eq "$(port gsad1 sm_sl)" 3
	spawn capture.log gsactl --socket "$SUBNET_SOCKET" capture --node h1 --class pma pma.pcap
	wait_for has_text capture.log capturing
	ask -C gsad1 counters "$(lid_of gsad0)"
	stop "$SPAWNED"
	expect_eq $(($(od -An -tu1 -j "$offset" -N 1 pma.pcap) >> 4)) 3
}

test_a_late_table_arrives_and_was_asked_for_once() {
	add_infiniband
	spawn trace.log gsactl --socket "$SUBNET_SOCKET" trace --node h1 --class sa
	wait_for has_text trace.log capturing
	# There and back, that reaches into the second of its three timeouts.
	subnet link delay h1:1 2s
	expect_eq "$(ibquery -C gsad1 -t 3000 --json sa path "slid=$(lid_of gsad1)" | jq .count)" 14
	stop "$SPAWNED"
	expect_eq "$(grep -c ' GetTable PathRecord' trace.log)" 1
}

test_one_subscription_is_held_and_ends_with_gsad() {
	add_infiniband --cold
	manage gsad0
	configure '[port gsad1/1]' 'Cache = yes' 'CacheReports = yes'
	start_gsad -c gsa.conf
	wait_for prints '^1$' subscriptions
	echo 'LogReports = yes' >>gsa.conf
	gsactl reload
	wait_for prints 'trap_num\.*65535' saquery -C gsad0 -t 20000 --smkey 1 IIR
	expect_eq "$(subscriptions)" 1
	stop "$GSAD_PID"
	expect_eq "$(subscriptions)" 0
}

test_a_poll_is_one_query_of_the_driver() {
	add_infiniband
	configure '[health]' 'Interval = 1h' '[ports]' 'Include = gsad1'
	start_gsad -c gsa.conf
	probe ib_gsad:query_port
	# The driver asks itself about each address that a MAD is sent to.
	probe rvt_check_ah
	gsactl health --local
	expect_eq $(($(probed query_port | wc -l) - $(probed rvt_check_ah | wc -l))) 1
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

	add_odd_peer virtual --cold
	manage gsad0
	manager=$SPAWNED
	add_roce
	gsad --self-test >report.txt
	expect_match "$(<report.txt)" "^  passed $ALL_TRIALS$"
	expect_match "$(<report.txt)" '^port 2 of 3: InfiniBand, virtual, firmware [0-9.]+, Active, 4xHDR$'
	expect_no_match "$(<report.txt)" "gsad[0-9]|rxe|$GUEST|[0-9a-f]{6}|::|192\.0"

	stop "$manager"
	expect_match "$(failing gsad --self-test)" '^  FAILED sa: refused with status 0x000c'
}

# Stock programs judge what the tests above rely on.
test_the_quirks_are_real() {
	start_subnet
	subnet kernel add h0 --quirks no-verbs
	subnet kernel add h1 --quirks no-qp0
	subnet kernel add h2 --quirks no-sma
	expect_eq "$(ibv_devices | grep -o 'gsad.' | sort | xargs)" 'gsad1 gsad2'
	expect_failure 'Failed to open' smpquery -C gsad1 -P 1 -D nodeinfo 0
	expect_failure failed smpquery -C gsad2 -P 1 -t 100 -D nodeinfo 0
}

test_verbs_tell_of_a_link_a_lid_and_a_removal() {
	add_infiniband
	spawn events.log stdbuf -oL ibv_asyncwatch -d gsad1
	wait_for has_text events.log 'async event FD'

	subnet link down h1:1
	expect_eq "$(port gsad1 state), $(port gsad1 counters/link_downed)" '1: DOWN, 1'
	wait_for has_text events.log IBV_EVENT_PORT_ERR
	subnet link up h1:1
	wait_for has_text events.log IBV_EVENT_PORT_ACTIVE
	ibportstate -C gsad1 -D 0 1 lid 99
	wait_for has_text events.log IBV_EVENT_LID_CHANGE

	subnet kernel remove h1
	expect_eq "$(ls /sys/class/infiniband)" gsad0
	wait_for has_text events.log IBV_EVENT_DEVICE_FATAL
	subnet kernel add h1
	is_active gsad0 gsad1
}

run_in_guest "$@"
