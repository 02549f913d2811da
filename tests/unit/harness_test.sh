#!/bin/bash
# The helpers themselves: an expectation must not pass on the strength of a command that failed.
# shellcheck disable=SC2016 # the bodies are expanded by the inner test
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

# verdict BODY: "ok" or "not ok", for a test with this body.
verdict() {
	bash -c ". $TOP/tests/support/harness.sh; test_it() { $1; true; }; run_tests" |
		sed -n 's/ - test_it$//p'
}

test_the_output_of_a_failed_command_proves_nothing() {
	local body

	for body in \
		'expect_eq "$(false)" ""' \
		'expect_eq "$(no-such-program | wc -l)" 0' \
		'expect_eq "$(false; echo a)" a' \
		'expect_eq "$(false)" "$(false)"' \
		'expect_eq "$(fail because)" ""' \
		'expect_eq "$(failing true)" ""' \
		'expect_eq "$(matching a no-such-file)" ""' \
		'expect_no_match "$(echo a; false)" b' \
		'expect_no_match "$(<no-such-file)" b' \
		'expect_no_match a "("' \
		'diff <(false) <(false)' \
		'local a=$(false)'; do
		expect_eq "$body: $(verdict "$body")" "$body: not ok"
	done
}

test_a_failure_that_is_expected_passes() {
	local body

	for body in \
		'expect_eq "$(failing false)" ""' \
		'expect_eq "$(echo a | matching -c b)" 0' \
		'expect_eq "$(yes | head -n 1)" y' \
		'expect_no_match "$(echo a)" b' \
		'expect_failure why fail why' \
		'once() { test -e a || { touch a; cat <(false); false; }; }; wait_for once'; do
		expect_eq "$body: $(verdict "$body")" "$body: ok"
	done
}

run_tests "$@"
