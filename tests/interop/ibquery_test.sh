#!/bin/bash
# ibquery as its user meets it: DEST, options, errors, exit codes, ping and watch.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/support/ibquery.sh
. "$(dirname "$0")/../support/ibquery.sh"

needs infiniband-diags opensm

# Where silence is expected. The requests that find its cause must still be answered in time.
BRIEFLY=(-t 1500 --retries 0)

description_of() {
	ask --json nodedesc "$@" | jq -r .description
}

test_every_form_of_dest() {
	local dest

	start_tree
	for dest in 3 0x3 h2 0,1,3,2,1 0x2c90300000031 0x2c90300000030 0002c90300000031 \
		0002:c903:0000:0031 fe80::2:c903:0:31 '-D 0,1,4,2,1' '-G 0x0002c90300000031' '-N h2'; do
		# shellcheck disable=SC2086
		expect_eq "$dest $(description_of $dest) $(ask --json path $dest | jq .dlid)" "$dest h2 3"
	done
	expect_eq "$(description_of 0)" h0
	expect_exit 5 'no node is called "3"' -t 20000 -N nodedesc 3
	expect_exit 5 'no node is called "0x0000000000000003"' -t 20000 -G nodedesc 3
	expect_exit 5 'no node is called "0x0+3"' -t 20000 nodedesc 0x0000000000000003
	expect_exit 5 'no path to 99' -t 20000 path 99
}

test_names_and_guids_work_without_a_manager() {
	start_tree --cold
	expect_eq "$(ask --json portinfo h5 | jq -c '[.state, .lid]')" '["Init",0]'
	expect_eq "$(description_of 0x2c90300000061)" h5
	expect_eq "$(description_of spine1)" spine1
	expect_exit 5 'has no LID' -t 20000 counters h5
	expect_exit 3 'no SA to ask: .* is Init' sa node
}

test_names_work_when_the_manager_is_dead() {
	start_tree
	attach h3
	gsactl node mute h0
	expect_match "$(ibquery "${BRIEFLY[@]}" nodedesc h5 2>&1)" '^description +h5$'
	expect_exit 3 'no answer from the SA at LID 1: hop 4: port 1 of switch "leaf0" is up' \
		"${BRIEFLY[@]}" sa node
}

test_host_names_and_adapters_with_two_ports() {
	cat >net.topo <<-EOT
		Switch 8 "sw"
		[1] "a"[1]
		[2] "a"[2]
		[3] "b"[1]
		[4] "c"[1]

		Ca 1 "b" # "login mlx5_0"
		[1] "sw"[3]

		Ca 1 "c" # "login mlx5_1"
		[1] "sw"[4]

		Ca 2 "a" # "store mlx5_0"
		[1] "sw"[1]
		[2] "sw"[2]
	EOT
	start_gsad --topology net.topo
	attach b
	expect_eq "$(description_of store)" 'store mlx5_0'
	expect_eq "$(description_of 'login mlx5_1')" 'login mlx5_1'
	expect_exit 2 '2 nodes are called .*"login mlx5_0", .*"login mlx5_1"' -t 20000 nodeinfo login
	expect_exit 2 '2 nodes are called "login"' -t 20000 trace store login
	expect_exit 2 '2 nodes are called "login"' -t 20000 routes --without login
	expect_exit 5 'no node .* or the node is cut off' -t 20000 nodeinfo stor
	expect_eq "$(ask --json nodeinfo store | jq .local_port)" 1
	expect_eq "$(ask --json nodeinfo store 2 | jq .local_port)" 2
	expect_eq "$(ask --json counters 0,1,2 | jq .port)" 2
	expect_exit 2 'leads to port 1' -t 20000 pkeys 0,1,1 2
	expect_exit 3 'hop 2: port 7 of switch "sw" is Down \(Polling\)' "${BRIEFLY[@]}" nodeinfo 0,1,7

	attach a
	expect_eq "$(ask --json -P 2 nodeinfo 0 | jq .local_port)" 2
	gsactl link down sw:1
	expect_eq "$(ask --json nodeinfo 0 | jq .local_port)" 2
	attach b,c
	expect_eq "$(description_of -C "$(ibstat -l | tail -n 1)" 0)" 'login mlx5_1'
	expect_exit 1 'nowhere' -C nowhere nodeinfo 0
}

