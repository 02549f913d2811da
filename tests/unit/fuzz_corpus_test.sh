#!/bin/bash
# Replays the seeds and past findings of each fuzz target.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

replay() {
	"$BUILD/tests/fuzz/$1_replay" "$TOP/tests/fuzz/corpus/$1"/*
}

for source in "$TOP"/tests/fuzz/*_fuzz.c; do
	target=$(basename "$source" _fuzz.c)
	eval "test_$target() { replay $target; }"
done

run_tests "$@"
