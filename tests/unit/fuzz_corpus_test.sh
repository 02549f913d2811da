#!/bin/bash
# Replays the seeds and past findings of each fuzz target.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

# The targets that expect allocations to fail.
STARVED=" agents check config control ibquery name_map responses sa smp snapshot topology "

replay() {
	"$BUILD/tests/fuzz/$1_replay" "${@:2}" "$TOP/tests/fuzz/corpus/$1"/*
}

for source in "$TOP"/tests/fuzz/*_fuzz.c; do
	target=$(basename "$source" _fuzz.c)
	eval "test_${target}_corpus() { replay $target; }"
	[[ $STARVED != *" $target "* ]] ||
		eval "test_${target}_leaks_nothing_when_allocations_fail() { replay $target --starve; }"
done

run_tests "$@"
