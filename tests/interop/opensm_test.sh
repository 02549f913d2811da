#!/bin/bash
# Unmodified OpenSM as the manager of a soft subnet.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
needs infiniband-diags opensm

lid_of() {
	gsactl nodes --json | jq --arg node "$1" '.[] | select(.node == $node).lid'
}

all_active() {
	local links

	links=$(on "$1" iblinkinfo -l) && grep -q Active <<<"$links" && ! grep -v Active <<<"$links"
}

expect_clean_log() {
	expect_no_match "$(cat "opensm-$1.log")" 'ERR [0-9A-F]{4}'
}

routes_with() {
	start_gsad --topology fat-tree:3,4 --cold
	manage h0 -R "$1"
	expect_match "$(cat opensm-h0.log)" "$1 tables configured on all switches"
	expect_clean_log h0
	all_active h0
	expect_eq "$(on h1 ibtracert "$(lid_of h2)" "$(lid_of h15)" | grep -c '^\[')" 6
	on h2 perfquery "$(lid_of h15)"
}

test_minhop() {
	routes_with minhop
}

test_updn() {
	routes_with updn
}

test_ftree() {
	routes_with ftree
}

test_on_a_switch() {
	start_gsad --topology fat-tree:2,4 --cold
	manage spine0
	expect_clean_log spine0
	all_active h3
	expect_match "$(on h3 sminfo)" "sm lid $(lid_of spine0) .*MASTER"
}

test_qos_and_lmc() {
	local lid

	start_gsad --topology fat-tree:2,4 --cold
	cat >opensm.conf <<-EOF
		qos_sl2vl 3,2,1,0,0,0,0,0,0,0,0,0,0,0,0,15
		qos_vlarb_low 0:9,1:8,2:7,3:6
	EOF
	manage h0 --qos --lmc 2
	expect_clean_log h0
	lid=$(lid_of h7)
	expect_match "$(on h0 smpquery sl2vl "$(lid_of leaf1)" 3)" 'in  2, out  3: \| 3\| 2\| 1\| 0'
	expect_match "$(on h0 smpquery sl2vl "$lid")" '\| 3\| 2\| 1\| 0'
	expect_match "$(on h0 smpquery vlarb "$lid" 1)" 'WEIGHT: \|0x9 \|0x8 \|0x7 \|0x6 '
	expect_eq "$(on h0 smpquery portinfo "$lid" 1 | field LMC)" 2
	expect_match "$(on h0 smpquery nodedesc $((lid + 3)))" '\.h7$'
	# The LIDs of one port spread over both spines.
	expect_eq "$(for i in 0 1 2 3; do on h0 ibtracert "$(lid_of h0)" $((lid + i)); done |
		grep -o 'spine.' | sort -u | xargs)" 'spine0 spine1'
}

test_tables_arrive_whole() {
	start_gsad --topology fat-tree:2,36 --cold
	manage h0
	expect_eq "$(on h5 saquery -t 20000 NR | grep -c NodeRecord)" 702
	expect_eq "$(on h5 saquery -t 20000 LR | grep -c LinkRecord)" 2592
}

test_failover_and_the_return_of_the_built_in_sm() {
	local first second

	start_gsad --topology fat-tree:2,4
	echo 'sminfo_polling_timeout 300' >opensm.conf
	manage h1 -p 9
	first=$SPAWNED
	expect_eq "$(gsactl status --json | jq -r .subnet.manager)" attached
	expect_match "$(on h5 sminfo)" 'sm lid 2 .*priority 9 state 3'
	start_opensm h7 -p 1
	second=$SPAWNED
	wait_for prints SMINFO_STANDBY on h5 sminfo 8

	kill -KILL "$first"
	wait_for prints 'sm lid 8 .*SMINFO_MASTER' on h5 sminfo
	wait_for prints '\.h3$' on h5 saquery NR 4

	stop "$second"
	wait_for prints 'sm lid 1 .*SMINFO_MASTER' on h5 sminfo
	gsactl link down leaf0:3
	for lid in {1..14}; do
		on h1 perfquery "$lid" 1
	done
}

