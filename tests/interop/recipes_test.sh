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

test_manager_failover() {
	expect_eq "$(cook 'Test manager failover' | grep -o 'priority.*' | awk '{ print $2, $5 }' | xargs)" \
		'15 SMINFO_MASTER 5 SMINFO_STANDBY 5 SMINFO_MASTER'
}

test_come_over_from_ibsim() {
	expect_match "$(cook 'Come over from ibsim')" '^Node Description:\.+b$'
}

run_tests "$@"
