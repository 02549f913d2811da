#!/bin/bash
# Needs no guest, but is in this suite because service_test.sh builds the package anyway.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

"$TOP/tests/support/packages" install lintian
make -sC "$TOP" deb >/dev/null || exit

test_lintian_has_no_errors_or_warnings() {
	lintian --allow-root --fail-on error,warning "$TOP"/build/package/gsad{,-dkms}_*.deb
}

run_tests "$@"
