#!/bin/bash
# ibquery on the kernel's own MAD layer, beside OpenSM.
# shellcheck source=tests/vm/harness.sh
. "$(dirname "$0")/harness.sh"
# shellcheck source=tests/support/ibquery.sh
. "$(dirname "$0")/../support/ibquery.sh"

test_values_are_those_of_the_stock_tools() {
	local near far json

	add_infiniband pairs=1
	manage vib0
	near=$(lid_of vib0) far=$(lid_of vib1)
	expect_like_smpquery nodeinfo -C vib0 -G "$(guid_of vib1)"
	expect_like_smpquery portinfo -C vib0 -D 0,1 1
	expect_like_saquery_path "$(saquery -C vib1 -t 20000 --src-to-dst "$far:$near")" \
		"$(ask -C vib1 --json --numeric path "$near")"
	expect_eq "$(ask --json sa node | jq -c '[.records[].lid] | sort')" \
		"$(jq -nc "[$near, $far] | sort")"

	vib vib1 symbol_error 70000
	json=$(ask --json counters "$far")
	expect_eq "$(jq -c '[.symbol_errors, .saturated]' <<<"$json")" '[65535,["symbol_errors"]]'
	expect_eq "$(ask -C vib1 --json mcast join ff12:601b:ffff::99 | jq -r .join_state)" 0x1
	expect_exit 1 'kernel may have joined' -C vib1 mcast leave ff12:601b:ffff::99
	expect_exit 1 'kernel may have joined' -C vib1 mcast leave ff12::1 mgid=ff12:601b:ffff::99
	ask -C vib1 mcast leave --force ff12:601b:ffff::99
}

test_ping_and_watch() {
	add_infiniband pairs=1
	manage vib0
	expect_exit 4 'runs neither gsad nor ibping' -t 20000 -C vib0 ping "$(lid_of vib1)"
	spawn ibping.log ibping -S -C vib1
	wait_for prints "^host +$GUEST" ask -C vib0 ping "$(lid_of vib1)"

	spawn watch.log ibquery -t 20000 -C vib1 --count 1 watch
	wait_for grep -q subscribed watch.log
	expect_exit 1 'another program takes' -C vib1 watch
	ask -C vib0 mcast join ff12:601b:ffff::99
	wait "$SPAWNED"
	expect_match "$(<watch.log)" 'trap=66 .* gid=ff12:601b:ffff::99 '
}

test_discovery_and_failures_without_a_manager() {
	add_roce
	expect_exit 1 'rxe0/1 is RoCE' nodeinfo 0
	add_infiniband pairs=1
	expect_eq "$(ask --json discover | jq -c '[.adapters, .links[].rate]')" '[2,"4xQDR"]'
	expect_eq "$(ask --json nodeinfo "$(guid_of vib1)" | jq -r .port_guid)" "$(guid_of vib1)"
	expect_exit 3 'is a manager running' sa node

	vib vib1 mute 1
	expect_exit 3 'hop 1: port 1 of adapter .* is up, but' -t 1000 --retries 0 -C vib0 nodeinfo 0,1
	expect_match "$(ibquery -t 1000 --retries 0 -C vib0 discover)" '^# Incomplete: route 0,1 '
}

run_in_guest "$@"
