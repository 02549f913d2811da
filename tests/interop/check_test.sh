#!/bin/bash
# ibquery check and diff, on live soft subnets and on files. In fat-tree:2,4, hN hangs on port
# N % 2 + 1 of leaf N / 2, and port 3 + S of leafL leads to port L + 1 of spineS.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/support/ibquery.sh
. "$(dirname "$0")/../support/ibquery.sh"

needs infiniband-diags opensm

small_tree() {
	start_gsad --topology fat-tree:2,4 "$@"
	attach h0
}

# verdict [OPTION...]: a line for each finding, "SEVERITY CHECK NODES". Keeps report.json, and
# holds the exit status and `healthy` to the findings.
verdict() {
	local status=0

	FAILURES='' ibquery -t "${TIMEOUT:-20000}" --json check "$@" >report.json || status=$?
	expect_eq "$status $(jq .healthy report.json)" \
		"$(jq -r 'if any(.findings[]; .severity == "error") then "6 false" else "0 true" end' report.json)"
	jq -r '.findings[] | "\(.severity) \(.check) \(.nodes | sort | join(","))"' report.json
}

# expect_verdict LINES [OPTION...]
expect_verdict() {
	local found

	found=$(verdict "${@:2}")
	[[ $found == "$1" ]] || fail "expected: $1" "     got: $found" "$(jq -r '.findings[].text' report.json)"
}

expect_text() {
	expect_match "$(jq -r '.findings[0].text' report.json)" "$1"
}

# Only a node that is meant to be silent may run into this timeout.
impatiently() {
	TIMEOUT=400 "$@"
}

test_a_leaf_without_uplinks_is_one_finding() {
	small_tree
	ask snapshot good.snap
	gsactl link down leaf3:3
	gsactl link down leaf3:4
	expect_verdict 'error state h6,h7,leaf3,spine0,spine1' --baseline good.snap
	expect_match "$(failing ask check --baseline good.snap)" '^ +2 hosts: h6,h7$'
	expect_verdict 'error state spine0,spine1'
	expect_text '^spine0:4 and spine1:4: went down'
	expect_eq "$(ask diff good.snap)" $'removed  switch leaf3, at spine0:4 and 1 more\n         2 hosts: h6,h7'
}

test_a_dead_spine_is_one_error() {
	local port

	small_tree
	gsactl node mute spine1
	impatiently expect_verdict 'error silent leaf0,leaf1,leaf2,leaf3'
	for port in spine1:{1..4}; do
		gsactl link down "$port"
	done
	expect_verdict 'error state leaf0,leaf1,leaf2,leaf3'
}

test_a_disabled_port_is_a_finding() {
	small_tree
	ibportstate -t 20000 -D 0,1 3 disable >/dev/null
	expect_verdict 'error state leaf0,spine0'
	expect_text '^leaf0:3 has been disabled'
}

test_a_cable_that_failed_is_the_worst_finding() {
	small_tree
	ask snapshot good.snap
	gsactl link rate h1:1 1xSDR
	gsactl counter add leaf1:3 SymbolErrorCounter 5000
	gsactl link down leaf1:3
	expect_verdict $'error state leaf1,spine0\nerror rate h1,leaf0'
	expect_text '^leaf1:3 has SymbolErrorCounter 5000, and is down.*spine0:2'
	gsactl link down leaf0:4
	expect_verdict $'error state leaf1,spine0\nerror state leaf0,spine1\nerror rate h1,leaf0' \
		--baseline good.snap
}

test_reboots_are_no_fault() {
	local host

	small_tree
	ask snapshot good.snap
	for host in h{1..7}; do
		gsactl node reboot "$host"
	done
	expect_verdict ''
	expect_verdict '' --baseline good.snap
	expect_eq "$(ask --json discover --counters | jq -c '[.links[].failure] | unique')" '[null]'
	expect_eq "$(ask diff good.snap)" 'No changes'
}

test_errors_name_their_count_and_their_end() {
	small_tree
	gsactl counter set leaf2:2 LinkDownedCounter 1
	gsactl counter set leaf2:2 PortRcvErrors 60000
	expect_verdict 'error errors h5,leaf2'
	expect_text '^h5:1 - leaf2:2: leaf2:2 has PortRcvErrors 60000$'
	expect_eq "$(ask --json discover --counters | jq -c '[.links[].failure | values]')" '["rcv_errors"]'
}

test_errors_are_rates_against_a_baseline() {
	small_tree
	gsactl counter set h3:1 SymbolErrorCounter 5000
	ask snapshot old.snap
	expect_verdict '' --baseline old.snap
	gsactl counter add h3:1 SymbolErrorCounter 50
	expect_verdict 'error errors h3,leaf1' --baseline old.snap
	expect_text 'SymbolErrorCounter up by 50 in '
}

