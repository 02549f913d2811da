#!/bin/bash
# The SA client against both SAs, and gsad's SA under stock tools.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/support/sa_client.sh
. "$TOP/tests/support/sa_client.sh"
needs opensm infiniband-diags

lid_of() {
	on "$1" smpquery -t 20000 -D portinfo 0 1 | field Lid
}

gid_of() {
	on "$1" ibaddr -t 20000 -g | awk '{ print $2 }'
}

# start_client NODE MANAGER: sets CLIENT.
start_client() {
	spawn client.log gsactl exec --node "$1" -- sa_client
	CLIENT=$SPAWNED
	wait_for has_registered "$(lid_of "$2")"
}

# h3 is on port 2 of the leaf that h2 is on.
expect_client_works() {
	local gid

	gid=$(gid_of h3)
	start_client h5 h0
	expect_match "$(<client.log)" "^path to LID $(lid_of h0) at 200000 Mb/s"
	expect_entries 1 on h1 saquery

	on h2 ibportstate -t 20000 -D 0,1 2 disable
	wait_for grep -q "trap 65 from LID $(lid_of h0) about $gid\$" client.log
	wait_for grep -q 'trap 128 ' client.log
	expect_no_match "$(<client.log)" 'trap 64 '
	on h2 ibportstate -t 20000 -D 0,1 2 enable
	wait_for grep -q "trap 64 from LID $(lid_of h0) about $gid\$" client.log

	expect_withdrawal "$CLIENT"
	expect_entries 0 on h1 saquery
}

test_client_against_gsad() {
	start_gsad --topology fat-tree:2,4
	expect_client_works
}

test_client_against_opensm() {
	local manager

	start_gsad --topology fat-tree:2,4 --cold
	manage h0
	manager=$SPAWNED
	expect_client_works
	stop "$manager"
}

test_client_follows_the_manager() {
	start_gsad --topology fat-tree:2,4
	start_client h5 h0
	manage h7
	wait_for has_registered "$(lid_of h7)"
	expect_entries 1 on h1 saquery

	: >client.log
	stop "$SPAWNED"
	wait_for has_registered "$(lid_of h0)"
	expect_entries 1 on h1 saquery
}

has_a_subscriber() {
	prints SubscriberGID on h1 saquery -t 20000 IIR
}

# The SM LID stays the same, and an attached program sees no ClientReregister.
test_watch_follows_a_manager_on_the_same_port() {
	local manager

	start_gsad --topology fat-tree:2,4
	spawn watch.log gsactl exec --node h5 -- ibquery -t 20000 watch
	wait_for has_a_subscriber
	manage h0
	manager=$SPAWNED
	wait_for has_a_subscriber
	stop "$manager"
	wait_for has_a_subscriber
}

join() {
	on "$1" ibquery -t 20000 mcast "${2:-join}" ff12:401b:ffff::ffff:ffff
}

traces() {
	on h0 ibtracert -t 20000 -m 0xc000 "$(lid_of "$1")" "$(lid_of "$2")"
}

test_stock_tools_follow_a_multicast_tree() {
	local leaf

	start_gsad --topology fat-tree:3,4
	join h1
	join h6
	join h15
	expect_match "$(traces h6 h15)" '^To ca .*"h15"'
	expect_match "$(traces h15 h1)" '^To ca .*"h1"'
	expect_failure "can't find a multicast route" traces h6 h7
	leaf=$(on h6 smpquery -t 20000 -D portinfo 0,1 0 | field Lid)
	expect_match "$(on h0 ibroute -t 20000 -M "$leaf")" '^0xc000 +x +x *$'

	# The tree hung from the first member.
	join h1 leave
	expect_match "$(traces h6 h15)" '^To ca .*"h15"'
	expect_failure "can't find a multicast route" traces h6 h1
}

test_long_tables_arrive_whole_or_are_refused() {
	start_gsad --topology fat-tree:3,20
	expect_eq "$(on h9 saquery -t 60000 NR | grep -c 'NodeRecord dump')" 2500
	expect_eq "$(on h9 saquery -t 60000 LR | grep -c 'LinkRecord dump')" 12000
	expect_eq "$(on h9 saquery -t 60000 PR --slid 10 | grep -c 'PathRecord dump')" 2500
	expect_failure 'SA_ERR_NO_RESOURCES' on h9 saquery -t 60000 PR
}

test_the_sm_key_can_be_set() {
	printf '[sa]\nSMKey = 0x55\n' >gsa.conf
	start_gsad -c gsa.conf --topology fat-tree:2,4
	expect_match "$(on h1 saquery -t 20000 --smkey 0x55 PKTR 2)" 0xffff
	expect_failure 'SA_ERR_REQ_INVALID' on h1 saquery -t 20000 PKTR 2
	expect_failure 'timed out' on h1 saquery -t 100 --smkey 1 PKTR 2
}

run_tests "$@"
