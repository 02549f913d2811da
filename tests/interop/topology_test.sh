#!/bin/bash
# Stock ibnetdiscover and OpenSM on subnets from dumps, ibsim's files and shapes.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
needs infiniband-diags opensm ibsim-utils

QUIRKS=$TOP/tests/fuzz/corpus/topology

# Restates a dump by text alone: each line under its node's name, with blanks evened, in order.
facts() {
	awk '/^#|^$|Chassis/ { next }
		/=0x/ { preamble = preamble " " $0; next }
		{ gsub(/[ \t]+/, " "); gsub(/ #/, "#") }
		/^(Switch|Ca|Rt) / { node = $3; print preamble, $0; preamble = ""; next }
		{ print node, $0 }' "$@" | sort
}

without_lids() {
	sed -E 's/ (lid|lmc) [0-9]+//g'
}

count_nodes() {
	grep -Ec '^(Switch|Ca|Rt)\s' "$1"
}

count_links() {
	echo $(($(grep -c '^\[' "$1") / 2))
}

discover() {
	gsad --topology "$1" "${@:2}" -- ibnetdiscover -t 20000
}

# expect_same_subnet DUMP DUMP: LIDs, GUIDs, device IDs, descriptions and rates included.
expect_same_subnet() {
	diff <(facts "$1") <(facts "$2") | head -n 20
	expect_eq "$(grep Initiated "$2")" "$(grep Initiated "$1")"
}

# expect_real NAME NODES LINKS
expect_real() {
	real_topology "$1"
	discover "$1.topo" >found.topo 2>gsad.log
	expect_eq "$(count_nodes found.topo) $(count_links found.topo)" "$2 $3"
	expect_same_subnet "$1.topo" found.topo
	expect_eq "$(<gsad.log)" ""
}

test_selene_is_found_as_it_was_dumped() {
	expect_real selene-compute 5007 12852
}

test_an_ndr_fabric_is_found_as_it_was_dumped() {
	expect_real topograph-example 622 1114
}

test_an_fdr10_fabric_is_found_as_it_was_dumped() {
	expect_real loginoff 152 192
}

test_a_mixed_rate_fabric_is_found_as_it_was_dumped() {
	expect_real psmn-x5 100 159
}

test_a_fabric_with_looped_cables_is_found_as_it_was_dumped() {
	expect_real ufm-lab-small 15 16
}

test_the_slower_end_of_a_link_holds() {
	real_topology ibtopotool-manpage-2007
	discover ibtopotool-manpage-2007.topo >found.topo 2>gsad.log
	expect_match "$(<gsad.log)" '2007.topo:26: .*1xSDR.*4xSDR.*slower'
	expect_eq "$(count_nodes found.topo) $(count_links found.topo)" "6 7"
	expect_eq "$(grep -c 1xSDR found.topo)" 4
	expect_match "$(<found.topo)" '^\[1\]\(8f10403960985\).*# lid 16 lmc 1 '
}

# expect_opensm_brings_up SOURCE NODE [OPENSM_OPTION...]: leaves what it made in found.topo.
expect_opensm_brings_up() {
	start_gsad --topology "$1" --cold
	expect_eq "$(on "$2" ibstat | sed -n 's/^\s*State: //p')" Initializing
	PATIENCE=900 manage "$2" -t 20000 "${@:3}"
	kill -KILL "$SPAWNED" # nothing else will write routes, since the subnet is cold
	on "$2" ibnetdiscover -t 20000 >found.topo
	expect_no_match "$(<found.topo)" '" lid (0|65535) '
	expect_eq "$(on "$2" iblinkinfo -t 20000 --line | grep -c Active/)" \
		"$((2 * $(count_links found.topo)))"
}

test_opensm_brings_selene_up_from_cold() {
	local node=H-0c42a10300255562 lid

	real_topology selene-compute
	expect_opensm_brings_up selene-compute.topo $node
	diff <(facts selene-compute.topo | without_lids) <(facts found.topo | without_lids) | head
	lid=$(sed -n 's/.*"selene-swift-01 HCA-2" lid \([0-9]*\).*/\1/p' found.topo)
	expect_match "$(on $node smpquery -t 20000 nodedesc "$lid")" 'selene-swift-01 HCA-2$'
}

# Asks every host for its name, through the tables that OpenSM wrote.
expect_hosts_answer_by_lid() {
	local name lid count=0

	while read -r name lid; do
		expect_match "$(on h0 smpquery -t 20000 nodedesc "$lid")" "\.$name$"
		count=$((count + 1))
	done < <(sed -n 's/.*# "\(h[0-9]*\)" lid \([0-9]*\).*/\1 \2/p' found.topo)
	expect_eq $count "$1"
}

test_opensm_routes_a_torus() {
	expect_opensm_brings_up torus:4,3,2 h0
	expect_hosts_answer_by_lid 24
}

test_opensm_routes_a_torus_with_its_torus_engine() {
	local origin=0x2c90200000001

	cat >torus.conf <<-END
		torus 5 5 5
		xp_link $origin $((origin + 25))
		yp_link $origin $((origin + 5))
		zp_link $origin $((origin + 1))
	END
	expect_opensm_brings_up torus:5,5,5 h0 -Q -R torus-2QoS,no_fallback --torus_config torus.conf
	expect_match "$(<opensm-h0.log)" 'Built 5 x 5 x 5 torus'
	expect_hosts_answer_by_lid 125
}

test_opensm_routes_tofu() {
	expect_opensm_brings_up tofu:3,2,1 h0
	expect_hosts_answer_by_lid 72
}

test_opensm_knows_a_three_level_fat_tree_for_one() {
	expect_opensm_brings_up fat-tree:3,4 h0 -R ftree,no_fallback
	expect_hosts_answer_by_lid 16
}

test_a_terminal_log_loads() {
	discover "$QUIRKS/terminal-log.topo" >found.topo 2>gsad.log
	expect_eq "$(<gsad.log)" ""
	expect_eq "$(grep -c '^Ca.*# "node HCA-1"$' found.topo)" 2
	expect_match "$(<found.topo)" '^Switch.41 .*# "rack #4 leaf " enhanced port 0 lid 3 '
	expect_match "$(<found.topo)" '^\[1\].*# "node HCA-1" lid 1 4xHDR$'
	expect_match "$(<found.topo)" '^\[2\].*# "node HCA-1" lid 2 2xHDR$'
}

test_labels_and_a_router_load() {
	discover "$QUIRKS/labels-and-router.topo" >found.topo 2>gsad.log
	expect_match "$(<gsad.log)" 'router.topo:7: "S-0002c902000000ff" is never described'
	expect_eq "$(count_nodes found.topo) $(count_links found.topo)" "4 3"
	expect_match "$(<found.topo)" '^Rt.8 "R-0002c90400000010"'
	expect_match "$(<found.topo)" '^\[2\]\(2c90300000022\).*# lid 4 lmc 1 "leaf" lid 1 4xFDR10$'
}

test_load_discover_load_gives_the_same_subnet() {
	local source

	for source in fat-tree:3,6,FDR10 torus:2,3,1,1xDDR tofu:1,2,3 "$QUIRKS/terminal-log.topo"; do
		discover "$source" >first.topo
		discover first.topo >second.topo
		expect_same_subnet first.topo second.topo
	done
}

test_every_way_of_saving_gives_the_same_subnet() {
	local file

	discover fat-tree:2,4 >clean.topo
	gzip <clean.topo >packed.topo
	sed 's/$/\r/' clean.topo | iconv -t UTF-16 >powershell.topo
	expand clean.topo | sed '/^$/d; s/^/  /' >pasted.topo
	gsad --topology clean.topo -- ibnetdiscover -t 20000 -f -g >grouped.topo
	for file in packed powershell pasted grouped; do
		discover $file.topo >found.topo
		expect_same_subnet clean.topo found.topo
	done
	gzip <powershell.topo | discover - >found.topo
	expect_same_subnet clean.topo found.topo
}

test_other_listings_are_refused_with_the_right_command() {
	local tool

	for tool in "ibnetdiscover -l" iblinkinfo; do
		# shellcheck disable=SC2086
		gsad --topology fat-tree:2,4 -- $tool -t 20000 >listing
		expect_failure 'listing:1: this is the output of .*plain .ibnetdiscover' discover listing
	done
}

test_endless_input_is_refused_by_name() {
	expect_failure '/dev/zero:1: a NUL byte' discover /dev/zero
	expect_failure 'limit of 49151 LIDs' discover fat-tree:3,64
	expect_failure 'size limit of 128 MiB' discover - < <(yes "# $(printf '%99s' .)")
	expect_failure 'limit of 8388608 lines' discover - < <(yes)
	expect_failure 'length limit of 65536 bytes' discover - < <(yes | tr -d '\n')
}

test_ibsims_examples_load() {
	local example

	for example in "$PEERS"/usr/share/doc/ibsim-utils/net-examples/net*; do
		discover "$example" >found.topo 2>gsad.log
		expect_eq "$(<gsad.log)" ""
		expect_eq "$(count_nodes found.topo)" "$(zgrep -Ec '^(Switch|Hca)' "$example")"
		expect_eq "$(grep -c '^\[' found.topo)" "$(zgrep -c '^\[' "$example")"
	done
}

test_a_net_file_gives_the_subnet_that_ibsim_makes_of_it() {
	local preload=("$PEERS"/usr/lib/*/umad2sim/libumad2sim.so)

	cat >net <<-'END'
		Switch 8 "top" # The top
		[1] "a"[1] w=3 s=3
		[2] "a"[2]
		[5] "side"[3] w=16 s=7 e=7

		Hca 2 "a"
		[1] "top"[1] w=3 s=3
		[2] "top"[2]

		hcaguids+0x100
		Hca 1 "b"
		[1] "side"[1]

		Switch 4 "side"
		[1] "b"[1]
		[3] "top"[5] w=16 s=7 e=7
	END
	export IBSIM_SOCKNAME=gsad-test-$BASHPID
	spawn ibsim.log ibsim -s -n net
	wait_for grep -q "@$IBSIM_SOCKNAME" /proc/net/unix
	SIM_HOST=a LD_PRELOAD=${preload[0]} ibnetdiscover -t 20000 >ibsim.topo
	discover net --cold >found.topo
	expect_eq "$(count_links found.topo)" 4
	diff <(grep -Ev '^(vend|dev)id=' ibsim.topo | facts) \
		<(grep -Ev '^(vend|dev)id=' found.topo | facts)
}

test_an_include_is_found_beside_its_file() {
	mkdir nets
	printf 'Switch 2 "s"\n[1] "a"[1]\ninclude "hosts"\n' >nets/main
	printf 'Hca 1 "a"\n[1] "s"[1]\n' >nets/hosts
	discover nets/main >found.topo
	expect_match "$(<found.topo)" '^\[1\]\(100001\).*"S-0000000000200000"\[1\].* 4xSDR$'
	echo 'Hca 1 "s"' >>nets/hosts
	expect_failure 'nets/hosts:3: duplicate node "s", first described on nets/main:1' \
		discover nets/main
}

run_tests "$@"
