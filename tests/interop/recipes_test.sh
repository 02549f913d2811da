#!/bin/bash
# The recipes of docs/recipes.md, run as printed.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
needs infiniband-diags opensm prometheus-node-exporter curl

# recipe HEADING: the code under it.
recipe() {
	awk -v heading="## $1" '/^## / { here = $0 == heading }
		/^```/ { code = !code; next } here && code' "$TOP/docs/recipes.md"
}

cook() {
	recipe "$1" >recipe.sh
	no_proxy='*' timeout "$PATIENCE" "${@:2}" bash -e recipe.sh
}

test_copy_your_fabric() {
	start_gsad --topology torus:3,2,2
	gsactl link rate h3:1 1xHDR
	expect_eq "$(cook 'Copy your fabric' gsactl exec --)" "$(on h0 iblinkinfo)"
}

test_an_exporter() {
	expect_eq "$(cook 'Test an exporter' | awk '{ print $2 }' | xargs)" '4 1'
}

test_a_health_check() {
	unshare -rm true 2>/dev/null || skip "this user may not make a mount namespace"
	expect_eq "$(cook 'Test a health check' | xargs)" 'passes fails'
}

test_a_container() {
	needs bubblewrap ibverbs-utils
	bwrap --unshare-all --ro-bind / / true 2>/dev/null || skip "this user may not make a container"
	expect_eq "$(cook 'Give a container a host' | xargs)" \
		'state: PORT_ACTIVE (4) state: PORT_DOWN (1) 4: ACTIVE 1: DOWN'
}

test_manager_failover() {
	expect_eq "$(cook 'Test manager failover' | grep -o 'priority.*' | awk '{ print $2, $5 }' | xargs)" \
		'15 SMINFO_MASTER 5 SMINFO_STANDBY 5 SMINFO_MASTER'
}

test_come_over_from_ibsim() {
	expect_match "$(cook 'Come over from ibsim')" '^Node Description:\.+b$'
}

# row START: the command in the row of ibsim's table that begins so.
row() {
	grep -F "| \`$1" "$TOP/docs/recipes.md" | grep -o 'gsactl exec[^`]*'
}

test_the_equivalents_of_ibsim_that_run_a_program() {
	start_gsad --topology fat-tree:2,4
	expect_match "$(eval "$(row Route | sed 's/LID/1/; s/LID/8/')")" 'h0:1 to h7:1 .*arrives'
	eval "$(row Baselid | sed 's/NODE/h3/; s/PORT/1/; s/LID/40/; s/LMC/1/')"
	gsactl wait subnet --timeout "${PATIENCE}s"
	expect_match "$(on h0 smpquery nodedesc 41)" 'h3$'
	expect_match "$(eval "$(row SIM_SET_ISSM | sed 's/COMMAND/gsactl status/')")" '^manager: attached'
}

run_tests "$@"
