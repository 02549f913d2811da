#!/bin/bash
# gsactl capture, as stock tshark reads it, and gsactl trace and top.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
needs infiniband-diags opensm tshark

# watch NAME ARGUMENT...: a gsactl that writes NAME.out and NAME.log. Sets SPAWNED.
watch() {
	gsactl "${@:2}" >"$1.out" 2>"$1.log" &
	SPAWNED=$!
	WATCHERS+=($!)
	wait_for grep -q capturing "$1.log"
}

stop_watching() {
	local pid

	for pid in "${WATCHERS[@]}"; do
		stop "$pid"
	done
}

# decode FILE FILTER FIELD...: tshark's values, a packet to a line.
decode() {
	local fields=("${@:3}")

	tshark -n -r "$1" -Y "$2" -T fields -E separator=' ' "${fields[@]/#/-e}" 2>tshark.log
}

test_tshark_decodes_each_class() {
	start_gsad --topology fat-tree:2,4
	gsactl counter set h7:1 SymbolErrorCounter 77
	watch capture capture all.pcap --json
	on h0 smpquery -t 20000 nodedesc 8
	on h0 smpquery -t 20000 -D nodeinfo 0,1
	on h0 perfquery -t 20000 8
	on h1 saquery -t 20000 --src-to-dst 2:8
	on h0 ibquery -t 20000 connect 8 --service 0x1234 || true
	stop "$SPAWNED"

	expect_eq "$(decode all.pcap _ws.malformed frame.number)" ''
	expect_eq "$(decode all.pcap infiniband frame.number | wc -l)" "$(jq .captured capture.out)"
	expect_eq "$(decode all.pcap 'frame.number <= 2' infiniband.lrh.{slid,dlid,vl})" \
		$'1 8 0x0f\n8 1 0x0f'
	expect_match "$(decode all.pcap 'frame.number == 4' infiniband.nodedescription.nodestring)" '^h7'
	expect_eq "$(decode all.pcap 'frame.number == 6' infiniband.{lrh.dlid,nodeinfo.numports})" \
		'65535 0x04'
	expect_eq "$(decode all.pcap 'infiniband.portcounters.symbolerrorcounter > 0' \
		infiniband.{portcounters.symbolerrorcounter,bth.p_key,deth.q_key})" \
		'77 65535 0x0000000080010000'
	expect_match "$(decode all.pcap 'infiniband.mad.method == 0x92' infiniband.pathrecord.{s,d}lid)" \
		'^0x0002 0x0008$'
	expect_eq "$(decode all.pcap infiniband.cm.rej.reason infiniband.cm.rej.reason)" 0x0008
}

test_a_table_is_cut_into_its_segments() {
	start_gsad --topology fat-tree:2,4
	watch capture capture -
	on h1 saquery -t 20000 NR
	stop "$SPAWNED"
	# 14 records of 112 bytes, 200 to a segment, and 20 more for each SA header.
	decode capture.out 'infiniband.mad.method == 0x92' infiniband.rmpp.{segmentnumber,payloadlength} >cut.txt
	expect_eq "$(while read -r number length; do echo -n "$((number)):$((length)) "; done <cut.txt)" \
		'1:1728 2:0 3:0 4:0 5:0 6:0 7:0 8:188 '
}

test_filters() {
	start_gsad --topology fat-tree:2,4
	watch node trace --json --node h3 --node h4
	watch class trace --json --class PMA,0x32
	watch both capture --node h3 --class smp both.pcap
	on h0 smpquery -t 20000 nodeinfo 4
	on h0 smpquery -t 20000 nodeinfo 6
	on h3 perfquery -t 20000 5
	stop_watching

	expect_eq "$(jq -r '"\(.node) \(.event) \(.class)"' node.out | paste -sd,)" \
		'h3 received smp,h3 sent smp,h3 sent pma,h4 sent pma,h3 sent pma,h4 sent pma'
	expect_eq "$(jq -r .class class.out | uniq -c | xargs)" '4 pma'
	expect_eq "$(decode both.pcap infiniband infiniband.lrh.dlid | xargs)" '4 1'

	echo kept >old.pcap
	expect_failure 'no class "smb"' gsactl capture --class smb old.pcap
	expect_failure h99 gsactl capture --node h99 old.pcap
	expect_eq "$(<old.pcap)" kept
	expect_failure 'cannot write absent/x: No such' gsactl capture absent/x
	expect_failure 'cannot write /dev/full: No space' gsactl capture /dev/full
	expect_failure usage gsactl capture
}

has_bytes() {
	grep -q "$2" < <(od -An -v -tx1 "$1" | tr -d ' \n')
}

test_keys_are_masked_unless_asked_for() {
	local key

	start_gsad --topology fat-tree:2,4 --cold
	printf '%s\n' 'm_key 0x1122334455667788' 'sa_key 0x99aabbccddeeff01' >opensm.conf
	watch masked capture masked.pcap
	watch trace trace
	watch plain capture --keys plain.pcap
	install -m 644 /dev/null old.pcap
	watch old capture --keys --class cm old.pcap
	manage h0
	# The keys of a table's records lie across segments.
	on h1 saquery -t 20000 --smkey 0x99aabbccddeeff01 PIR >/dev/null
	stop "$SPAWNED"
	stop "$GSAD_PID"
	wait

	for key in 1122334455667788 99aabbccddeeff01; do
		has_bytes plain.pcap $key
		if has_bytes masked.pcap "${key:0:8}\|${key:8}" || grep -q $key trace.out; then
			fail "$key shows"
		fi
	done
	expect_eq "$(stat -c %a plain.pcap old.pcap | xargs)" '600 600'
}

