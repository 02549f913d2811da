#!/bin/bash
# The contract that tests/interop/attach_test.sh holds libgsad-umad.so to is the kernel's own.
# shellcheck source=tests/vm/harness.sh
. "$(dirname "$0")/harness.sh"

test_linux_keeps_the_contract_of_libibumad() {
	add_infiniband pairs=1
	manage vib0
	export -f vib
	umad_contract vib0 vib1 bash -c 'vib vib0 present 0'
}

run_in_guest "$@"
