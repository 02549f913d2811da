#!/bin/bash
# ibquery snapshot, and what stock tools say on its replay.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

needs infiniband-diags opensm

# The ports' own traffic is left out, since looking adds to it.
survey() {
	local tool

	for tool in ibnetdiscover iblinkinfo dump_fts 'dump_fts -M' 'smpquery portinfo 2 1' \
		'smpquery -D switchinfo 0,1' 'smpquery -D pkeys 0' 'smpquery -D sl2vl 0,1 3' \
		'ibqueryerrors --skip-sl' sminfo; do
		# shellcheck disable=SC2086
		on h0 $tool -t 20000 2>&1 || echo "$tool: status $?"
	done | sed '/generated on/d; s/activity count [0-9]*//'
}

test_stock_tools_say_on_a_replay_what_they_said_under_opensm() {
	start_gsad --topology fat-tree:2,4 --cold
	gsactl link rate h1:1 1xEDR
	gsactl link down leaf3:4
	gsactl counter set leaf3:4 SymbolErrorCounter 5000
	echo 'Default=0x7fff,ipoib: ALL=full; Lab=0x5: ALL=limited;' >partitions.conf
	manage h6 -t 20000 --lmc 1 --priority 9 -P partitions.conf
	survey >real.txt
	expect_match "$(on h0 ibquery -t 20000 snapshot fabric.gz)" '^nodes +14$'
	stop "$SPAWNED" || true
	stop "$GSAD_PID"

	gzip -t fabric.gz
	start_gsad --topology fabric.gz
	diff real.txt <(survey)
	expect_match "$(<real.txt)" 'SymbolErrorCounter == 5000'
	expect_match "$(<real.txt)" 'priority 9 state 3'
	expect_match "$(on h3 saquery -t 20000 NR)" 'NodeDescription\.*h7$'
}

findings() {
	failing "$@" --json | jq -c '.findings[] | [.check, .severity, .nodes]'
}

test_check_says_the_same_live_from_the_file_and_on_the_replay() {
	start_gsad --topology fat-tree:2,8
	gsactl link rate h1:1 1xEDR
	gsactl link down leaf3:6
	gsactl counter set leaf3:6 SymbolErrorCounter 5000
	gsactl node mute h20
	findings on h0 ibquery -t 1500 --retries 0 check >live.txt
	on h0 ibquery -t 1500 --retries 0 snapshot fabric
	expect_eq "$(jq -r '.[0]' live.txt | sort | xargs)" 'rate silent state'
	diff live.txt <(findings ibquery check --from fabric)
	diff live.txt <(findings gsad --topology fabric -- ibquery -t 1500 --retries 0 check)
}

test_a_real_manager_takes_over_from_replayed_ones() {
	gsad --topology fat-tree:2,4 -- ibquery -t 20000 snapshot - |
		sed '/^manager/{p;s/node=[0-9]*/node=9/;s/$/ priority=15/}' >fabric
	start_gsad --topology fabric
	expect_match "$(on h0 sminfo -t 20000 4)" 'priority 15 state 3'
	manage h6 -t 20000
	expect_match "$(on h0 sminfo -t 20000)" 'sm guid 0x2c90300000071,'
}

test_a_cold_replay_waits_for_a_manager() {
	gsad --topology fat-tree:2,4 -- ibquery -t 20000 snapshot fabric
	expect_match "$(gsad --topology fabric --cold -- ibstat)" 'State: Initializing'
}

test_a_silent_node_and_firmware_are_replayed() {
	start_gsad --topology fat-tree:2,4
	gsactl node mute h3
	on h0 ibquery -t 1500 --retries 0 snapshot - 2>warnings.txt |
		sed '/^node .*"leaf0"/s/$/ firmware_major=27 firmware_minor=2010 firmware_sub_minor=6/' >fabric
	expect_match "$(<warnings.txt)" 'behind port 2 of "leaf1"'
	diff warnings.txt <(gsad --topology fabric -- ibquery -t 1500 --retries 0 discover 2>&1 >/dev/null)
	expect_match "$(gsad --topology fabric -- vendstat -t 20000 -N 9)" '^fw_version: +27.2010.06$'
}

test_no_key_is_kept() {
	start_gsad --topology fat-tree:1,2
	on h0 ibportstate -D 0 1 mkey 0x1badc0de1badc0de
	expect_match "$(on h0 smpquery -K -y 0x1badc0de1badc0de -D portinfo 0 1)" 1badc0de
	expect_no_match "$(on h0 ibquery -t 20000 -y 0x1badc0de1badc0de snapshot -)" 1badc0de
}

test_a_failure_leaves_the_old_file() {
	ibquery snapshot --from fat-tree:1,2 fabric
	cp fabric before
	expect_failure 'cannot write fabric: File too large' \
		bash -c "trap '' XFSZ; ulimit -f 1; ibquery snapshot --from fat-tree:2,8 fabric"
	start_gsad --topology fat-tree:1,2
	gsactl link down h0:1
	expect_failure 'is Down' on h0 ibquery snapshot fabric
	expect_failure 'no/such.*No such file' on h1 ibquery snapshot no/such
	cmp fabric before
	expect_eq "$(find . -name '*fabric*')" ./fabric
}

test_the_example_in_the_manual_loads() {
	sed -n '/^gsad-snapshot/,/^end/p' "$TOP/docs/snapshots.md" >example
	expect_match "$(gsad --topology example -- perfquery -t 20000 2 1)" 'SymbolErrorCounter:\.*65535'
}

run_tests "$@"
