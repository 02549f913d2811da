#!/bin/bash
# The built-in SM, as stock tools see it.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
needs infiniband-diags opensm

routes() {
	on h0 dump_fts -n | grep '^0x'
}

test_a_host_takes_only_its_own_routes_away() {
	start_gsad --topology fat-tree:2,8
	routes >before
	gsactl link down h1:1
	expect_eq "$(routes)" "$(grep -v '^0x0002 ' before)"
	gsactl link up h1:1
	expect_eq "$(routes)" "$(<before)"
}

test_a_host_cannot_come_back_with_the_lid_of_another() {
	start_gsad --topology fat-tree:2,4
	gsactl link down h1:1
	on h1 ibportstate -C mlx5_0 -P 1 -D 0 1 lid 8
	gsactl link up h1:1
	expect_match "$(on h0 smpquery nodedesc 8)" '\.h7$'
	expect_match "$(on h0 smpquery nodedesc 2)" '\.h1$'
}

test_real_fabrics_are_routed_evenly() {
	local dump

	for dump in loginoff psmn-x5 topograph-example selene-compute; do
		real_topology $dump
		gsad --topology $dump.topo -- ibquery -t 20000 check --json >report.json || (($? == 6))
		expect_eq "$dump $(jq -c '[.findings[], .not_run[] | select((.check | test("route|credit")) and .part != "multicast members")]' report.json)" "$dump []"
	done
}

test_a_sweep_needs_the_built_in_sm() {
	start_gsad --topology fat-tree:2,4 --cold
	expect_failure 'started with --cold' gsactl sweep
	stop "$GSAD_PID"
	start_gsad --topology fat-tree:2,4
	gsactl sweep
	manage h3
	expect_failure 'another SM is attached' gsactl sweep
}

run_tests "$@"
