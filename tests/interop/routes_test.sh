#!/bin/bash
# The checks of routes, trace and routes: on OpenSM's routing, and beside ibtracert and ibutils.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/support/ibquery.sh
. "$(dirname "$0")/../support/ibquery.sh"
# shellcheck source=tests/support/ibutils.sh
. "$(dirname "$0")/../support/ibutils.sh"
needs infiniband-diags opensm ibutils

# Directed routes from h0 of fat-tree:2,4.
LEAF0=0,1 SPINE0=0,1,3 SPINE1=0,1,4 LEAF1=0,1,3,2 LEAF3=0,1,3,4
NO_ROUTE=255

# query STATUS ARGUMENT...: what ibquery prints on h0, where it must exit so.
query() {
	local status=0

	FAILURES='' on h0 ibquery -t 20000 "${@:2}" || status=$?
	expect_eq "exit $status" "exit $1"
}

# findings STATUS ARGUMENT...: a line for each. The whole report is left in report.json.
findings() {
	query "$1" check --json "${@:2}" >report.json
	jq -r '.findings[] | "\(.severity) \(.check): \(.text)"' report.json
}

node_field() {
	gsactl nodes --json | jq -r --arg node "$1" ".[] | select(.node == \$node).$2"
}

# managed SHAPE ENGINE [OPTION...]: a subnet that OpenSM has routed with that engine.
managed() {
	start_gsad --topology "$1" --cold
	node_field x0y0z0 guid >roots
	printf '%s\n' 'torus 5 5 1' "xp_link $(<roots) $(node_field x1y0z0 guid)" \
		"yp_link $(<roots) $(node_field x0y1z0 guid)" >torus.conf
	manage h0 -R "$2,no_fallback" "${@:3}"
	# Its orderly exit takes seconds.
	# shellcheck disable=SC2064 # the process ID of now
	trap "kill -KILL $SPAWNED; end_jobs" EXIT
}

# expect_sound SHAPE ENGINE [OPTION...]
expect_sound() (
	trap end_jobs EXIT
	TEST_PID=$BASHPID
	mkdir "$1-$2" && cd "$1-$2"
	managed "$@"
	expect_eq "$1 $2: $(findings 0)" "$1 $2: "
	expect_eq "$(jq -c '[.not_run[] | select(.check | test("route|credit"))]' report.json)" '[]'
)

test_the_built_in_sm_routes_every_shape_soundly() {
	local shape

	for shape in fat-tree:1,8 fat-tree:2,6 fat-tree:3,6 fat-tree:4,4 torus:5,4,3 torus:2,2,2 \
		tofu:2,1,1; do
		expect_eq "$shape $(gsad --topology "$shape" -- ibquery -t 20000 check --json | jq -c .findings)" "$shape []"
	done
}

test_engines_for_trees() {
	local engine

	for engine in minhop updn dnup ftree dfsssp; do
		expect_sound fat-tree:3,6 $engine
	done
	expect_sound fat-tree:2,8 minhop --lmc 2
}

test_engines_for_tori() {
	expect_sound torus:3,3,2 dor
	expect_sound torus:5,5,1 updn --root_guid_file roots
	expect_sound torus:5,5,1 lash --qos
	expect_sound torus:5,5,1 torus-2QoS --qos --torus_config torus.conf
}

# On the files that ibdiagnet makes. It knows no SLs.
run_ibdmchk() {
	run_ibdiagnet -r
	ibdmchk -s ibdiagnet.lst -f ibdiagnet.fdbs -m ibdiagnet.mcfdbs 2>&1 || true
}

# ibdmchk_on_dumps OPTION...: on those that OpenSM makes with -D 0x43, which is quicker.
ibdmchk_on_dumps() {
	ibdmchk -s osm-h0/opensm-subnet.lst -f osm-h0/opensm.fdbs -m osm-h0/opensm.mcfdbs "$@" 2>&1 || true
}

# "SOURCE-GUID DLID SL" for each route, as the SA tells saquery.
path_sls() {
	local guid dlid sl

	gsactl nodes --json | jq -r '.[] | "lid \(.lid) \(.guid)"' >guids
	on h0 saquery -t 20000 -p | awk -F'[ .]+' '/^lid/ { guid[$2] = $3 } /\tdlid/ { dlid = $2 }
		/\tslid/ { slid = $2 } /\tsl\./ { print guid[slid], dlid, $2 }' guids - |
		while read -r guid dlid sl; do echo "$guid $dlid $((sl))"; done
}

