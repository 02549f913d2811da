#!/bin/bash
# ibquery's values, field by field against smpquery, perfquery and saquery.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/support/ibquery.sh
. "$(dirname "$0")/../support/ibquery.sh"

needs infiniband-diags opensm

# numbers: those of a stock tool's table, in decimal and on one line.
numbers() {
	grep -oE '\b(0x[0-9a-fA-F]+|[0-9]+)\b' | xargs printf '%u\n' | xargs
}

start_managed_by_opensm() {
	start_gsad --topology fat-tree:2,4,4xEDR --cold
	cat >partitions.conf <<-EOT
		Default=0x7fff, ipoib: ALL=full;
		Blue=0x0012: ALL=limited;
	EOT
	cat >opensm.conf <<-EOT
		qos TRUE
		qos_high_limit 3
		qos_sl2vl 3,2,1,0,3,2,1,0,0,1,2,3,0,1,2,15
		qos_vlarb_high 0:4,1:0,2:9
		qos_vlarb_low 3:64,1:128,2:192
	EOT
	manage h7
	attach h0
}

test_attributes_match_smpquery() {
	local rate

	for rate in 1xSDR 4xFDR10 12xFDR 2xHDR 4xNDR; do
		start_gsad --topology "fat-tree:2,4,$rate"
		attach h0
		expect_like_smpquery nodeinfo 3
		expect_like_smpquery nodeinfo -D 0,1,3
		expect_like_smpquery switchinfo 9
		expect_like_smpquery portinfo -G 0x2c90300000021 1
		expect_like_smpquery portinfo 9 0
		expect_like_smpquery portinfo -D 0,1 3
		expect_eq "$(ask --json portinfo leaf0 3 | jq -r .rate)" "$rate"
		expect_eq "$(ask --json portinfo h2 | jq -r .rate)" "$rate"
		stop "$GSAD_PID"
	done
}

test_capabilities_and_descriptions_match_smpquery() {
	local lid

	start_gsad --topology fat-tree:2,4
	attach h0
	for lid in 1 2 9; do
		expect_eq "$(ask --json portinfo $lid | jq -r '.capability_names[]')" \
			"$(smpquery -t 20000 portinfo $lid | grep -oE '^\s+Is\w+' | tr -d '\t ' |
				sed s/Communicaton/Communication/)"
		expect_eq "$(ask --json nodedesc $lid | jq -r .description)" \
			"$(smpquery -t 20000 nodedesc $lid | field 'Node Description')"
	done
}

expect_tables_like_smpquery() {
	local row

	expect_eq "$(ask --json pkeys "$@" | jq -r '.pkeys[].pkey' | xargs)" \
		"$(smpquery -t 20000 pkeys "$@" | grep -oE '0x\w{4}' | grep -v '0x[08]000' | xargs)"
	expect_eq "$(ask --json pkeys "$@" | jq .capacity)" \
		"$(smpquery -t 20000 pkeys "$@" | sed -n 's/ pkeys capacity.*//p')"
	expect_eq "$(ask --json sl2vl "$@" | jq '.mappings[].vls[]' | xargs)" \
		"$(smpquery -t 20000 sl2vl "$@" | sed -n 's/^ports:.*: //p' | numbers)"
	for row in vl weight; do
		expect_eq "$(ask --json vlarb "$@" | jq "(.low, .high)[].$row" | xargs)" \
			"$(smpquery -t 20000 vlarb "$@" | grep -i "^$row" | numbers)"
	done
}

test_tables_match_smpquery() {
	local host switch

	start_managed_by_opensm
	host=$(ask --json portinfo h3 | jq .lid)
	switch=$(ask --json portinfo leaf1 | jq .lid)
	expect_tables_like_smpquery "$host" 1
	expect_tables_like_smpquery "$switch" 2
	expect_eq "$(ask --json pkeys h3 | jq -c '.pkeys[1]')" \
		'{"index":1,"pkey":"0x0012","membership":"limited"}'
	expect_eq "$(ask --json vlarb h3 | jq -c '[.high_limit, .low[2].weight]')" '[3,192]'
	expect_eq "$(ask --json guids h3 | jq -r '.guids[].guid')" \
		"$(smpquery -t 20000 guidinfo "$host" | grep -oE '0x\w{16}' | grep -vE '0x0{16}')"
}

