#!/bin/bash
# ibquery discover: its file, its JSON and its picture.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/support/ibquery.sh
. "$(dirname "$0")/../support/ibquery.sh"

needs infiniband-diags ibsim-utils graphviz

# The lines of a topology file in an order of their own, without its comments.
facts() {
	grep -v -e '^#' -e '^$' | sort
}

# discover_from SOURCE [OPTION...]
discover_from() {
	gsad --topology "$1" -- ibquery -t 20000 discover "${@:2}"
}

expect_faithful_copy() {
	discover_from "$1" >first.topo
	diff <(facts <first.topo) <(gsad --topology "$1" -- ibnetdiscover -t 20000 | facts)
	discover_from first.topo --window 200 >second.topo
	diff first.topo second.topo
}

write_odd_fabric() {
	cat >odd.topo <<-'EOT'
		devid=0xc738
		Switch 12 "s" # "edge" base port 0 lid 40 lmc 0
		[1] "a"[1] # "a" lid 0 4xFDR10
		[2] "a"[2] # "a" lid 0 1xDDR
		[3] "r"[1] # "r" lid 0 12xQDR
		[5] "s"[6] # "s" lid 0 2xHDR
		[6] "s"[5] # "s" lid 0 2xHDR

		devid=0x1003
		Ca 3 "a" # "two of three ports"
		[1] "s"[1] # lid 4 lmc 2 "s" lid 40 4xFDR10
		[2] "s"[2] # lid 8 lmc 0 "s" lid 40 1xDDR

		Rt 2 "r" # "router"
		[1] "s"[3] # lid 9 lmc 0 "s" lid 40 12xQDR
	EOT
}

test_the_file_says_what_ibnetdiscover_does_and_loads_in_gsad() {
	write_odd_fabric
	expect_faithful_copy odd.topo
	expect_match "$(<first.topo)" '4xFDR10$'
	expect_faithful_copy fat-tree:3,6,4xNDR
	expect_faithful_copy torus:3,4,2
	expect_eq "$(GSAD_NODE=leaf1 discover_from fat-tree:2,4 --json | jq '.links | length')" 16
}

test_a_copy_has_the_slow_links_and_duplicate_lids_of_its_fabric() {
	start_gsad --topology fat-tree:2,4 --cold
	gsactl link rate h1:1 4xEDR
	on h0 ibportstate -D 0 1 lid 5
	on h0 ibportstate -D 0,1 0 lid 5
	on h0 ibquery -t 20000 discover >fabric.topo
	discover_from fabric.topo --format json >copy.json 2>gsad.log
	expect_eq "$(jq -c '.links[] | select(.slow) | [.from_port, .rate, .best_rate]' copy.json)" \
		'[2,"4xEDR","4xHDR"]'
	expect_match "$(<gsad.log)" 'fabric.topo:[0-9]+: duplicate LID 5'
	diff fabric.topo <(ibquery discover --from fabric.topo)
}

test_a_file_that_is_cut_between_two_records_is_refused() {
	discover_from fat-tree:2,4 | sed '/^Ca.*"h5"/,$d' | head -n -4 >cut.topo
	expect_failure 'cut.topo:[0-9]+: the file is truncated' discover_from cut.topo
}

test_descriptions_are_copied_byte_for_byte() {
	local text

	for text in $'a\xc2\xa0\xe2\x80\x9cb\xe2\x80\x9d ' "$(printf '\\xe9%.0s' {1..50})" \
		"$(printf '\\x07%.0s' {1..38})é$(printf '\\x22%.0s' {1..24})"; do
		printf 'Ca 1 "a" # "%s"\n[1] "b"\nCa 1 "b"\n' "$text" >first.topo
		discover_from first.topo >second.topo
		expect_eq "$(discover_from second.topo --json | jq -r '.nodes[0].description')" \
			"${text//\\x22/\"}"
	done
}

test_real_fabrics_are_copied() {
	local name

	for name in ufm-lab-small psmn-x5 selene-compute; do
		real_topology $name
		expect_faithful_copy $name.topo
	done
}

# Prints what ibnetdiscover finds in an ibsim that has loaded the file.
discover_in_ibsim() {
	export IBSIM_SOCKNAME=gsad-test-$BASHPID-$RANDOM
	spawn ibsim.log stdbuf -oL ibsim -s -n "$1"
	wait_for grep -q 'Network simulator ready' ibsim.log
	LD_PRELOAD=$(find "$PEERS/" -name libumad2sim.so) ibnetdiscover -t 20000
	stop "$SPAWNED" || true
}

test_the_file_loads_in_ibsim() {
	discover_from fat-tree:3,4,4xEDR --counters >ours.topo
	expect_match "$(<ours.topo)" '^#\sport 1: xmit_bytes [1-9]'
	discover_in_ibsim ours.topo >theirs.topo
	diff <(facts <ours.topo) <(facts <theirs.topo)
	diff <(facts <ours.topo) <(discover_from ours.topo | facts)
}