test_minhop_on_a_torus_has_a_credit_loop() {
	managed torus:5,5,1 minhop -D 0x43
	expect_match "$(findings 6)" '^error credit-loop: a credit loop on VL 0 '
	expect_eq "$(jq '.findings | length' report.json)" 1
	expect_match "$(ibdmchk_on_dumps)" 'Found credit loop'

	query 0 snapshot torus.snap
	expect_eq "$(findings 6 --from torus.snap)" "$(findings 6)"
	# The SA was asked about a route for each link of one loop, and no more.
	expect_eq "$(grep -c '^path ' torus.snap)" "$(jq '.findings[0].nodes | length' report.json)"
	grep -v '^path ' torus.snap >no-sls.snap
	expect_match "$(findings 0 --from no-sls.snap)" '^warning credit-loop: .* unless SLs break it'
}

test_dfsssp_on_a_torus_has_none() {
	managed torus:5,5,1 dfsssp --qos -D 0x43
	expect_eq "$(findings 0)" ''
	query 0 snapshot torus.snap
	expect_eq "$(findings 0 --from torus.snap)" ''
	expect_eq "$(gsad --topology torus.snap -- ibquery -t 20000 check --json | jq -c .findings)" '[]'
	path_sls >path.sls
	expect_match "$(ibdmchk_on_dumps -c path.sls)" 'no credit loops found'

	# It is the SLs that break the loops.
	expect_match "$(ibdmchk_on_dumps)" 'Found credit loop'
	sed -E '/^path /s/ sl=[0-9]+//' torus.snap >one-sl.snap
	expect_match "$(findings 6 --from one-sl.snap)" '^error credit-loop: '
}

test_failing_routes_agree_with_ibdmchk() {
	start_gsad --topology fat-tree:2,4
	expect_match "$(run_ibdmchk)" 'no credit loops found'
	on h0 set_route $LEAF1 6 $NO_ROUTE
	on h0 set_route $LEAF3 6 $NO_ROUTE
	expect_eq "$(findings 6)" \
		'error route: there is no route to h5 at leaf1 and leaf3 (4 of 56 routes fail)'
	expect_eq "$(jq -c '.findings[0].nodes' report.json)" '["leaf1","leaf3","h5"]'
	expect_match "$(run_ibdmchk)" 'Found 4 missing paths out of:56'
	expect_eq "$(query 0 routes --json | jq .failing)" 4
	expect_eq "$(findings 0 --hosts 'h[0-1,4-5]')" ''
	expect_match "$(findings 6 --hosts h2,h5)" 'no route to h5 at leaf1 '
	expect_match "$(query 6 trace h2 h5)" '^The route from h2:1 to h5:1 \(LID 6\) has no route at leaf1$'
}

test_a_forwarding_loop() {
	start_gsad --topology fat-tree:2,4
	on h0 set_route $LEAF3 8 3
	on h0 set_route $SPINE0 8 4
	# Queries to h7's LID never arrive, and take all their timeouts.
	expect_match "$(findings 6 -t 1000)" '^error route: routes to h7 run in a forwarding loop: .*spine0:4'
	expect_eq "$(jq '.findings | length' report.json)" 1
	expect_eq "$(query 6 -t 1000 trace --json h0 h7 | jq -r '.forward_outcome + " " + .reverse_outcome')" \
		'loop arrives'
}

test_uneven_load() {
	local lid

	start_gsad --topology fat-tree:2,4
	for lid in {3..8}; do
		on h0 set_route $LEAF0 "$lid" 4
	done
	expect_match "$(findings 0)" '^warning route: uneven load on the uplinks of leaf0: leaf0:4 carries 12 '
	expect_match "$(query 0 routes)" '^1 +up +8 +1 +0 +6 +12 +leaf0:4$'
}

test_multicast_agrees_with_ibdmchk() {
	local host mlid switch

	managed fat-tree:2,4 minhop
	for host in h0 h2 h6; do
		mlid=$(on $host ibquery -t 20000 mcast join ff12::9 --json | jq -r .mlid)
	done
	wait_for on h0 ibtracert -m "$mlid" "$(node_field h2 lid)" "$(node_field h6 lid)"
	wait_for on h0 ibtracert -m "$mlid" "$(node_field h6 lid)" "$(node_field h0 lid)"
	expect_eq "$(findings 0)" ''

	# Only the SA knows that h6 is a member, and it tells in one way with the key and another without.
	on h0 set_route $LEAF3 "$mlid" 0
	expect_match "$(findings 6)" "^error route: the multicast tree of MLID $mlid misses h6:1; it stops at leaf3:1$"
	expect_eq "$(findings 6 --smkey 1)" "$(findings 6)"
	query 0 snapshot group.snap
	expect_eq "$(findings 6 --from group.snap)" "$(findings 6)"

	for switch in $LEAF0 $LEAF1 $LEAF3; do
		on h0 set_route "$switch" "$mlid" 0x1a
	done
	on h0 set_route $SPINE0 "$mlid" 0x16
	on h0 set_route $SPINE1 "$mlid" 0x16
	expect_match "$(findings 6)" "^error route: the multicast tree of MLID $mlid has a loop"
	expect_match "$(run_ibdmchk)" 'Found a loop on MLID'
}

