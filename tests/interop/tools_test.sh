#!/bin/bash
# The stock diagnostics on fat-tree:2,4: h0 to h7 have LIDs 1 to 8, leaves 9 to 12, spines 13 and 14.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
needs infiniband-diags

start() {
	start_gsad --topology fat-tree:2,4 "$@"
}

test_smpquery_by_every_kind_of_address() {
	start
	expect_match "$(on h0 smpquery nodedesc 8)" '\.h7$'
	expect_match "$(on h0 smpquery -G nodedesc 0x0002c90300000081)" '\.h7$'
	expect_match "$(on h0 smpquery -D nodedesc 0,1,3,4,2)" '\.h7$'
	expect_match "$(on h0 smpquery -c nodedesc 13 0,4,2)" '\.h7$'
	expect_match "$(on spine1 smpquery -D nodedesc 0,4,2)" '\.h7$'
	expect_failure 'failed' on h0 smpquery -t 50 nodedesc 99
}

test_smpquery_all_ten_queries() {
	start
	expect_eq "$(on h0 smpquery nodeinfo 9 | field NodeType)" Switch
	expect_match "$(on h0 smpquery nodedesc 9)" '\.leaf0$'
	expect_eq "$(on h0 smpquery portinfo 9 3 | field LinkSpeedExtActive)" '53.125 Gbps'
	expect_eq "$(on h0 smpquery pie 9 3 | field CapMask)" 0x00000001
	expect_eq "$(on h0 smpquery switchinfo 9 | field LinearFdbTop)" 14
	expect_match "$(on h0 smpquery pkeys 2)" '0: 0xffff 0x0000'
	expect_match "$(on h0 smpquery sl2vl 9 3)" 'in  4, out  3: \| 0\| 1\| 2'
	expect_match "$(on h0 smpquery vlarb 2 1)" 'WEIGHT: \|0x4 '
	expect_match "$(on h0 smpquery guidinfo 2)" '0: 0x0002c90300000021'
	expect_eq "$(on h0 smpquery mlnxextportinfo 9 3 | field LinkSpeedSupported)" 0x01
	expect_failure 'failed' on h0 smpquery switchinfo 2
}

# What a query prints, but for the address that it was asked at.
answer() {
	on h0 smpquery "$@" | grep -v '^#'
}

test_smpquery_gives_the_same_answers_by_every_route() {
	local query expected

	start
	gsactl link down leaf3:4 # so that all routes enter by one port
	for query in ni nd pi pie si pkeys sl2vl vlarb gi mepi; do
		expected=$(answer $query 12 2)
		expect_eq "$(answer -G $query 0x0002c90200000004 2)" "$expected"
		expect_eq "$(answer -D $query 0,1,3,4 2)" "$expected"
		expect_eq "$(answer -c $query 13 0,4 2)" "$expected"
	done
}

test_smpdump() {
	start
	expect_match "$(on h0 smpdump -D 0,1 0x10)" '^6c65 6166 3000' # "leaf0"
	expect_match "$(on h0 smpdump 2 0x7777)" 'SMP status: 0xc'
}

test_ibstat_and_ibaddr() {
	local stat

	start
	stat=$(on h3 ibstat)
	expect_match "$stat" 'State: Active'
	expect_match "$stat" 'Rate: 200'
	expect_match "$stat" 'Base lid: 4$'
	expect_match "$stat" 'SM lid: 1$'
	expect_match "$(on h3 ibaddr)" '^GID fe80::2:c903:0:41 LID start 0x4 end 0x4'
	expect_match "$(on h3 ibaddr -g 8)" 'fe80::2:c903:0:81'
}

test_ibnetdiscover_and_iblinkinfo() {
	start --cold
	expect_eq "$(on h0 ibnetdiscover | grep -Ec '^(Ca|Switch)')" 14
	expect_eq "$(on h0 iblinkinfo -l | grep -c '4X .* 53.125 Gbps Initialize/  LinkUp')" 32
}

