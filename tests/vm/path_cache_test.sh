#!/bin/bash
# The kernel on vib1 resolves routes to vib0, where OpenSM runs.
# shellcheck source=tests/vm/harness.sh
. "$(dirname "$0")/harness.sh"
# shellcheck source=tests/support/hardware.sh
. "$TOP/tests/support/hardware.sh"

needs ibacm

SERVICE=7000

# start_cache [LINE...]: with more lines for [sa].
start_cache() {
	add_infiniband pairs=1
	manage vib0
	OPENSM_PID=$SPAWNED
	configure '[sa]' 'Cache = yes' 'CacheReports = yes' "$@"
	start_gsad -c gsa.conf
	wait_for prints '^true' class_status vib1/1 sa_reports
}

# resolves COUNT [PORT]: each of them to vib0's LID.
resolves() {
	expect_eq "$(resolve_routes "$(port vib1 gids/0)" "$(port vib0 gids/0)" "$@" | uniq -c |
		xargs)" "$1 $(lid_of vib0)"
}

# queries [ADAPTER]: how many path queries have left it so far, from gsad or the kernel.
queries() {
	vib "${1-vib1}" path_queries
}

# costs QUERIES COUNT: so many resolutions for a service that nobody has asked for yet. It is a
# condition to wait for, since a stalled guest repeats queries.
costs() {
	local before

	before=$(queries)
	SERVICE=$((SERVICE + 1))
	(resolves "$2" "$SERVICE") && (($(queries) == before + $1))
}

# expect_uncached COUNT [PORT]
expect_uncached() {
	local before

	before=$(queries)
	resolves "$@"
	(($(queries) >= before + $1)) || fail "only $(($(queries) - before)) queries for $1 paths"
}

test_a_thousand_resolutions_cost_one_query() {
	start_cache '[metrics]' 'Enable = yes'
	wait_for costs 1 1000
	wait_for costs 1 10
	expect_match "$(busybox wget -qO- http://127.0.0.1:9790/metrics)" \
		'^gsad_path_cache_requests_total\{port="vib1/1"\} [0-9]+0$'

	stop "$OPENSM_PID"
	printf '%s 0x0009 0x0009\n\n%s 0x%04x 0x%04x\n\n' "$(guid_of vib0)" "$(guid_of vib1)" \
		"$(lid_of vib1)" "$(lid_of vib1)" >osm-vib0/guid2lid
	rm opensm-vib0.log
	manage vib0
	expect_eq "$(lid_of vib0)" 9
	wait_for prints '^9$' port_status vib1/1 .sm_lid
	resolves 10 "$SERVICE"

	kill -KILL "$GSAD_PID"
	wait "$GSAD_PID" || true
	expect_uncached 10 "$SERVICE"
}

test_one_table_serves_every_service() {
	start_cache 'Prefetch = yes'
	wait_for prints '^2$' port_status vib1/1 .path_cache.entries
	for _ in 1 2 3; do
		wait_for costs 0 5
	done
}

test_what_gsad_cannot_answer_goes_to_the_sa() {
	start_cache '[port vib0/1]' 'Cache = no'
	expect_failure 'not resolved' resolve_routes "$(port vib1 gids/0)" fe80::dead 1
	wait_for prints '^1$' port_status vib1/1 .path_cache.declined
	(($(queries) >= 2)) || fail "the kernel did not ask the SA itself"

	expect_eq "$(resolve_routes "$(port vib0 gids/0)" "$(port vib1 gids/0)" 3 | uniq)" \
		"$(lid_of vib1)"
	(($(queries vib0) >= 3)) || fail "a port without a cache has answered"
}

test_without_the_capability_it_says_so_and_stands_aside() {
	add_infiniband pairs=1
	manage vib0
	configure '[sa]' 'Cache = yes'
	export GSAD_SOCKET=$PWD/gsad.sock
	spawn gsad.log setpriv --bounding-set -net_admin gsad --socket "$GSAD_SOCKET" -c gsa.conf
	wait_for prints '^false .*CAP_NET_ADMIN' class_status vib1/1 path_cache
	expect_uncached 3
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
