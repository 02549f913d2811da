#!/bin/bash
# ibquery health, and the MAD that it sends.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/support/node_service.sh
. "$TOP/tests/support/node_service.sh"
needs opensm

# ask STATUS ARGUMENT...
ask() {
	local status=0

	on h0 ibquery health "${@:2}" || status=$?
	expect_eq $status "$1"
}

test_soft_nodes_answer_and_a_dead_one_is_named() {
	start_gsad --topology fat-tree:2,4
	expect_eq "$(ask 0 --all)" '8 nodes: 8 healthy'
	gsactl link rate h3:1 1xSDR
	gsactl counter add leaf2:2 SymbolErrorCounter 50
	gsactl counter add h5:1 PortXmitDiscards 500
	gsactl node mute h6
	expect_eq "$(ask 6 --all)" "$(
		cat <<-END
			h3: mlx5_0/1: the link runs at 2.5 Gb/s (1xSDR), below the 200 Gb/s (4xHDR) that both ends support
			h5: mlx5_0/1: symbol_error at the far end (leaf2:2) rose by 50 in the last 10m
			h5: mlx5_0/1: port_xmit_discards rose by 500 in the last 10m (fabric warning)
			h6: no answer: the node is dead, or its link loses all packets
			8 nodes: 5 healthy, 2 with findings, 1 dead
		END
	)"
	expect_eq "$(ask 6 h5 --json | jq -c '[.healthy, (.nodes[] | .description, .answered,
		(.findings[] | .check, .severity, .blame, .counter))]')" \
		'[false,"h5",true,"errors","error","local","symbol_error","errors","warning","fabric","port_xmit_discards"]'
	expect_eq "$(ask 0 h4 --json | jq -c '[.healthy, .nodes[].findings]')" '[true,[]]'
	echo "$(ask 6 h3 --json | jq -r '.nodes[0].guid') rack1-3" >names
	expect_match "$(ask 6 --all --node-name-map names)" '^rack1-3: mlx5_0/1: the link'
	ask 2
	ask 2 h4 --all
}

test_a_host_stands_for_all_its_adapters() {
	start_gsad --topology rail:12,2
	expect_eq "$(ask 0 h1)" '2 nodes: 2 healthy'
	gsactl link rate 'h1 mlx5_1:1' 1xSDR
	expect_eq "$(ask 6 h1 | grep -c 'the link runs at')" 1
	expect_eq "$(ask 6 h1 --json | jq -c '[.nodes[].description]')" '["h1 mlx5_0","h1 mlx5_1"]'
	printf '%s\n' '0x0002c90300000010 twin' '0x0002c90300000030 twin' >names
	expect_match "$(ask 2 twin --node-name-map names 2>&1)" '2 nodes are called "twin"'
}

test_a_node_without_gsad_is_told_from_a_hung_and_a_dead_one() {
	printf '%s\n' '[vendor]' 'Health = no' >gsa.conf
	start_gsad -c gsa.conf --topology fat-tree:2,4
	expect_match "$(ask 4 h5)" '^h5: alive, but no gsad answers there'
	NODE=h4,h5
	start_node '[health]' 'ExpectedPorts = 3'
	expect_eq "$(ask 6 --all)" "$(
		cat <<-END
			h4: 2 of the 3 expected ports are Active
			h0, h1, h2, h3, h6, h7: alive, but no gsad answers there
			8 nodes: 0 healthy, 2 with findings, 6 without gsad
		END
	)"
	kill -STOP "$NODE_PID"
	gsactl node mute h6
	expect_eq "$(ask 6 --all --json | jq -c '[.nodes[5:][] | .status, .answered]')" \
		'["unreachable",false,"dead",false,"no_gsad",false]'
}

test_all_nodes_are_found_without_a_manager() {
	start_gsad --topology fat-tree:2,4 --cold
	manage h1
	kill -KILL "$SPAWNED"
	wait "$SPAWNED" || true
	gsactl node mute h6
	expect_eq "$(ask 6 --all)" '(behind leaf3:1): no answer: the node is dead, or its link loses all packets
8 nodes: 7 healthy, 1 dead'
}

test_every_printed_name_of_a_counter_is_taken() {
	local name value=0

	start_gsad --topology fat-tree:2,4
	for name in $(on h0 ibquery counters h1 --json | jq -r 'keys - ["lid", "port", "saturated"] | .[]'); do
		gsactl counter set leaf3:4 "$name" $((value += 4))
		[[ $name == *_bytes || $name == *_packets ]] ||
			expect_eq "$(on h0 ibquery counters leaf3 4 --json | jq ".$name")" $value
	done
	gsactl counter set h1:1 xmit_bytes 4000000000
	expect_match "$(on h0 ibquery counters h1 --json | jq .xmit_bytes)" '^400000[0-9]{4}$'
	for name in $(gsactl health --json | jq -r '.ports[0].errors | keys[]'); do
		gsactl counter add h0:1 "$name" 1
	done
	expect_eq "$(failing gsactl health --json | jq -c '[.ports[0].errors[]] | unique')" '[1]'
}

run_tests "$@"
