#!/bin/bash
# The fabric watcher on the kernel's own MAD layer, beside OpenSM.
# shellcheck source=tests/vm/harness.sh
. "$(dirname "$0")/harness.sh"

has_read_counters() {
	(($(gsactl status --json | jq .fabric.rounds) >= 2))
}

test_it_follows_counters_links_and_its_device() {
	add_infiniband pairs=1
	manage vib0
	printf '%s\n' '[fabric]' 'Watch = yes' 'Port = vib1' 'Interval = 1s' >gsa.conf
	start_gsad -c gsa.conf
	wait_for prints ' in 0 switches, 2 adapters and 1 link$' gsactl fabric
	wait_for has_read_counters

	vib vib0 symbol_error 30
	wait_for prints 'SymbolErrorCounter up by 30 ' gsactl fabric
	perfquery -C vib1 -R "$(lid_of vib0)"
	vib vib0 symbol_error 20
	wait_for prints 'SymbolErrorCounter up by 50 ' gsactl fabric
	gsactl fabric accept

	vib vib1 link 0
	wait_for prints 'the local port is Down' gsactl fabric
	vib vib1 link 1
	wait_for gsactl fabric

	vib vib1 present 0
	wait_for prints 'no Active InfiniBand port' gsactl fabric
	vib vib1 present 1
	wait_for gsactl fabric
	stop "$GSAD_PID"
}

run_in_guest "$@"
