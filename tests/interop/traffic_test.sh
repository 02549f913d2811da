#!/bin/bash
# Flows of data, as perfquery and ibquery see them.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
needs infiniband-diags opensm

# counter LID NAME: of a host, read from h3.
counter() {
	on h3 perfquery -x "$1" 1 | field "$2"
}

carried() {
	gsactl traffic list --json | jq -c 'map(.carried_gbps)'
}

# The counters of two flows start and stop together, so their ratio needs no clock.
test_perfquery_shows_the_rates() {
	local start elapsed words

	start_gsad --topology fat-tree:2,4
	start=$(date +%s%N)
	gsactl traffic h0 'h[6-7]' 100 --for 400ms
	expect_eq "$(gsactl traffic h4 h1 25 --json | jq .id)" 2
	wait_for prints '^\[25\]$' carried
	gsactl traffic stop
	elapsed=$(($(date +%s%N) - start))
	words=$(counter 1 PortXmitData)
	# 100 Gb/s is 25 words in 8 ns.
	((words > 0 && words <= elapsed * 25 / 8)) || fail "$words words in $elapsed ns"
	expect_eq $(((words + 50000) / $(counter 8 PortRcvData) + (words - 50000) / $(counter 7 PortRcvData))) 3
	expect_eq $(((words + 50000) / $(counter 1 PortXmitPkts))) 1030
	expect_eq "$(counter 1 PortXmitWait)" 0
	expect_eq "$(carried)" '[]'
}

congestion() {
	{ on h3 ibquery check --wait 200ms || true; } | matching 'congestion starts'
}

test_check_traces_congestion_to_where_it_starts() {
	start_gsad --topology fat-tree:2,4
	gsactl traffic many-to-one h7 20
	expect_eq "$(congestion)" ''
	gsactl traffic many-to-one h7 100
	expect_match "$(gsactl traffic list)" '^2 +many-to-one all -> h7: 166.66667 of 700 Gb/s$'
	expect_eq "$(congestion | wc -l)" 1
	expect_match "$(congestion)" 'congestion starts at leaf3:2, .* holds up 11 more ports'

	gsactl traffic stop
	gsactl link down leaf0:4
	gsactl traffic 'h[0-1]' 'h[4-7]' 150
	expect_eq "$(congestion | wc -l)" 1
	expect_match "$(congestion)" 'congestion starts at leaf0:3, .* holds up 2 more ports'
}

test_flows_follow_the_tables_of_opensm() {
	start_gsad --topology fat-tree:2,4 --cold
	gsactl traffic ring 10
	expect_eq "$(carried)" '[0]'
	manage h0
	wait_for prints '^\[80\]$' carried
	gsactl link down leaf0:3
	gsactl link down leaf1:3
	wait_for prints '^\[80\]$' carried
	gsactl link down h5:1
	wait_for prints '^\[60\]$' carried
}

test_a_scenario_has_traffic() {
	start_gsad --topology rail:4,2
	printf '%s\n' 'traffic all-to-all 10' 'traffic ring 5 nobody' >bad
	expect_failure 'bad:2: .*nobody' gsactl play bad
	expect_eq "$(carried)" '[]'
	printf '%s\n' 'traffic all-to-all 10' '1ms traffic ring 5' 'traffic stop 1' >good
	gsactl play good
	expect_eq "$(carried)" '[40]'
	# Flow 1 has gone, and is no more given out.
	expect_failure 'good:3: there is no flow 1' gsactl play good
	printf '%s\n' 'traffic stop 2' 'traffic ring 5' 'traffic stop 3' 'traffic stop 4' >ahead
	expect_failure 'ahead:4: there is no flow 4' gsactl play ahead
	expect_eq "$(carried)" '[40]'
}

test_mistakes_change_nothing() {
	start_gsad --topology fat-tree:2,4
	expect_failure 'leaf0 is a switch' gsactl traffic h0 leaf0 10
	expect_failure 'two different adapters' gsactl traffic h0 h0:1 10
	expect_failure 'h8' gsactl traffic ring 10 'h[6-8]'
	expect_failure '"fast" is not a number of Gb/s' gsactl traffic h0 h1 fast
	expect_failure '"nan" is not a number of Gb/s' gsactl traffic all-to-all nan
	expect_failure 'there is no flow 1' gsactl traffic stop 1
	expect_eq "$(carried)" '[]'
}

run_tests "$@"
