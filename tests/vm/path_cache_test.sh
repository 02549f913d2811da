#!/bin/bash
# The kernel on vib1 resolves routes to vib0, where OpenSM runs.
# shellcheck source=tests/vm/harness.sh
. "$(dirname "$0")/harness.sh"
# shellcheck source=tests/support/hardware.sh
. "$TOP/tests/support/hardware.sh"

needs ibacm

# start_cache [LINE...]: with more lines for [sa].
start_cache() {
	add_infiniband pairs=1
	manage vib0
	OPENSM_PID=$SPAWNED
	configure '[sa]' 'Cache = yes' "$@"
	start_gsad -c gsa.conf
	wait_for prints '^true' class_status vib1/1 sa_reports
}

# resolves COUNT [PORT]: each of them to vib0's LID.
resolves() {
	expect_eq "$(resolve_routes "$(port vib1 gids/0)" "$(port vib0 gids/0)" "$@" | uniq -c |
		xargs)" "$1 $(lid_of vib0)"
}

# expect_queries COUNT: how many path queries have left vib1 so far, from gsad or the kernel.
expect_queries() {
	expect_eq "$(vib vib1 path_queries)" "$1"
}

test_a_thousand_resolutions_cost_one_query() {
	start_cache
	resolves 1000
	expect_queries 1
	expect_eq "$(port_status vib1/1 '.path_cache | "\(.requests) \(.queries)"')" "1000 1"
	resolves 10 7001
	expect_queries 2

	stop "$OPENSM_PID"
	printf '%s 0x0009 0x0009\n\n%s 0x%04x 0x%04x\n\n' "$(guid_of vib0)" "$(guid_of vib1)" \
		"$(lid_of vib1)" "$(lid_of vib1)" >osm-vib0/guid2lid
	rm opensm-vib0.log
	manage vib0
	expect_eq "$(lid_of vib0)" 9
	resolves 10
	expect_queries 3

	kill -KILL "$GSAD_PID"
	wait "$GSAD_PID" || true
	resolves 10
	expect_queries 13
}

test_one_table_serves_every_service() {
	start_cache 'Prefetch = yes'
	wait_for prints '^2$' port_status vib1/1 .path_cache.entries
	for service in 7001 7002 7003; do
		resolves 5 "$service"
	done
	expect_queries 1
}

test_what_gsad_cannot_answer_goes_to_the_sa() {
	start_cache '[port vib0/1]' 'Cache = no'
	expect_failure 'not resolved' resolve_routes "$(port vib1 gids/0)" fe80::dead 1
	expect_eq "$(port_status vib1/1 .path_cache.declined)" 1
	expect_queries 2

	expect_eq "$(resolve_routes "$(port vib0 gids/0)" "$(port vib1 gids/0)" 3 | uniq)" \
		"$(lid_of vib1)"
	expect_eq "$(vib vib0 path_queries)" 3
}

test_without_the_capability_it_says_so_and_stands_aside() {
	add_infiniband pairs=1
	manage vib0
	configure '[sa]' 'Cache = yes'
	export GSAD_SOCKET=$PWD/gsad.sock
	spawn gsad.log setpriv --bounding-set -net_admin gsad --socket "$GSAD_SOCKET" -c gsa.conf
	wait_for prints '^false .*CAP_NET_ADMIN' class_status vib1/1 path_cache
	resolves 3
	expect_queries 3
}

test_ibacm_is_noticed() {
	start_cache
	expect_eq "$(class_status vib1/1 path_cache)" "true "
	printf '%s\n' 'log_file stderr' "provider_lib_path $(echo "$PEERS"/usr/lib/*/ibacm)" >ibacm.cfg
	touch addresses.cfg
	spawn ibacm.log ibacm -P -O ibacm.cfg -A addresses.cfg
	wait_for prints '^true .*ibacm' class_status vib1/1 path_cache
	stop "$GSAD_PID"
	start_gsad -c gsa.conf
	grep -q 'probably ibacm' gsad.log
}

run_in_guest "$@"
