#!/bin/bash
# The fabric watcher in a running gsad, and `gsactl fabric`.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/support/node_service.sh
. "$(dirname "$0")/../support/node_service.sh"
needs infiniband-diags opensm

# status_of COMMAND...
status_of() {
	local status=0

	FAILURES='' "$@" >/dev/null || status=$?
	echo "$status"
}

# report JQ-FILTER: of the node service's findings.
report() {
	{ node fabric --json || (($? == 6)); } | jq -r "$1"
}

test_it_is_off_by_default() {
	start_gsad --topology fat-tree:2,4
	expect_failure 'set Watch = yes in \[fabric\]' gsactl fabric
	expect_failure 'set Watch = yes in \[fabric\]' gsactl fabric accept
	start_node '[fabric]' 'Watch = yes' 'Port = mlx5_9'
	expect_failure 'no Active InfiniBand port' node fabric
}

test_a_soft_subnet_watches_itself() {
	local members='[keys, (.findings[0] | keys - ["since"])]'

	printf '%s\n' '[fabric]' 'Watch = yes' 'Interval = 1h' >gsa.conf
	start_gsad -c gsa.conf --topology fat-tree:2,4
	expect_match "$(gsactl fabric)" '^No findings in 6 switches, 8 adapters and 16 links$'
	expect_eq "$(gsactl fabric --quiet)" ''
	on h0 ibquery snapshot good.snap

	gsactl link down leaf1:3
	wait_for prints '^error +state: .*leaf1:3.*is down' gsactl fabric
	expect_match "$(failing gsactl fabric)" '^ +since 20..-..-..T..:..:..Z$'
	expect_eq "$(status_of gsactl fabric)" 6
	expect_eq "$(failing gsactl fabric --json | jq -c "$members")" \
		"$(failing on h0 ibquery check --json --baseline good.snap | jq -c "$members")"

	expect_match "$(gsactl fabric accept)" '^No findings .* 15 links'
	expect_eq "$(status_of gsactl fabric)" 0
}

test_under_opensm_with_reports_and_after_kill() {
	local since

	start_gsad --topology fat-tree:2,4 --cold
	manage h0
	# So long that only a Report can point at the link.
	start_node '[fabric]' 'Watch = yes' 'Interval = 1d'
	wait_for prints '"sa_reports","served":true' eval 'node status --json | jq -c .'
	wait_for compgen -G 'state/fabric/day-*.snap.gz'
	expect_eq "$(report .errors)" 0

	gsactl link down leaf1:3
	wait_for prints leaf1:3 node fabric
	since=$(report '.findings[0].since')
	kill -KILL "$NODE_PID"
	wait "$NODE_PID" || true
	gsactl link down h7:1
	start_node '[fabric]' 'Watch = yes' 'Interval = 1d'
	wait_for prints 'h7.* is gone' node fabric
	expect_eq "$(report '.findings[] | select(.text | test("leaf1:3")).since')" "$since"

	node fabric accept
	expect_match "$(on h0 ibquery diff state/fabric/before-*.snap.gz || true)" '^removed .*h7'
	expect_match "$(gsad --topology state/fabric/day-*.snap.gz -- ibnetdiscover)" h7
}

test_a_wrong_route_is_found_by_the_sweep() {
	local lid

	start_gsad --topology fat-tree:2,4 --cold
	manage h0 --sweep 0
	lid=$(gsactl nodes --json | jq '.[] | select(.node == "h7").lid')
	start_node '[fabric]' 'Watch = yes' 'Interval = 200ms' 'SweepInterval = 200ms'
	wait_for prints '^0$' report '[.not_run[] | select(.reason | test("forwarding"))] | length'
	on h0 set_route 0,1 "$lid" 255
	wait_for prints '^error +route' node fabric
	on h0 set_route 0,1 "$lid" 3
	wait_for node fabric
}

test_a_subnet_with_an_m_key() {
	printf '%s\n' 'm_key 0x1234' 'm_key_protection_level 2' 'm_key_lease_period 0' >opensm.conf
	start_gsad --topology fat-tree:2,4 --cold
	manage h0
	start_node '[fabric]' 'Watch = yes'
	expect_failure 'set MKey in \[fabric\]' node fabric
	stop_node

	start_node '[fabric]' 'Watch = yes' 'MKey = 0x1234'
	wait_for prints 'only ibquery check asks the SA' node fabric
	expect_match "$(node fabric)" '^No findings in 6 switches, 8 adapters and 16 links$'
	gsactl link remove h6:1
	gsactl link remove h1:1
	gsactl link add h6:1 leaf0:2
	wait_for prints 'if this is right, run gsactl fabric accept' node fabric
}

test_damaged_state_is_set_aside() {
	local file

	start_gsad --topology fat-tree:2,4
	mkdir -p state/fabric
	for file in counters recent-errors findings.json baseline.snap.gz latest.snap.gz; do
		seq 1000 >"state/fabric/$file"
	done
	start_node '[fabric]' 'Watch = yes'
	expect_match "$(node fabric)" '^No findings'
	expect_eq "$(grep -c 'fabric/.* is damaged' node.log)" 4
}

run_tests "$@"
