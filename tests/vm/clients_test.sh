#!/bin/bash
# ibquery, the SA client and libibumad's contract, on the kernel's own MAD layer.
# shellcheck source=tests/vm/harness.sh
. "$(dirname "$0")/harness.sh"
# shellcheck source=tests/support/ibquery.sh
. "$TOP/tests/support/ibquery.sh"
# shellcheck source=tests/support/sa_client.sh
. "$TOP/tests/support/sa_client.sh"

# tests/interop/attach_test.sh holds libgsad-umad.so to the same.
test_linux_keeps_the_contract_of_libibumad() {
	add_infiniband
	umad_contract gsad0 gsad1 gsactl --socket "$SUBNET_SOCKET" kernel remove h0
}

test_values_are_those_of_the_stock_tools() {
	local near far json

	add_infiniband --cold
	manage gsad0
	near=$(lid_of gsad0) far=$(lid_of gsad1)
	expect_like_smpquery nodeinfo -C gsad0 -G "$(guid_of gsad1)"
	expect_like_smpquery portinfo -C gsad0 -D 0,1,2 1
	expect_like_saquery_path "$(saquery -C gsad1 -t 20000 --src-to-dst "$far:$near")" \
		"$(ask -C gsad1 --json --numeric path "$near")"
	expect_eq "$(ask --json sa node | jq '.records[].lid' | sort)" \
		"$(saquery -t 20000 NR | sed -n 's/^\s*lid\.*//p' | sort)"

	subnet counter set h1:1 SymbolErrorCounter 70000
	subnet counter set h1:1 fec_uncorrected_blocks 5000000000
	json=$(ask --json counters "$far")
	expect_eq "$(jq -c '[.symbol_errors, .fec_uncorrected_blocks, .saturated]' <<<"$json")" \
		'[70000,4294967295,["fec_uncorrected_blocks"]]'
	expect_eq "$(ask -C gsad1 --json mcast join ff12:601b:ffff::99 | jq -r .join_state)" 0x1
	expect_exit 1 'kernel may have joined' -C gsad1 mcast leave ff12:601b:ffff::99
	expect_exit 1 'kernel may have joined' -C gsad1 mcast leave ff12::1 mgid=ff12:601b:ffff::99
	ask -C gsad1 mcast leave --force ff12:601b:ffff::99
}

test_ping_and_watch() {
	add_infiniband
	expect_exit 4 'runs neither gsad nor ibping' -t 20000 -C gsad0 ping "$(lid_of gsad1)"
	spawn ibping.log ibping -S -C gsad1
	wait_for prints "^host +$GUEST" ask -C gsad0 ping "$(lid_of gsad1)"

	spawn watch.log ibquery -t 20000 -C gsad1 --count 1 watch
	wait_for has_text watch.log subscribed
	expect_exit 1 'another program takes' -C gsad1 watch
	ask -C gsad0 mcast join ff12:601b:ffff::99
	wait "$SPAWNED"
	expect_match "$(<watch.log)" 'trap=66 .* gid=ff12:601b:ffff::99 '
}

test_discovery_and_failures_without_a_manager() {
	add_roce
	expect_exit 1 'rxe0/1 is RoCE' nodeinfo 0
	add_infiniband --cold
	expect_eq "$(ask --json discover | jq -c '[.adapters, (.links | length, unique_by(.rate)[].rate)]')" \
		'[8,16,"4xHDR"]'
	expect_eq "$(ask --json nodeinfo "$(guid_of gsad1)" | jq -r .port_guid)" "$(guid_of gsad1)"
	expect_exit 3 'is a manager running' sa node

	subnet node mute h1
	expect_exit 3 'hop 2: port 2 of switch .* is up, but' -t 1000 --retries 0 -C gsad0 nodeinfo 0,1,2
	expect_match "$(ibquery -t 1000 --retries 0 -C gsad0 discover)" '^# Incomplete: route 0,1,2 '
}

test_the_sa_client_registers_again_with_a_new_manager() {
	local manager client

	add_infiniband --cold
	manage gsad0
	manager=$SPAWNED
	spawn client.log sa_client gsad1
	client=$SPAWNED
	wait_for has_registered "$(lid_of gsad0)"
	expect_match "$(<client.log)" "^path to LID $(lid_of gsad0) at 200000 Mb/s"
	expect_entries 1 saquery -C gsad1

	stop "$manager"
	rm opensm-gsad0.log
	manage gsad0
	wait_for has_registered "$(lid_of gsad0)" 2
	expect_entries 1 saquery -C gsad1

	expect_withdrawal "$client"
	expect_entries 0 saquery -C gsad1
}

test_the_sa_client_beside_opensm_gets_reports() {
	local client

	add_infiniband --cold
	manage gsad0
	spawn client.log sa_client gsad0
	client=$SPAWNED
	wait_for has_registered "$(lid_of gsad0)"

	ibquery -C gsad1 -t 20000 mcast join ff12:1234::1
	wait_for grep -q 'trap 66 .* about ff12:1234::1$' client.log
	ibquery -C gsad1 -t 20000 mcast leave ff12:1234::1
	wait_for grep -q 'trap 67 .* about ff12:1234::1$' client.log
	expect_withdrawal "$client"
}

run_in_guest "$@"