# hops_of_ibtracert FROM TO
hops_of_ibtracert() {
	on h0 ibtracert "$(node_field "$1" lid)" "$(node_field "$2" lid)" |
		sed -En 's/^\[([0-9]+)\] -> .*\[([0-9]+)\] lid .*"(.*)"$/\1 \3:\2/p'
}

test_trace_agrees_with_ibtracert() {
	local hops='.[] | "\(.from_port) \(.to):\(.to_port)"' trace

	start_gsad --topology fat-tree:3,4
	gsactl link rate h13:1 1xEDR
	gsactl counter set leaf1:1 SymbolErrorCounter 77
	trace=$(query 0 trace h2 h13 --json)
	expect_eq "$(jq -r ".forward | $hops" <<<"$trace")" "$(hops_of_ibtracert h2 h13)"
	expect_eq "$(jq -r ".reverse | $hops" <<<"$trace")" "$(hops_of_ibtracert h13 h2)"
	expect_match "$(query 0 trace h2 h13)" '^h2:1 +leaf1:1 +4xHDR +none +symbol_errors 77$'
	expect_match "$(query 0 trace h2 h13)" '^h13:1 +leaf6:2 +1xEDR, not 4xHDR +link_downed 1 +link_downed 1$'
	expect_eq "$(query 0 trace core0 h13 --json | jq -r ".forward | $hops")" "$(hops_of_ibtracert core0 h13)"

	query 0 snapshot now.snap
	expect_eq "$(ibquery trace --from now.snap h2 h13 --json)" "$trace"
	expect_exit 1 'has no forwarding tables' trace --from fat-tree:2,4 h0 h1
	expect_exit 2 'the same port' trace --from now.snap h0 h0
}

test_a_job_is_led_to_its_cable() {
	local cable

	start_gsad --topology fat-tree:2,4
	cable=$(query 0 trace h0 h2 --json | jq -r '.forward[1] | "\(.from):\(.from_port)"')
	gsactl link rate "$cable" 1xSDR
	gsactl link rate h7:1 1xSDR
	expect_eq "$(findings 6 | wc -l)" 2
	expect_match "$(findings 6 --hosts 'h[0,2]')" "^error rate: .*$cable"
	expect_eq "$(jq '.findings | length' report.json)" 1
	expect_eq "$(findings 0 --hosts 'h[0-1]')" ''

	attach h0
	expect_exit 5 'no adapter of h\[8-9\]:' -t 20000 check --hosts 'h[0-9]'
	expect_exit 2 'cannot read the host list' check --hosts 'h[0-'
}

test_an_outage_is_foretold() {
	local answer

	start_gsad --topology fat-tree:2,4
	answer=$(query 0 routes --without spine0)
	expect_match "$answer" '^  24 routes fail until'
	expect_match "$answer" '^  8 hosts lose bandwidth: h\[0-7\]$'
	expect_match "$answer" '^  1 of 2 links, and 200 of 400 Gb/s, are left to: leaf\[0-3\]$'

	gsactl link down leaf2:3
	query 0 snapshot now.snap
	answer=$(query 0 routes --without leaf2:4 --json)
	expect_eq "$(ibquery routes --without leaf2:4 --json --from now.snap)" "$answer"
	expect_eq "$(jq -c '[.interrupted, .lose_path, .lose_bandwidth]' <<<"$answer")" '[24,["h4","h5"],[]]'
	expect_exit 5 'leaf2:3 has no link' routes --without leaf2:3 --from now.snap
	expect_match "$(ibquery routes --without leaf1 --from fat-tree:2,4)" 'lose all paths: h\[2-3\]$'
}

test_adaptive_routing_is_mentioned() {
	local switch

	cp "$TOP/../shared/formats/db_csv/made.db_csv" . 2>/dev/null || skip "no ../shared/formats"
	switch=$(ibquery discover --from made.db_csv --json | jq -r '.nodes[] | select(.type == "switch").guid')
	printf '%s\n' "dump_ucast_routes: Switch $switch" 'LID    : Port : Hops : Optimal' \
		'0x0001 : 000  : 00   : yes' >made.fdbs
	expect_no_match "$(ibquery routes --from made.db_csv)" Adaptive
	printf '%s\n' START_AR_INFO NodeGUID,e "$switch,1" END_AR_INFO >>made.db_csv
	expect_match "$(ibquery routes --from made.db_csv)" '^Adaptive routing is on'
	expect_match "$(failing ibquery check --from made.db_csv)" 'route \(adaptive routes\): adaptive routing is on'
}

run_tests "$@"