test_counters_match_perfquery() {
	local names name value=0 stock json

	start_gsad --topology fat-tree:2,4
	attach h0
	# No request crosses this port, so its traffic counters stand still.
	gsactl link down leaf0:4
	mapfile -t names < <(names_of PORT_COUNTERS_EXT | grep -v Select)
	for name in "${names[@]}"; do
		gsactl counter set leaf0:4 "${name%=*}" $((value += 3000000007))
	done

	stock=$(perfquery -t 20000 -x 9 4)
	json=$(ask --json counters leaf0 4)
	expect_fields "$stock" "$json" "${names[@]}" PortSelect=port CounterSelect=- \
		CounterSelect2=- 'PortXmitData=xmit_bytes / 4' 'PortRcvData=rcv_bytes / 4'
	expect_eq "$(jq .xmit_bytes <<<"$json")" 12000000028

	gsactl counter set leaf0:2 SymbolErrorCounter 5
	expect_eq "$(ask --json counters leaf0 | jq -c '[.port, .symbol_errors]')" \
		"[255,$(($(field SymbolErrorCounter <<<"$stock") + 5))]"
}

# expect_records ABBREVIATION OPTION LABEL=NAME...: all records match. OPTION is ibquery's.
expect_records() {
	local records i

	saquery -t 20000 -K --smkey 1 "$1" >stock.txt
	rm -f stock-*
	csplit -szf stock- -n 4 stock.txt '/^[A-Z].*dump:$/' '{*}'
	mapfile -t records < <(ask --json -K --smkey 1 "$2" sa "$1" | jq -c '.records[]')
	((${#records[@]})) || fail "no $1 records"
	expect_eq "$1 ${#records[@]}" "$1 $(find . -name 'stock-*' | wc -l)"
	for i in "${!records[@]}"; do
		expect_fields "$(<"stock-$(printf %04d "$i")")" "${records[i]}" "${@:3}"
	done
}

expect_sa_like_saquery() {
	local names near far

	ask mcast join ff12:1234::77 sl=3 traffic_class=9 mtu=1024
	mapfile -t names < <(names_of PORT_INFO)
	expect_records PIR --json "${names[@]}" EndPortLid=end_port_lid PortNum=port Options=-
	expect_records NR --json lid reserved=- base_version class_version node_type node_guid \
		num_ports=port_count sys_guid=system_guid port_guid partition_cap device_id \
		revision port_num=local_port vendor_id NodeDescription=description
	expect_records LR -n FromLID=from_lid FromPort=from_port ToPort=to_port ToLID=to_lid
	expect_records SMIR -n LID=lid GUID=guid SM_Key=key ActCount=- Priority=priority SMState=state
	expect_records SWIR -n LID=lid LinearFDBCap=linear_cap RandomFDBCap=random_cap \
		MulticastFDBCap=multicast_cap LinearFDBTop=linear_top DefaultPort=default_port \
		DefaultMulticastPrimaryPort=default_multicast_primary LIDsPerPort=lids_per_port \
		DefaultMulticastNotPrimaryPort=default_multicast_other MulticastFDBTop=multicast_top \
		'LifeTimeValue/PortStateChange/OpSL2VL=life_time * 8 + .port_state_change * 4 + .optimized_sl2vl' \
		PartitionEnforcementCap=enforcement_cap \
		'flags=can_enforce_inbound * 128 + .can_enforce_outbound * 64 + .can_filter_inbound * 32 + .can_filter_outbound * 16 + .enhanced_port0 * 8'
	expect_records MCMR -n MGID=mgid PortGid=port_gid qkey mlid TClass=traffic_class pkey SL=sl \
		FlowLabel=flow_label HopLimit=hop_limit Scope=scope JoinState=join_state \
		ProxyJoin=proxy_join "${SELECTED_FIELDS[@]}"

	near=$(ask --json portinfo 0 | jq .lid)
	far=$(ask --json portinfo h5 | jq .lid)
	expect_like_saquery_path "$(saquery -t 20000 --src-to-dst "$near:$far")" \
		"$(ask --json -n path h5)"
	expect_like_saquery_path "$(saquery -t 20000 --src-to-dst "$far:$near")" \
		"$(ask --json -n sa path "slid=$far" "dlid=$near" | jq '.records[0]')"
}

# A line for each record: its fields, and then its table as bytes in hexadecimal.
stock_tables() {
	saquery -t 20000 --smkey 1 "$1" | awk -F '[ \t|:]+' '
		/dump:$/ { printf "%s", started++ ? "\n" : "" }
		sub(/.*\.\./, "") { printf "%s ", $0; next }
		/^\t\t[0-9]+\t/ { printf "%02x", $3 }
		/^\t\t0x....\t/ { printf "%s", substr($3, 3) }
		/^\t\t0x.... / { for (i = 2; i <= NF; i++) printf "%s", substr($i, 3) }
		/^\t\tVL:/ { for (i = 3; i < NF; i++) printf "%x", $i }
		/^\t\tVL +:/ { for (i = 3; i < NF; i++) vl[i] = $i }
		/^\t\tWeight:/ { for (i = 3; i < NF; i++) printf "%02x%02x", vl[i], $i }
		END { print "" }' | sed 's/ $//'
}

# expect_tables ABBREVIATION NAME...: all records match, and have just these fields.
expect_tables() {
	local names=("${@:2}") filter

	filter=$(printf '.%s,' "${names[@]}")
	ask --json --smkey 1 sa "$1" >ours.json
	expect_eq "$(jq -r '.records[0] | keys[]' ours.json)" "$(printf '%s\n' "${names[@]}" | sort)"
	jq -r ".records[] | [${filter%,}] | join(\" \")" ours.json >ours.txt
	# saquery prints a P_Key table's block number in the host's byte order.
	stock_tables "$1" | awk -v record="$1" -v swap="$(printf '\1\0' | od -An -tu2)" '
		record == "PKTR" && swap == 1 { $3 = $3 % 256 * 256 + int($3 / 256) } 1' |
		diff ours.txt -
}

multicast_crosses_a_spine() {
	ask --json sa mft | jq -e '[.records[] | select(.port_masks | test("[^0]"))] | length >= 3'
}

service_leases() {
	ask --json sa service | jq '[.records[].lease] | add'
}

expect_tables_and_registrations_like_saquery() {
	local node names before stock

	for node in h1 h6; do
		spawn $node.log env GSAD_NODE=$node sa_client
		wait_for prints '^3$' grep -c accepted $node.log
	done
	wait_for multicast_crosses_a_spine

	expect_tables LFTR lid block ports
	expect_tables MFTR lid position block port_masks
	expect_tables GIR lid block guid{0..7}
	expect_tables PKTR lid port block pkeys
	expect_tables SL2VL lid in_port out_port vls
	expect_tables VLAR lid port block entries
	expect_records IIR -n SubscriberGID=subscriber_gid SubscriberEnum=serial gid is_generic \
		lid_range_begin=lid_begin lid_range_end=lid_end subscribe trap_type=type qpn=qp \
		trap_num=trap_number resp_time_val=response_time node_type=producer

	# A lease runs down meanwhile.
	before=$(service_leases)
	mapfile -t names < <(names_of SERVICE_RECORD)
	expect_records SR -n "${names[@]}" 'ServiceKey=key | "0x" + .' ServiceLease=-
	stock=$(($(sed -n 's/.*ServiceLease\.*//p' stock.txt | paste -sd+)))
	((before >= stock && stock >= $(service_leases))) || fail "the leases are not $stock"

	expect_fields "$(saquery -t 20000 -c)" "$(ask --json sa classportinfo | jq '.records[0]')" \
		'Base version=base_version' 'Class version=class_version' \
		'Capability mask=capabilities' 'Capability mask 2=capabilities2' \
		'Response time value=response_time' 'Redirect TC/SL/FL=redirect_flow_label' \
		'Redirect '{GID=redirect_gid,LID=redirect_lid,PKey=redirect_pkey} \
		'Redirect '{QP=redirect_qp,QKey=redirect_qkey} 'Trap TC/SL/FL=trap_flow_label' \
		'Trap '{GID=trap_gid,LID=trap_lid,PKey=trap_pkey,HL/QP=trap_qp,QKey=trap_qkey}
}

expect_sa_to_match_fields() {
	expect_eq "$(ask --json sa node node_type=switch | jq .count)" 6
	expect_eq "$(ask --json sa NR description=h4 | jq -r '.records[].port_guid')" 0x0002c90300000051
	expect_eq "$(ask --json sa node description=nobody | jq -c .records)" '[]'
	expect_eq "$(ask --json sa mcmember mtu=1024 | jq -r '.records[].mgid')" ff12:1234::77
	expect_eq "$(ask --json sa mcmember mtu=1024 mtu_selector=less | jq .count)" 0

	ask mcast leave ff12:1234::77
	expect_exit 4 'refused the MCMemberRecord: .*a member' -t 20000 mcast leave ff12:1234::77
	expect_match "$(ask mcast join ::)" '^mgid +ff1.:a01b:'
	expect_eq "$(ask --json mcast join ff12:401b:ffff::ffff:ffff | jq -r .mlid)" 0xc000
}

test_records_of_gsads_sa_match_saquery() {
	start_gsad --topology fat-tree:2,4,4xEDR
	attach h0
	expect_sa_like_saquery
	expect_sa_to_match_fields
}

test_records_of_opensm_match_saquery() {
	start_managed_by_opensm
	expect_sa_like_saquery
	expect_sa_to_match_fields
}

test_tables_and_registrations_of_gsads_sa_match_saquery() {
	start_gsad --topology fat-tree:2,4,4xEDR
	attach h0
	expect_tables_and_registrations_like_saquery
}

test_tables_and_registrations_of_opensm_match_saquery() {
	start_managed_by_opensm
	expect_tables_and_registrations_like_saquery
}

test_the_comparison_can_fail() {
	expect_failure 'got: Lid 8' expect_fields 'Lid:....7' '{"lid": 8}' Lid=lid
	expect_failure 'no field for Lid' expect_fields 'Lid:....7' '{"lid": 7}' LMC=lmc
}

run_tests "$@"
