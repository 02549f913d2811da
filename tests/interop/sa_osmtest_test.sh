#!/bin/bash
# OpenSM's own test suite, against gsad's SA and against OpenSM attached to gsad.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
needs opensm infiniband-diags

# Flows e and t are left out: they pass without testing anything.
expect_osmtest_passes() {
	local flow guid timeout

	guid=$(on h5 ibstat -p)
	for flow in c v s m q; do
		# Flow v waits out the timeout for some requests that OpenSM ignores.
		[[ $flow == v ]] && timeout=2000 || timeout=20000
		expect_match "$(on h5 osmtest -g "$guid" -t $timeout -f $flow -l osmtest.log "$@")" \
			'^OSMTEST: TEST .* PASS'
	done
}

test_osmtest_against_gsad() {
	start_gsad --topology fat-tree:2,4,4xQDR
	# Mode 3 goes on creating groups until it is refused.
	expect_osmtest_passes -M 3
}

test_osmtest_against_opensm() {
	start_gsad --topology fat-tree:2,4,4xQDR --cold
	manage h0
	expect_osmtest_passes
	stop "$SPAWNED"
}

run_tests "$@"