test_hostile_descriptions_stay_text() {
	local hostile='\x1b[2J\x0aCa 1 \x22x\x22 w=99 & \x5cx41 \xff é' full form

	full=$(printf 'h%063d' 7)
	cat >hostile.topo <<-EOT
		Switch 4 "s" # "$hostile"
		[1] "a"[1]
		[2] "b"[1]

		Ca 1 "a" # "$full"
		[1] "s"[1]

		Ca 1 "b" # "$(printf '\\x07%.0s' {1..64})"
		[1] "s"[2]
	EOT
	start_gsad --topology hostile.topo
	attach a
	form=$(ask --json nodedesc 0,1 | jq -r .description)
	expect_eq "$form" '\x1b[2J\x0aCa 1 "x" w=99 & \x41 \xff é'
	expect_eq "$(ask --json nodeinfo "$form" | jq -r .node_type)" switch
	expect_eq "$(ask --json sa node "description=$hostile" | jq .count)" 1
	expect_eq "$(ask --json nodedesc "$full" | jq -r .description)" "$full"

	ask discover >ours.topo
	ask discover --dot >ours.dot
	{
		cat ours.topo ours.dot
		ask nodedesc 0,1
		ask sa node
		ask ping 0,1
		ask --json discover | jq -r '.nodes[].description'
		ibquery -t 1500 --retries 0 nodeinfo 0,1,3 2>&1 || true
	} >all.txt
	expect_no_match "$(tr -d '\t' <all.txt)" $'[[:cntrl:]\xff]'
	expect_match "$(<ours.topo)" '^Switch.*\\x22x\\x22 w=99 & \\x5cx41'
	expect_match "$(nop ours.dot)" 'w=99 &amp;'

	unset LD_PRELOAD GSAD_NODE
	diff ours.topo <(discover_from ours.topo)
	discover_in_ibsim ours.topo >theirs.topo
	expect_eq "$(grep -cE '^(Ca|Switch)' theirs.topo)" 3
}

# Mutes 30 of the 648 hosts, and lists "LEAF PORT" for each.
mute_thirty() {
	local host

	for ((host = 5; host < 5 + 30 * 21; host += 21)); do
		gsactl node mute "h$host" >&2
		echo "leaf$((host / 18)) $((host % 18 + 1))"
	done
}

test_dead_hosts_are_listed_with_their_routes() {
	local route

	start_gsad --topology fat-tree:2,36
	attach h0
	mute_thirty | sort >muted.txt
	ibquery -t 2000 --json discover >fabric.json 2>warnings.txt
	expect_eq "$(jq -c '[.adapters, .switches]' fabric.json)" '[618,54]'
	diff muted.txt <(jq -r '.problems[] | "\(.description) \(.port)"' fabric.json | sort)
	expect_eq "$(grep -c '^ibquery: warning: route 0,1,.*: no answer$' warnings.txt)" 30

	ibquery -t 2000 --retries 0 discover >fabric.topo
	expect_eq "$(grep -c '^# Incomplete: route' fabric.topo)" 30
	expect_eq "$(unset LD_PRELOAD && discover_from fabric.topo | grep -c '^Ca')" 618

	gsactl faults clear
	for route in $(jq -r '.problems[].route' fabric.json); do
		ask --json nodedesc "$route" | jq -r .description
	done | sort -V | diff - <(seq -f h%g 5 21 614)
}

muted_drops_are() {
	[[ $(gsactl --json stats | jq '[.. | .node_muted? // 0] | add') == "$1" ]]
}

# With a window of one and no timeout in sight, all thirty must still be asked.
test_dead_hosts_wait_side_by_side() {
	start_gsad --topology fat-tree:2,36
	attach h0
	mute_thirty >/dev/null
	spawn discover.log ibquery -t 3600000 --window 1 discover
	wait_for muted_drops_are 30
}

test_progress_shows_on_a_terminal_only() {
	start_gsad --topology fat-tree:2,4
	attach h0
	gsactl node mute h3
	expect_match "$(script -qec 'ibquery -t 1500 --retries 0 discover >/dev/null' /dev/null)" \
		'13 nodes, 15 links, [0-9]+ requests, 1 overdue'
	expect_no_match "$(ibquery -t 1500 --retries 0 discover 2>&1)" overdue
}

test_slow_and_failing_links_are_marked() {
	local picture

	start_gsad --topology fat-tree:2,8,4xHDR
	attach h0
	gsactl link rate leaf2:6 1xEDR
	# A change of rate takes the link down once.
	gsactl counter set leaf2:6 LinkDownedCounter 0
	gsactl counter set spine1:3 LinkDownedCounter 0
	gsactl counter set h9:1 SymbolErrorCounter 5000
	gsactl node mute h30
	ibquery -t 1500 --retries 0 --json discover --counters >fabric.json
	expect_eq "$(jq -c '.links[] | select(.slow) | [.from_port, .rate, .best_rate]' fabric.json)" \
		'[6,"1xEDR","4xHDR"]'
	expect_eq "$(jq -c '.links[] | select(.failure) | [.to_guid, .failure]' fabric.json)" \
		'["0x0002c903000000a0","symbol_errors"]'
	expect_eq "$(jq '.nodes[] | select(.description == "h9").ports[0].counters.symbol_errors' \
		fabric.json)" 5000

	picture=$(ibquery -t 1500 --retries 0 discover --counters --dot | nop | sed -z 's/\\\n//g')
	expect_match "$picture" 'leaf0\\n4 hosts'
	expect_match "$picture" 'leaf2\\n3 hosts'
	expect_match "$picture" 'label=h9'
	expect_no_match "$picture" 'label=h8'
	expect_match "$picture" 'leaf2:6 to spine1:3 +slow: 1xEDR, not 4xHDR'
	expect_match "$picture" 'leaf2:2 to h9:1 +failing: symbol_errors'
	expect_match "$picture" 'no answer\\n0,1,[5-8],8,3'
}

test_a_small_or_cold_fabric_is_drawn_whole_and_unmarked() {
	gsad --topology fat-tree:2,4 --cold -- ibquery -t 20000 discover --dot >fabric.dot
	expect_match "$(gc -n -e fabric.dot)" '^ +14 +16 '
	expect_no_match "$(<fabric.dot)" 'not active'
	expect_eq "$(gsad --topology fat-tree:2,4 --cold -- ibquery -t 20000 --json discover --counters |
		jq -c '[.adapters, .problems[].reason]')" '[8,"the port is not Active"]'
}

run_tests "$@"
