#!/bin/bash
# Stock programs on kernel adapters, with no preloaded library.
# shellcheck source=tests/vm/harness.sh
. "$(dirname "$0")/harness.sh"
# shellcheck source=tests/vm/kernel.sh
. "$TOP/tests/vm/kernel.sh"

test_adapters_come_and_go() {
	start_gsad --topology rail:2,2
	expect_failure 'modprobe ib_gsad' gsactl kernel add h0
	modprobe -a ib_gsad ib_ipoib
	expect_failure 'only an adapter' gsactl kernel add h0,leaf0
	expect_eq "$(gsactl kernel list --json | jq length)" 0

	expect_match "$(gsactl kernel add h1)" '^gsad1 .* attached +ib1 .* h1 mlx5_1$'
	expect_match "$(ibv_devinfo -d gsad1)" 'PORT_ACTIVE'
	expect_failure 'is a kernel adapter' on h1 smpquery -D nodeinfo 0
	rdma dev set gsad0 name mlx5_0
	printf 'h1 first' >/sys/class/infiniband/mlx5_0/node_desc
	wait_for prints '^mlx5_0 .* h1 first$' gsactl kernel list
	expect_match "$(on h0 smpquery nodedesc "$(lid_of mlx5_0)")" 'h1 first$'

	spawn server.log gsactl exec --node h0 -- ibping -S
	wait_for prints ibping gsactl status
	expect_failure 'programs are attached' gsactl kernel add h0
	gsactl kernel remove h1
	expect_eq "$(echo /sys/class/infiniband/*)" '/sys/class/infiniband/*'
	expect_failure 'has no kernel adapter' gsactl kernel remove h1
	on h1 smpquery -D nodeinfo 0
}

test_both_ports_of_an_adapter() {
	cat >two.net <<-EOT
		Hca 2 "twin"
		[1] "switch"[1]
		[2] "switch"[2]

		Switch 4 "switch"
		[1] "twin"[1]
		[2] "twin"[2]
	EOT
	modprobe ib_gsad
	start_gsad --topology two.net
	gsactl kernel add twin
	# The built-in SM is on this very node.
	expect_eq "$(saquery -t 20000 | grep -c 'NodeRecord dump')" 3
	spawn server.log ibv_rc_pingpong -e -n 10 -i 1
	wait_for listens_on_tcp 18515
	expect_match "$(ibv_rc_pingpong -e -n 10 -i 2 localhost)" '^10 iters in'
	gsactl link down twin:2
	expect_eq "$(cat /sys/class/infiniband/gsad0/ports/{1,2}/state)" $'4: ACTIVE\n1: DOWN'
}

test_the_diagnostic_tools() {
	start_soft_subnet
	expect_eq "$(smpquery -C gsad0 -D nodedesc 0 | field 'Node Description')" h1
	expect_eq "$(ibnetdiscover -C gsad1 | sed 1,4d | sort)" "$(on h2 ibnetdiscover | sed 1,4d | sort)"
	# Some 620 segments.
	expect_eq "$(saquery -C gsad0 -t 20000 -p)" "$(on h2 saquery -t 20000 -p)"
	gsactl counter set h1:1 symbol_errors 7
	expect_eq "$(port gsad0 counters/symbol_error)" 7
	expect_eq "$(perfquery -C gsad1 "$(lid_of gsad0)" | field SymbolErrorCounter)" 7

	spawn trace.log gsactl trace
	wait_for grep -q capturing trace.log
	spawn server.log ibping -C gsad0 -S
	wait_for prints ' 1 received' ibping -C gsad1 -c 1 "$(lid_of gsad0)"
	wait_for prints ' 1 received' on h2 ibping -c 1 "$(lid_of gsad0)"
	wait_for grep -q 'h14:1 .* class_0x32 Get ' trace.log

	spawn events.log stdbuf -oL ibv_asyncwatch -d gsad0
	wait_for grep -q 'async event FD' events.log
	gsactl link down h1:1
	expect_eq "$(port gsad0 state) $(port gsad0 counters/link_downed)" '1: DOWN 1'
	gsactl link rate h1:1 1xSDR
	gsactl link up h1:1
	wait_for grep -q IBV_EVENT_PORT_ACTIVE events.log
	expect_match "$(<events.log)" IBV_EVENT_PORT_ERR
	expect_match "$(port gsad0 rate)" '^2.5 Gb/sec \(1X'
}

test_opensm_and_osmtest() {
	local flow

	start_soft_subnet --cold
	expect_eq "$(port gsad1 state)" '2: INIT'
	manage gsad0 --sweep 0
	wait_for is_active gsad0 gsad1
	expect_match "$(sminfo -C gsad0 -D 0)" SMINFO_MASTER
	expect_match "$(sminfo -C gsad1)" SMINFO_MASTER
	expect_eq "$(saquery -C gsad1 -t 20000 -p | grep -c 'PathRecord dump')" 1936
	expect_eq "$(on h2 saquery -t 20000 -p | grep -c 'PathRecord dump')" 1936
	for flow in c s m; do
		expect_match "$(osmtest -g "$(guid_of gsad1)" -t 20000 -f $flow -l osmtest.log)" \
			'^OSMTEST: TEST .* PASS'
	done

	# Only a trap can tell it of this.
	gsactl link down h14:1
	gsactl link up h14:1
	wait_for is_active gsad1
	stop "$SPAWNED"
	wait_for prints '"none"' gsactl status --json
}

test_the_verbs_contract() {
	start_soft_subnet
	verbs_contract gsad0 gsad1
	expect_eq "$(smpquery -C gsad1 -D portinfo 0 | field QkeyViolations)" 1
	verbs_contract gsad0 gsad0
}

test_soft_roce_agrees_with_the_contract() {
	add_roce
	verbs_contract rxe0 rxe0 'strictly_*'
}

test_the_pingpongs_and_perftest() {
	local program before

	start_soft_subnet
	for program in ibv_{rc,uc,ud,srq}_pingpong; do
		expect_match "$(pair "$program" -e -c -n 50)" '^50 iters in'
		expect_no_match "$(<server.log)" invalid
	done
	for program in ib_{send,read,atomic}_bw ib_write_lat; do
		expect_match "$(pair "$program" -n 20)" '^ *[0-9]+ +20 +[0-9.]+ '
	done

	# 100 messages of 16 packets, each of 4,096 bytes and 24 of headers.
	before=$(port gsad0 counters/port_rcv_data)
	pair ib_write_bw -n 100 -s 65536 >/dev/null
	expect_eq $(($(port gsad0 counters/port_rcv_data) - before)) $((100 * 16 * 4120 / 4))
}

test_faults_reach_a_connection() {
	start_soft_subnet
	gsactl link loss h1:1 10%
	expect_match "$(pair ib_write_bw -n 50)" '^ *65536 +50 '
	(($(port gsad0 counters/port_rcv_errors) > 40))
	gsactl faults clear

	# Each way, so no round trip is quicker than 40 ms.
	gsactl link delay h1:1 20ms
	pair ib_read_lat -e -n 5 | awk '$1 == 2 && $2 == 5 && $3 >= 40000 { found = 1 } END { exit !found }'
	gsactl faults clear

	start_stream
	gsactl link down h1:1
	wait_for is_gone "$SPAWNED"
	expect_match "$(<stream.log)" 'Failed status 12:' # retries exceeded
}

run_in_guest "$@"