avoids() {
	local route

	route=$(on h0 ibtracert -t 100 1 "$2") && ! grep -q "$1" <<<"$route"
}

# With sweeps turned off, only a trap can tell OpenSM.
test_a_trap_makes_it_reroute_and_reactivate() {
	start_gsad --topology fat-tree:2,4
	manage h0 --sweep 0
	gsactl link down spine0:4
	wait_for avoids spine0 7
	wait_for avoids spine0 8
	expect_match "$(cat opensm-h0.log)" 'num:128 \(Link state change\)'
	gsactl link up spine0:4
	wait_for all_active h0
	gsactl node reboot leaf2
	wait_for all_active h0
	wait_for on h0 perfquery 5
}

test_m_key_options() {
	local key=0x1122334455667788

	echo $'[gsa]\nFullPacketDump = yes' >gsa.conf
	start_gsad -c gsa.conf --topology fat-tree:2,4
	printf 'm_key %s\nm_key_protection_level 2\nm_key_lease_period 600\n' $key >opensm.conf
	manage h0
	expect_clean_log h0
	expect_failure 'failed' on h1 smpquery -t 50 -y 0x5555666677778888 nodeinfo 5
	expect_eq "$(on h1 smpquery -y $key -K portinfo 5 1 | field Mkey)" $key
	expect_match "$(on h1 smpquery -y $key portinfo 5 1 | field MkeyViolations)" '^[1-9]'
	wait_for grep -q 'num:256' opensm-h0.log

	# A Set that is refused has the key twice over.
	expect_failure 'failed' on h1 ibportstate -y $key 9 2 width 8
	expect_match "$(cat gsad.log)" 'refused a MAD \(bad_mkey\)'
	expect_match "$(cat gsad.log)" 'refused a MAD \(invalid value'
	expect_no_match "$(tr -d ' ' <gsad.log; gsactl status --json; gsactl stats --json)" \
		'1122334455667788|5555666677778888'
}

partition() {
	start_gsad --topology fat-tree:2,4
	echo 'Default=0x7fff: ALL=limited, SELF=full, 0x0002c90300000081=full;' >partitions.conf
	manage h0 "$@"
	expect_match "$(on h0 smpquery pkeys 2)" '0: 0x7fff '
	on h1 perfquery 8
	expect_failure 'failed' on h1 perfquery -t 50 3
}

test_partitions_at_switch_ports() {
	partition
	expect_match "$(on h0 perfquery 10 1 | field PortXmitConstraintErrors)" '^[1-9]'
	wait_for grep -q 'num:259' opensm-h0.log
}

test_partitions_at_end_ports() {
	partition --part_enforce off
	expect_match "$(on h0 smpquery portinfo 3 1 | field PkeyViolations)" '^[1-9]'
	wait_for grep -q 'num:257' opensm-h0.log
}

test_the_built_in_sm_serves_the_partitions_that_it_finds() {
	start_gsad --topology fat-tree:2,4
	echo 'Default=0x7fff: ALL=limited, SELF=full;' >partitions.conf
	echo 'subnet_prefix 0xfec0000000000000' >opensm.conf
	manage h1
	stop "$SPAWNED"
	wait_for prints 'sm lid 1 ' on h3 sminfo
	gsactl node reboot h3
	expect_match "$(on h3 saquery -t 20000 NR 1)" '\.h0$'
	expect_match "$(on h3 ibaddr)" '^GID fec0::'
	expect_failure failed on h3 perfquery -t 50 3
}

test_performance_manager() {
	start_gsad --topology fat-tree:2,4
	printf 'perfmgr TRUE\nperfmgr_sweep_time_s 1\n' >opensm.conf
	manage h0
	gsactl counter ramp leaf2:3 SymbolErrorCounter 5
	wait_for grep -q 'SymbolErrorCounter.*"leaf2".*port 3' opensm-h0.log
	expect_no_match "$(grep -v SymbolErrorCounter opensm-h0.log)" 'ERR [0-9A-F]{4}'
}

run_tests "$@"
