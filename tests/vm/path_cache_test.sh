#!/bin/bash
# The kernel on gsad1 resolves routes to gsad0, where the manager runs.
# shellcheck source=tests/vm/harness.sh
. "$(dirname "$0")/harness.sh"
# shellcheck source=tests/support/hardware.sh
. "$TOP/tests/support/hardware.sh"

needs ibacm

SERVICE=7000

# Health would send packets of its own.
QUIET=('[health]' 'Interval = 1h')

# start_cache [LINE...]: with more lines for [sa].
start_cache() {
	configure "${QUIET[@]}" '[sa]' 'Cache = yes' 'CacheReports = yes' "$@"
	start_gsad -c gsa.conf
	wait_for prints '^true' class_status gsad1/1 sa_reports
}

# resolves COUNT [PORT]: each of them to gsad0's LID.
resolves() {
	expect_eq "$(resolve_routes "$(port gsad1 gids/0)" "$(port gsad0 gids/0)" "$@" | uniq -c |
		xargs)" "$1 $(lid_of gsad0)"
}

# queries [ADAPTER]: how many packets have left it so far, from gsad or the kernel.
queries() {
	port "${1-gsad1}" counters/port_xmit_packets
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
	add_infiniband
	start_cache '[metrics]' 'Enable = yes'
	wait_for costs 1 1000
	wait_for costs 1 10
	expect_match "$(busybox wget -qO- http://127.0.0.1:9790/metrics)" \
		'^gsad_path_cache_requests_total\{port="gsad1/1"\} [0-9]+0$'

	mkdir osm-gsad0
	printf '%s 0x0063 0x0063\n\n' "$(guid_of gsad0)" >osm-gsad0/guid2lid
	manage gsad0 --sweep 0
	expect_eq "$(lid_of gsad0)" 99
	wait_for prints '^99$' port_status gsad1/1 .sm_lid
	resolves 10 "$SERVICE"

	kill -KILL "$GSAD_PID"
	wait "$GSAD_PID" || true
	expect_uncached 10 "$SERVICE"
}

test_one_table_serves_every_service() {
	add_infiniband
	start_cache 'Prefetch = yes'
	wait_for prints '^14$' port_status gsad1/1 .path_cache.entries
	for _ in 1 2 3; do
		wait_for costs 0 5
	done
}

test_what_gsad_cannot_answer_goes_to_the_sa() {
	local before

	add_infiniband
	subnet kernel add h2
	start_cache '[port gsad2/1]' 'Cache = no'
	spawn trace.log gsactl --socket "$SUBNET_SOCKET" trace --node h1 --class sa
	wait_for has_text trace.log capturing
	expect_failure 'not resolved' resolve_routes "$(port gsad1 gids/0)" fe80::dead 1
	wait_for prints '^1$' port_status gsad1/1 .path_cache.declined
	stop "$SPAWNED"
	(($(grep -c ' Get PathRecord' trace.log) >= 2)) || fail "the kernel did not ask the SA itself"

	before=$(queries gsad2)
	expect_eq "$(resolve_routes "$(port gsad2 gids/0)" "$(port gsad1 gids/0)" 3 | uniq)" \
		"$(lid_of gsad1)"
	(($(queries gsad2) >= before + 3)) || fail "a port without a cache has answered"
}

test_opensms_report_drops_the_paths_to_a_port_that_has_gone() {
	local own far=fe80::2:c903:0:81

	add_infiniband --cold
	manage gsad0 --sweep 0
	start_cache
	wait_for prints SubscriberGID saquery -C gsad1 -t 20000 --smkey 1 IIR "$(port gsad1 gids/0)"
	own=$(port gsad1 gids/0)
	resolves 1
	resolve_routes "$own" $far 1
	wait_for prints '^2$' port_status gsad1/1 .path_cache.entries

	subnet link down h7:1
	wait_for prints '^1$' port_status gsad1/1 .path_cache.entries
	expect_failure 'not resolved' resolve_routes "$own" $far 1
	resolves 1
	expect_eq "$(port_status gsad1/1 .path_cache.hits)" 1
}

test_without_the_capability_it_says_so_and_stands_aside() {
	add_infiniband
	configure "${QUIET[@]}" '[sa]' 'Cache = yes'
	export GSAD_SOCKET=$PWD/gsad.sock
	spawn gsad.log setpriv --bounding-set -net_admin gsad --socket "$GSAD_SOCKET" -c gsa.conf
	wait_for prints '^false .*CAP_NET_ADMIN' class_status gsad1/1 path_cache
	expect_uncached 3
}

test_ibacm_is_noticed() {
	add_infiniband
	start_cache
	expect_eq "$(class_status gsad1/1 path_cache)" "true "
	echo 'log_file stderr' >ibacm.cfg
	touch addresses.cfg
	spawn ibacm.log ibacm -P -O ibacm.cfg -A addresses.cfg
	wait_for prints '^true .*ibacm' class_status gsad1/1 path_cache
	stop "$GSAD_PID"
	start_gsad -c gsa.conf
	grep -q 'probably ibacm' gsad.log
}

run_in_guest "$@"