test_bad_usage_needs_no_port() {
	expect_exit 2 'no command given'
	expect_exit 2 'unknown command "nodeinf"; did you mean "nodeinfo"' nodeinf 1
	expect_exit 2 'usage: ibquery portinfo DEST \[PORT\]' portinfo
	expect_exit 2 'usage: ibquery path DEST' path 1 2
	expect_exit 2 'unknown option --jsno; did you mean --json' --jsno nodeinfo 1
	expect_exit 2 'unknown option -Z' -Z nodeinfo 1
	expect_exit 2 '--timeout needs a value' nodeinfo 1 -t
	expect_exit 2 'timeout takes a number from 1' -t 0 nodeinfo 1
	expect_exit 2 'takes a number of 64 bits$' -y 0xsecret nodeinfo 1
	expect_exit 2 'nodeinfo does not take --dot' --dot nodeinfo 1
	expect_exit 2 'exclude one another' -D -G nodeinfo 1
	expect_exit 2 'exclude one another' discover --dot --json
	expect_exit 2 'no directed route' -D nodeinfo 1,2
	expect_exit 2 'no directed route' nodeinfo 0,,1
	expect_exit 2 'at most 63 hops' nodeinfo "0$(printf ',1%.0s' {1..64})"
	expect_exit 2 'unicast LID' nodeinfo 0xc000
	expect_exit 2 'no GUID' -G nodeinfo h1
	expect_exit 2 'PORT is a number' portinfo 1 255
	expect_exit 2 'memfree tavor' path 1 --adapter hermon
	expect_exit 2 'no record "nodes"; there are .* node ' sa nodes
	expect_exit 2 'no field "colour" .* node_guid' sa node colour=red
	expect_exit 2 'not FIELD=VALUE' sa node lid
	expect_exit 2 'does not fit the 16 bits of lid' sa node lid=70000
	expect_exit 2 '^ibquery: cannot read the value of m_key;' sa portinfo m_key=0x5ec2e7z
	expect_exit 2 'no MGID' mcast join fe80::1
	expect_exit 2 'join or leave' mcast enter ff12::1
	expect_exit 2 'no field "colour"' mcast join ff12::1 colour=red
	expect_match "$(ibquery --help)" '^  discover '
}

all_results() {
	local name

	for name in nodeinfo nodedesc portinfo switchinfo guids pkeys sl2vl vlarb counters path ping; do
		ask --json $name leaf0
	done
	for name in node portinfo link mcmember sminfo pkeys sl2vl vlarb lft classportinfo; do
		ask --json --smkey 1 sa $name
	done
	ask --json discover --counters
}

test_the_manual_has_every_name() {
	local word

	start_tree
	all_results >results.json
	for word in $(jq -r '.. | objects | keys[]' results.json | sort -u); do
		grep -qF "\`$word\`" "$TOP/docs/ibquery-json.md" || fail "docs/ibquery-json.md lacks $word"
	done
}

test_text_is_aligned() {
	start_tree
	expect_eq "$(ask pkeys h1 | sed 2d)" "$(
		cat <<-EOT
			port      1
			pkeys
			  index  pkey    membership
			  0      0xffff  full
		EOT
	)"
	expect_match "$(ask portinfo h1)" '^state {18}Active$'
	expect_match "$(ask -n portinfo h1)" '^state {18}4$'
	expect_match "$(ask portinfo h1)" '^ {23}IsVendorClassSupported$'
	expect_failure 'cannot write the output' eval 'ask nodeinfo 0 >/dev/full'
}

test_a_refusal_gives_the_status_in_words() {
	start_tree
	expect_exit 4 'LID 9 refused Get\(PortInfo\): invalid value or modifier .*last port is 4' \
		-t 20000 portinfo 9 5
	expect_exit 4 'unsupported attribute .*no switch' -t 20000 switchinfo h1
	expect_exit 4 'counters of port 5: invalid value' -t 20000 counters 9 5
}

