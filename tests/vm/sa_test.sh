#!/bin/bash
# The SA client on a port of the real kernel, against OpenSM.
# shellcheck source=tests/vm/harness.sh
. "$(dirname "$0")/harness.sh"
# shellcheck source=tests/support/sa_client.sh
. "$TOP/tests/support/sa_client.sh"

test_client_registers_again_with_a_new_manager() {
	local manager client

	add_infiniband pairs=1
	manage vib0
	manager=$SPAWNED
	spawn client.log sa_client vib1
	client=$SPAWNED
	wait_for has_registered "$(lid_of vib0)"
	expect_match "$(<client.log)" "^path to LID $(lid_of vib0) at 40000 Mb/s"
	expect_entries 1 saquery -C vib1

	stop "$manager"
	rm opensm-vib0.log
	manage vib0
	wait_for has_registered "$(lid_of vib0)" 2
	expect_entries 1 saquery -C vib1

	expect_withdrawal "$client"
	expect_entries 0 saquery -C vib1
}

test_client_beside_opensm_gets_reports() {
	local client

	add_infiniband pairs=1
	manage vib0
	spawn client.log sa_client vib0
	client=$SPAWNED
	wait_for has_registered "$(lid_of vib0)"

	ibquery -C vib1 -t 20000 mcast join ff12:1234::1
	wait_for grep -q 'trap 66 .* about ff12:1234::1$' client.log
	ibquery -C vib1 -t 20000 mcast leave ff12:1234::1
	wait_for grep -q 'trap 67 .* about ff12:1234::1$' client.log
	expect_withdrawal "$client"
}

run_in_guest "$@"