test_a_stopped_reader_loses_counted_packets_and_holds_nobody_up() {
	local reader

	start_gsad --topology fat-tree:2,4
	watch capture capture --json slow.pcap
	reader=$SPAWNED
	kill -STOP "$reader"
	expect_match "$(on h0 ibping -t 20000 -f -c 20000 8)" '20000 received'
	kill -CONT "$reader"
	stop "$reader"
	expect_eq "$(jq '.captured + .lost' capture.out)" 40000
	expect_match "$(<capture.log)" 'warning.* [1-9][0-9]* lost'
	expect_eq "$(decode slow.pcap infiniband frame.number | wc -l)" "$(jq .captured capture.out)"
}

test_trace_decodes_and_shows_drops() {
	printf '%s\n' 'Ca 1 "H-01" # "a'$'\a''"' '[1] "H-02"[1]' '' 'Ca 1 "H-02" # "b"' '[1] "H-01"[1]' >odd.topo
	start_gsad --topology odd.topo
	watch trace trace
	on b smpdump -t 20000 1 0x30 || true
	on b saquery -t 20000 NR
	gsactl node mute b
	gsactl exec -- smpquery -t 20 -D portinfo 0,1 1 || true
	stop "$SPAWNED"
	expect_match "$(<trace.out)" \
		'Z a\\x07:1 +sent 1 > 2 +smp GetResp VendorDiag status=0x000c \(unsupported attribute'
	expect_match "$(<trace.out)" ' sa GetTableResp NodeRecord records=2 tid=0x'
	expect_match "$(<trace.out)" \
		' b:1 +dropped \(node_muted\) +smp_directed Get PortInfo modifier=1 route=0,1 '
}

test_a_hardware_port() {
	start_gsad --topology fat-tree:2,4
	spawn node.log gsactl exec --node h1 -- gsad --socket "$PWD/node.sock"
	wait_for on h0 ibping -c 1 2
	wait_for prints 'mlx5_0/1' gsactl --socket node.sock status
	watch port --socket node.sock capture --node mlx5_0 --class vendor port.pcap
	watch peer --socket node.sock trace --node 4 --json
	on h0 ibping -t 20000 -c 1 2
	on h3 ibsysstat -t 20000 2
	expect_failure 'neither.*LID' gsactl --socket node.sock trace --node h1
	stop_watching
	expect_eq "$(decode port.pcap infiniband infiniband.lrh.{s,d}lid | paste -sd,)" '1 2,2 1,4 2,2 4'
	expect_eq "$(jq -r '"\(.node) \(.event) \(.slid)"' peer.out | paste -sd,)" \
		'mlx5_0 received 4,mlx5_0 sent 2'
}

top_says() {
	gsactl top --json --count 1 --interval 100ms | jq -e "$1"
}

test_top() {
	start_gsad --topology fat-tree:2,4
	on h0 smpquery -t 20 nodeinfo 99 || true
	spawn idle.log gsactl exec --node h1 -- ibping -S
	wait_for top_says '.clients | length == 1'
	spawn busy.log gsactl exec --node h2 -- ibping -f 8
	wait_for top_says '.clients[0].node == "h2" and .clients[0].sent_per_second > 0 and
		.clients[1].sent_per_second == 0 and .classes[0].class == "class_0x32" and
		.drops[0].reason == "no_route" and .drops[0].dropped_per_second == 0'

	# Each rate is the rise of its count over the interval.
	gsactl top --json --count 2 --interval 100ms | jq -se '
		((.[1].classes[0].sent - .[0].classes[0].sent) / .[1].seconds -
		 .[1].classes[0].sent_per_second | fabs) <= 0.5'
	gsactl top --count 1 --interval 10ms >screen
	expect_match "$(<screen)" '^pool: [0-9]+ of 500 '
	expect_match "$(<screen)" '^[0-9]+ +ibping .* h2$'
	expect_match "$(<screen)" '^no_route +0 +[1-9]'
	expect_failure '10ms or more' gsactl top --interval 0
}

test_top_fits_every_table_on_a_small_screen() {
	local host

	start_gsad --topology fat-tree:2,4
	on h0 smpquery -t 20 nodeinfo 99 || true
	for host in h{0..7}; do
		spawn "$host.log" gsactl exec --node "$host" -- ibping -S
	done
	wait_for top_says '.clients | length == 8'
	script -qec 'stty rows 20 cols 80; gsactl top --count 1 --interval 10ms' /dev/null >screen
	expect_eq "$(grep -oE '^(CLASS|DROP|PID|PORT|and)' screen | xargs)" 'CLASS DROP PID and PORT'
	expect_eq "$(wc -l <screen)" 19
}

run_tests "$@"