test_silence_names_the_hop() {
	start_tree
	gsactl link down leaf0:3
	gsactl node mute h5
	expect_exit 3 'hop 1: the local port is 1' "${BRIEFLY[@]}" nodeinfo 0,2
	expect_exit 3 'hop 2: port 3 of switch "leaf0" is Down' "${BRIEFLY[@]}" nodeinfo 0,1,3,2
	expect_exit 3 'hop 3: switch "spine1" has no port 9' "${BRIEFLY[@]}" nodeinfo 0,1,4,9
	expect_exit 3 'hop 3: adapter "h1" is no switch' "${BRIEFLY[@]}" nodeinfo 0,1,2,1
	expect_exit 3 'hop 2: switch "leaf0" has no route to LID 99' "${BRIEFLY[@]}" nodeinfo 99
	expect_exit 3 'hop 4: port 2 of switch "leaf2" is up, .*route 0,1,4,3,2' "${BRIEFLY[@]}" ping 6
	expect_exit 3 'performance agent at LID 6: hop 4' "${BRIEFLY[@]}" counters 6 1
}

test_a_forwarding_loop_is_named() {
	local lid

	start_tree
	dump_fts -t 20000 >tables.txt
	lid=$(ask --json portinfo h5 | jq .lid)
	# The spines send h5's packets back to leaf0.
	sed -i "/(spine.):/,/valid lids/s/^$(printf 0x%04x "$lid") .../$(printf 0x%04x "$lid") 001/" tables.txt
	manage h7 -R file -U tables.txt
	expect_exit 3 'hop 4: the forwarding tables loop back to switch "leaf0"' "${BRIEFLY[@]}" nodeinfo "$lid"
}

test_keys() {
	start_tree --cold
	printf '%s\n' 'm_key 0x5ec2e7' 'm_key_protection_level 2' 'm_key_lease_period 0' >opensm.conf
	cat >partitions.conf <<-EOT
		Default=0x7fff: ALL=limited, SELF=full;
		Blue=0x0012: 0x2c90300000011=full, 0x2c90300000031=full;
	EOT
	manage h7
	expect_exit 3 'want an M_Key' "${BRIEFLY[@]}" nodeinfo 0,1
	expect_eq "$(ask --json -y 0x5ec2e7 portinfo 0,1 | jq .m_key)" null
	expect_eq "$(ask --json -y 0x5ec2e7 -K portinfo 0,1 | jq -r .m_key)" 0x00000000005ec2e7
	expect_eq "$(ask --json -y 0x5ec2e7 discover | jq .adapters)" 8

	expect_exit 3 '"h2" does answer .*another partition' "${BRIEFLY[@]}" -y 0x5ec2e7 ping 0,1,3,2,1
	expect_match "$(ask -y 0x5ec2e7 --pkey-index 1 ping 0,1,3,2,1)" '^host +h2$'
	expect_exit 2 'has only [0-9]+ entries' --pkey-index 5000 ping 1
	expect_exit 4 'PKeyTableRecord: invalid request .*--smkey' -t 20000 sa pkeys
	expect_match "$(ask --smkey 1 sa pkeys)" '^  pkeys +7fff8012'
}

static_rate() {
	ask --json path "$@" | jq -c '[.rate, .static_rate, .inter_packet_delay, .adapter_step]'
}

test_static_rates() {
	start_gsad --topology fat-tree:2,4,4xQDR
	attach h0
	gsactl link rate h2:1 4xSDR
	gsactl link rate h3:1 1xDDR
	expect_eq "$(static_rate h1)" '["40 Gb/s","40 Gb/s",0,null]'
	expect_eq "$(static_rate h2)" '["10 Gb/s","10 Gb/s",3,null]'
	expect_eq "$(static_rate h3)" '["5 Gb/s","5 Gb/s",7,null]'
	expect_eq "$(static_rate h1 --adapter memfree)" '["40 Gb/s","40 Gb/s",0,0]'
	expect_eq "$(static_rate h2 --adapter memfree)" '["10 Gb/s","10 Gb/s",3,1]'
	expect_eq "$(static_rate h3 --adapter tavor)" '["5 Gb/s","5 Gb/s",7,3]'
	expect_eq "$(static_rate h2 --adapter old-arbel)" '["10 Gb/s","2.5 Gb/s",3,1]'
}

