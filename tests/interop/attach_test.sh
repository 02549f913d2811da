#!/bin/bash
# libgsad-umad.so as programs see it.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

PRELOAD=$BUILD/lib/libgsad-umad.so

test_it_keeps_the_contract_of_libibumad() {
	start_gsad --topology fat-tree:2,4
	on h0,h7 umad_contract mlx5_0 mlx5_1 kill -KILL "$GSAD_PID"
}

test_it_has_the_newest_calls() {
	start_gsad --topology fat-tree:2,4
	gsactl link down h1:1
	on h1,h2 umad_newer
}

test_it_needs_only_libc() {
	[[ $BUILD != */sanitize ]] || skip "a sanitized library needs the sanitizer"
	expect_eq "$(objdump -p "$PRELOAD" | awk '$1 == "NEEDED" { print $2 }')" libc.so.6
}

test_a_process_sees_its_nodes_in_order() {
	needs infiniband-diags
	start_gsad --topology fat-tree:2,4
	expect_eq "$(on h5,h2 ibstat -l)" $'mlx5_0\nmlx5_1'
	expect_match "$(on h5,h2 smpquery -D nodedesc 0)" '\.h5\b'
	expect_match "$(on h5,h2 smpquery -C mlx5_1 -D nodedesc 0)" '\.h2\b'
	expect_failure "can't open UMAD port" on h5,h2 smpquery -C mlx5_2 -D nodedesc 0
}

test_adapters_can_be_named() {
	needs infiniband-diags
	start_gsad --topology fat-tree:2,4
	export GSAD_ADAPTERS=east,,west
	expect_eq "$(on h1,h2,h3,h4 ibstat -l | xargs)" "east mlx5_1 mlx5_3 west"
	expect_match "$(on h1,h2,h3 smpquery -C west -D nodedesc 0)" '\.h3\b'
	expect_failure 'GSAD_ADAPTERS is longer' env GSAD_ADAPTERS=a_name_of_twenty_byt \
		LD_PRELOAD="$PRELOAD" smpquery -D nodedesc 0
}

test_sim_host_counts_only_without_gsad_node() {
	needs infiniband-diags
	start_gsad --topology fat-tree:2,4
	export SIM_HOST=h3
	expect_match "$(LD_PRELOAD=$PRELOAD smpquery -D nodedesc 0)" '\.h3\b'
	expect_match "$(LD_PRELOAD=$PRELOAD GSAD_NODE=h4 smpquery -D nodedesc 0)" '\.h4\b'
}

test_a_program_may_sit_on_a_switch() {
	local guid

	needs infiniband-diags
	start_gsad --topology fat-tree:2,4
	guid=$(on h0 smpquery -D nodeinfo 0,1 | field Guid)
	expect_match "$(on "$guid" ibstat)" '^Switch .mlx5_0'
	expect_match "$(on "$guid" ibstat)" 'Port 0:'
	expect_eq "$(on "$guid" ibnetdiscover | grep -c '^Ca')" 8
}

test_port_values_are_live() {
	needs infiniband-diags
	start_gsad --topology fat-tree:2,4 --cold
	expect_match "$(on h1 ibstat)" 'State: Initializing'
	on h1 ibportstate -D 0 1 lid 77 smlid 5
	expect_match "$(on h1 ibstat)" 'Base lid: 77$'
	expect_match "$(on h1 ibstat)" 'SM lid: 5$'
}

test_an_unknown_node_is_named() {
	needs infiniband-diags
	start_gsad --topology fat-tree:2,4
	expect_failure '^libgsad-umad: .*h99' \
		env LD_PRELOAD="$PRELOAD" GSAD_NODE=h99 smpquery -D nodedesc 0
}

test_without_gsad_opening_fails_with_one_message() {
	needs infiniband-diags
	export GSAD_SOCKET=$PWD/absent.sock
	LD_PRELOAD=$PRELOAD smpquery -D nodedesc 0 2>errors && fail "it succeeded"
	expect_eq "$(grep -c "^libgsad-umad: cannot attach to gsad at $GSAD_SOCKET" errors)" 1
}

test_a_gsad_without_a_soft_subnet_says_so() {
	needs infiniband-diags
	start_gsad --topology fat-tree:2,4
	spawn hardware.log gsactl exec -- gsad --socket hardware.sock
	export GSAD_SOCKET=hardware.sock
	wait_for gsactl status
	expect_failure '^libgsad-umad: .*serves hardware ports' \
		env LD_PRELOAD="$PRELOAD" smpquery -D nodedesc 0
}

test_a_live_socket_is_never_replaced() {
	start_gsad --topology fat-tree:2,4
	rm gsad.sock.lock
	expect_failure 'another program is listening' \
		gsad --topology fat-tree:2,4 --socket gsad.sock -- true
	gsactl status
}

test_a_relative_socket_works_in_a_deep_directory() {
	local deep

	needs infiniband-diags
	printf -v deep '%0120d' 0
	mkdir "$deep"
	cd "$deep" || return
	gsad --topology fat-tree:2,4 --socket gsad.sock -- smpquery -D nodedesc 0
}

test_every_open_of_libc_is_replaced() {
	expect_eq "$(nm -D --defined-only "$PRELOAD" | awk '$3 ~ /^_*open/ { print $3 }' | xargs)" \
		'__open64_2 __open_2 __openat64_2 __openat_2 open open64 openat openat64'
}

# All of gsad's heap allocations while it answers WORK for MILLISECONDS.
allocations_during() {
	LD_PRELOAD=$BUILD/tests/bench/count_allocations.so gsad --topology fat-tree:2,4 -- \
		"$BUILD/tests/bench/load" "$1" 64 "$2" 14 2>counts >/dev/null
	tail -n 1 counts
}

test_a_mad_allocates_nothing() {
	local work few

	[[ $BUILD != */sanitize ]] || skip "the sanitizer has its own allocator"
	for work in smp path; do
		few=$(allocations_during $work 1)
		expect_match "$few" '^allocations: [1-9]'
		expect_eq "$(allocations_during $work 300)" "$few"
	done
}

test_other_files_open_as_before() {
	umask 027
	LD_PRELOAD=$PRELOAD bash -c 'echo text >made && cp made copied'
	expect_eq "$(stat -c %a made) $(<copied)" "640 text"
}

run_tests "$@"