test_two_ports_with_one_lid_are_a_finding() {
	# The built-in SM would mend it at once. OpenSM does at its next sweep.
	start_gsad --topology fat-tree:2,4
	manage h0 --sweep 0
	attach h0
	ibportstate -t 20000 -D 0,1,2 1 lid 8 >/dev/null
	expect_verdict 'error duplicate h1,h7'
	expect_text '^duplicate LID 8: '
}

test_settings_that_differ_along_a_link_are_found() {
	small_tree
	ibportstate -t 20000 -D 0,1,2 1 mtu 3 >/dev/null
	ibportstate -t 20000 -D 0,1 4 vls 1 >/dev/null
	expect_verdict $'error mtu h1,leaf0\nerror vl leaf0,spine1'
}

test_mixed_firmware_is_a_warning() {
	gsad --topology fat-tree:2,4 -- ibquery -t 20000 snapshot plain.snap >/dev/null
	sed -E 's/ firmware_\w+=\w+//g; /^node /s/$/ firmware_major=20 firmware_minor=31 firmware_sub_minor=1014/
		/^node .*description="h2"/s/minor=31/minor=28/' plain.snap >mixed.snap
	start_gsad --topology mixed.snap
	attach h0
	expect_verdict 'warning firmware h2'
	expect_text '20.28.1014, but most of that model have 20.31.1014'
}

test_congestion_is_traced_to_its_start() {
	local port

	small_tree
	gsactl counter set leaf3:2 PortXmitDiscards 20000
	expect_verdict 'warning errors h7,leaf3'
	for port in h0:1 leaf0:3 spine0:4 leaf3:2; do
		gsactl counter ramp "$port" PortXmitWait 100000000
	done
	expect_verdict 'warning errors h7,leaf3' --wait 300ms
	expect_text 'congestion starts at leaf3:2, with PortXmitWait rising.*Discards.*holds up 3 more'
}

test_silent_nodes_are_found() {
	small_tree
	ask snapshot good.snap
	gsactl node mute h5
	gsactl node mute leaf3
	impatiently expect_verdict $'error silent h6,h7,leaf3,spine0,spine1\nerror silent h5,leaf2' \
		--baseline good.snap
	impatiently expect_verdict $'error silent leaf2\nerror silent spine0,spine1'
}

test_a_subnet_without_a_manager_is_one_finding() {
	small_tree --cold
	expect_verdict 'error manager '
	expect_match "$(jq -r '.not_run[].check' report.json)" '^errors$'
}

test_a_local_port_that_is_down_is_one_finding() {
	small_tree
	gsactl link down h0:1
	expect_verdict 'error state h0'
}

test_a_sound_fabric_gives_no_finding() {
	local shape

	for shape in fat-tree:1,8 fat-tree:2,8 fat-tree:3,4 fat-tree:4,4 torus:2,1,1 torus:4,3,3 tofu:2,2,1; do
		expect_match "$(gsad --topology $shape -- ibquery -t 20000 check --wait 1ms)" '^No findings in '
		expect_verdict '' --from $shape
	done
}

# expect_sound_under SHAPE ENGINE
expect_sound_under() (
	mkdir "$1-$2"
	cd "$1-$2" || exit
	TEST_PID=$BASHPID
	trap end_jobs EXIT
	start_gsad --topology "$1" --cold
	manage h1 -R "$2"
	attach h0
	expect_verdict ''
)

test_opensm_on_a_sound_fabric_gives_no_finding() {
	expect_sound_under fat-tree:2,8 minhop
	expect_sound_under fat-tree:3,4 ftree
	expect_sound_under fat-tree:3,4 updn
	expect_sound_under torus:4,3,1 dfsssp
	expect_sound_under tofu:2,1,1 dfsssp
}

has_standby() {
	sminfo -D 0,1,3,4,2 | grep -q STANDBY
}

test_a_standby_that_is_gone_is_a_warning() {
	local standby

	start_gsad --topology fat-tree:2,4 --cold
	manage h1 -p 9
	start_opensm h7 -p 1
	standby=$SPAWNED
	attach h0
	wait_for has_standby
	ask snapshot good.snap
	expect_verdict '' --baseline good.snap
	stop "$standby"
	expect_verdict 'warning manager h7' --baseline good.snap
	expect_eq "$(ask diff good.snap)" 'removed  manager standby at h7'
}