test_ping() {
	start_tree
	expect_eq "$(ask --json ping leaf2 -c 3 -i 1ms | jq -c '[.host, .sent, .received]')" '["leaf2",3,3]'
	expect_eq "$(ask ping h1 -c 2 -i 0 | grep -c '^h1 answered in')" 2

	spawn ping.log ibquery -t 20000 ping h1 --count 1000
	wait_for grep -q answered ping.log
	stop "$SPAWNED"
	expect_match "$(<ping.log)" '^received +[1-9]'
}

expect_reports() {
	local watcher

	spawn watch.log ibquery -t 20000 --json watch
	watcher=$SPAWNED
	wait_for grep -q subscribed watch.log
	gsactl link down h4:1
	wait_for grep -q '"trap": 65, .*"gid": "fe80::2:c903:0:51"' watch.log
	wait_for grep -q '"trap": 128, .*"link": "h4:1 - leaf2:1", "state": "down"' watch.log
	gsactl link up h4:1
	wait_for grep -q '"trap": 128, .*"link": "h4:1 - leaf2:1", "state": "up"' watch.log
	grep -q '"trap": 65, .*"node": "h4"' watch.log
	wait_for grep -q '"trap": 64, .*"gid": "fe80::2:c903:0:51"' watch.log
	grep '^{' watch.log | jq -e '.time and .event and .issuer_lid'
	expect_eq "$(ask --json sa informinfo | jq .count)" 1
	stop "$watcher"
	expect_eq "$(ask --json sa informinfo | jq .count)" 0
}

test_watch_with_gsads_sa() {
	local status=0

	start_tree
	expect_reports

	spawn hangup.log env --default-signal=HUP ibquery -t 20000 watch
	wait_for grep -q subscribed hangup.log
	kill -HUP "$SPAWNED"
	wait "$SPAWNED"
	expect_eq "$(ask --json sa informinfo | jq .count)" 0

	spawn orphan.log ibquery -t 20000 watch
	wait_for grep -q subscribed orphan.log
	kill -KILL "$GSAD_PID"
	wait "$SPAWNED" || status=$?
	expect_eq "$status" 1
	expect_match "$(<orphan.log)" 'has gone'
}

test_watch_names_links_that_are_new_or_between_switches() {
	start_tree
	echo '0x0002c90200000003 rack3' >names.map
	gsactl link remove h5:1
	gsactl link remove h7:1
	spawn watch.log ibquery -t 20000 --node-name-map names.map watch
	wait_for grep -q subscribed watch.log
	gsactl link add h7:1 leaf2:2
	wait_for grep -q 'link="h7:1 - rack3:2" state=up ' watch.log
	gsactl link down leaf2:4
	wait_for grep -q 'link="rack3:4 - spine1:3" state=down ' watch.log
	wait_for grep -q 'link="spine1:3 - rack3:4" state=down ' watch.log
	expect_eq "$(grep -c ' link=' watch.log)" 3
}

# A limited member sees no other in the SA's tables, and must not take their links for new ones.
test_watch_as_a_limited_member() {
	start_tree --cold
	echo 'Default=0x7fff: ALL=limited, SELF=full, ALL_SWITCHES=full;' >partitions.conf
	manage h7
	spawn watch.log ibquery -t 20000 watch
	wait_for grep -q subscribed watch.log
	gsactl link down h5:1
	wait_for grep -q 'link="h5:1 - leaf2:2" state=down ' watch.log
	expect_eq "$(grep -c ' link=' watch.log)" 1
}

test_watch_with_opensm() {
	start_tree --cold
	manage h7
	expect_reports
}

run_tests "$@"