test_ibroute_and_ibtracert() {
	start
	expect_match "$(on h0 ibroute 9)" '^0x0002 002 : .*h1'
	expect_match "$(on h0 ibroute 9)" '^14 valid lids'
	expect_eq "$(on h0 ibtracert 2 8 | sed -n 's/^\[.*"\([a-z]*\)[0-9]"$/\1/p' | xargs)" \
		'leaf spine leaf h'
}

port_field() {
	on h0 smpquery portinfo 12 2 | field "$1"
}

test_ibportstate() {
	start
	on h0 ibportstate 12 2 disable
	expect_eq "$(port_field PhysLinkState)" Disabled
	expect_match "$(on h7 ibstat)" 'Physical state: Polling'
	on h0 ibportstate 12 2 enable
	wait_for prints Active port_field LinkState

	on h0 ibportstate 12 2 width 1
	on h0 ibportstate 12 2 espeed 2
	expect_eq "$(port_field LinkWidthActive)" 4X
	on h0 ibportstate 12 2 reset
	expect_eq "$(port_field LinkWidthActive)" 1X
	expect_match "$(on h7 ibstat)" 'Rate: 25$'
	expect_failure 'set portinfo failed' on h0 ibportstate 12 2 width 8
}

test_fdr10_shows_through_the_mellanox_attribute() {
	expect_eq "$(gsad --topology fat-tree:2,4,4xFDR10 -- ibnetdiscover | grep -c '4xFDR10$')" 32
}

test_sminfo() {
	start
	expect_match "$(on h5 sminfo)" 'sm lid 1 sm guid 0x2c90300000011, .* SMINFO_MASTER'
	expect_failure 'failed' on h5 sminfo 2
}

test_perfquery_reads_every_attribute() {
	local name

	start
	for name in SymbolErrorCounter PortMulticastRcvPkts PortLoopingErrors \
		PortNeighborMTUDiscards FECCorrectableBlockCtrLane3 XmtDataSL7 RcvDataSL9; do
		gsactl counter set leaf3:2 $name ${#name}
	done
	expect_eq "$(on h0 perfquery 12 2 | field SymbolErrorCounter)" 18
	expect_eq "$(on h0 perfquery -x 12 2 | field SymbolErrorCounter)" 18
	expect_eq "$(on h0 perfquery -x 12 2 | field PortMulticastRcvPkts)" 20
	expect_eq "$(on h0 perfquery -E 12 2 | field PortLoopingErrors)" 17
	expect_eq "$(on h0 perfquery -D 12 2 | field PortNeighborMTUDiscards)" 23
	expect_eq "$(on h0 perfquery -T 12 2 | field FECCorrectableBlockCtrLane3)" 27
	expect_eq "$(on h0 perfquery -X 12 2 | field XmtDataSL7)" 10
	expect_eq "$(on h0 perfquery -S 12 2 | field RcvDataSL9)" 10
	expect_eq "$(on h0 perfquery --smplctl 12 2 | field PortSelect)" 2
}

test_perfquery_sums_and_resets() {
	start
	gsactl counter set leaf3:1 PortRcvErrors 3
	gsactl counter add leaf3:2 portrcverrors 4
	gsactl counter set leaf3:2 LinkDownedCounter 1000
	expect_eq "$(on h0 perfquery -a 12 | field PortRcvErrors)" 7
	on h0 perfquery -R 12 2 0x8
	expect_eq "$(on h0 perfquery -a 12 | field PortRcvErrors)" 3
	expect_eq "$(on h0 perfquery 12 2 | field LinkDownedCounter)" 255
	on h0 perfquery -R -a 12
	expect_eq "$(on h0 perfquery 12 2 | field LinkDownedCounter)" 0
}

test_ibqueryerrors_finds_and_clears() {
	start
	expect_match "$(on h0 ibqueryerrors)" '14 nodes checked, 0 bad nodes'
	gsactl counter set spine1:2 SymbolErrorCounter 42
	expect_failure 'port 2: \[SymbolErrorCounter == 42' on h0 ibqueryerrors -k
	expect_match "$(on h0 ibqueryerrors)" '0 bad nodes'
}

run_tests "$@"