test_a_host_outside_every_partition_is_cut_off() {
	start_gsad --topology fat-tree:2,4 --cold
	cat >partitions.conf <<-EOT
		Default=0x7fff : ALL=limited, SELF=full;
		Compute=0x0001, defmember=full : $(printf '0x0002c903000000%d1, ' 1 2 3 4 5 7)0x0002c90300000081;
	EOT
	manage h0
	attach h0
	expect_verdict 'error pkey h5'
}

test_accepted_findings_stay_quiet_until_they_spread() {
	small_tree
	gsactl link rate h1:1 4xEDR
	gsactl link down h7:1
	ask check --accept known
	expect_eq "$(ask check --quiet --accepted known)" ''
	expect_verdict '' --accepted known
	expect_eq "$(jq .accepted report.json)" 2
	gsactl link down h5:1
	expect_verdict 'warning state leaf2,leaf3' --accepted known

	printf '\xef\xbb\xbf# all of them\r\n\r\n  state  # hosts come and go\r\nwarning rate\r\n' >known
	expect_verdict 'error rate h1,leaf0' --accepted known
	echo rates >>known
	expect_exit 1 'known:5: expected .*KEY' check --accepted known
	expect_exit 1 'missing: No such file' check --accepted missing
}

test_mistakes_get_a_message() {
	printf 'Switch 4 "s"\n[1] "h"[1]\n\nCa 1 "h"\n[1] "s"[1]\n' >no-guids.topo
	expect_verdict '' --from no-guids.topo --baseline no-guids.topo
	expect_eq "$(ask diff no-guids.topo no-guids.topo)" 'No changes'
	expect_exit 2 'another fabric' check --from fat-tree:2,4 --baseline no-guids.topo
	expect_exit 2 'needs a live fabric' check --from fat-tree:2,4 --wait 1s
	expect_exit 1 'missing' check --from fat-tree:2,4 --baseline missing
	expect_exit 2 'only one' diff a b --from c
	expect_failure 'No space left' ibquery check --from fat-tree:2,4 --html /dev/full
}

test_ten_faults_fit_on_a_screen() {
	local fault

	start_gsad --topology fat-tree:3,12
	attach h0
	ask snapshot good.snap
	for fault in 'link rate h40:1 1xHDR' 'link rate leaf9:8 4xEDR' 'link down h99:1' 'link down spine30:9' \
		'counter add h200:1 PortRcvErrors 700' 'counter add core3:2 SymbolErrorCounter 900' \
		'link down leaf20:7' 'link rate spine50:12 2xHDR' 'link down h300:1' 'link down leaf60:'{7..12}; do
		# shellcheck disable=SC2086
		gsactl $fault
	done
	failing ask check --baseline good.snap >report.txt
	expect_match "$(tail -n 1 report.txt)" '^10 errors in '
	expect_match "$(head -n 1 report.txt)" 'leaf60 is gone'
	(($(fold -w 120 report.txt | wc -l) <= 24)) || fail "$(<report.txt)"
	expect_match "$(failing ask check)" '^[0-9]+ errors and 1 warning in '
}

test_text_from_the_fabric_stays_text() {
	gsad --topology fat-tree:2,4 -- ibquery -t 20000 discover |
		sed 's|"h5"|"<script>\&\\x1b[2J"|' >odd.topo
	start_gsad --topology odd.topo
	attach h0
	gsactl link rate leaf2:2 1xSDR
	expect_match "$(failing ask check --html page.html)" '<script>&\\x1b\[2J:1 - leaf2:2'
	expect_no_match "$(<page.html)" $'<script|\e|src=|https?:'
	expect_match "$(<page.html)" '<tr id=f1 class=error>.*&#60;script&#62;&#38;'
	expect_match "$(<page.html)" '<a id=m1 href="#f1" class=error>.*<path d='
	expect_eq "$(grep -o '<title>[^<]*</title></[rc]' page.html | sort -u | wc -l)" 14
}

# expect_dump NAME LINES: its findings, as "SEVERITY CHECK NUMBER-OF-NODES".
expect_dump() {
	real_topology "$1"
	verdict --from "$1.topo" >/dev/null
	expect_eq "$(jq -r '.findings[] | "\(.severity) \(.check) \(.nodes | length)"' report.json)" "$2"
}

test_real_fabrics_give_no_noise() {
	expect_dump ufm-lab-small ''
	expect_dump loginoff 'warning topology 1'
	expect_text 'ib1.* has 7 uplinks where similar switches have 8'
	expect_dump psmn-x5 $'warning description 2\nwarning description 89'
	expect_dump selene-compute 'warning topology 28'
	expect_dump topograph-example $'warning topology 12\nwarning topology 4\nwarning description 72'
}

run_tests "$@"
