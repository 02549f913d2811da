#!/bin/bash
# shellcheck disable=SC2016 # the dollars are sed's
# Cabling plans, other tools' files, and topology.conf. The counts for real files are those that
# come with them.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

needs opensm infiniband-diags slurmctld slurm-client

REAL=$TOP/../shared/formats

real_files() {
	[[ -d $REAL ]] || skip "no ../shared/formats"
}

# report ARGUMENT...: check's JSON, whether or not it finds an error.
report() {
	ibquery check --json "$@" || (($? == 6))
}

# plan_findings FABRIC PLAN...: a line for each.
plan_findings() {
	local plans=("${@:2}")

	report --from "$1" "${plans[@]/#/--plan=}" |
		jq -r '.findings[] | select(.check == "plan") | "\(.severity) \(.text); \(.advice)"'
}

plan_of() {
	ibquery discover --from "$1" --format plan
}

# size FILE: its nodes, switches and links.
size() {
	ibquery discover --from "$1" --json | jq -r \
		'[.nodes, [.nodes[] | select(.type == "switch")], .links] | map(length) | join(" ")'
}

checks_routes() {
	report --from "$1" | jq -e 'all(.not_run[]; .check != "credit-loop")'
}

test_a_fabric_fulfils_its_own_plan() {
	local fabric

	printf '%s\n' 'Switch 4 "S-10" # "=cmd|x, \x22y"' '[1] "H-20"[1]' '[2] "H-30"[1]' \
		'[3] "H-40"[1]' 'Ca 1 "H-20" # "twin"' 'Ca 1 "H-30" # "twin"' \
		'Ca 1 "H-40" # "a; b, c"' >odd.topo
	for fabric in fat-tree:3,4 torus:3,3,2 odd.topo; do
		plan_of $fabric >plan.csv
		expect_eq "$(plan_findings $fabric plan.csv)" ""
	done
	expect_no_match "$(<plan.csv)" '(^|,)"?='
}

test_each_kind_of_wrong_cable_is_one_finding() {
	plan_of fat-tree:2,4 >right.csv
	wrong() {
		sed "$1" right.csv >plan.csv
		plan_findings fat-tree:2,4 plan.csv | sed 's/ (plan.csv[^)]*)//'
	}

	expect_eq "$(wrong 's/,h0,/,x,/; s/,h5,/,h0,/; s/,x,/,h5,/')" "error two cables are swapped: \
h5:1 is on leaf2:2, and h0:1 is on leaf0:1; swap the plugs in leaf0:1 and leaf2:2"
	expect_match "$(wrong 's/,h3,/,h9,/')" '^error leaf1:2 is cabled to h3:1, and the plan says h9:1;'
	expect_match "$(wrong '/,h3,/d')" '^warning leaf1 has 1 cable that the plan lacks, in port 2, to h3:1;'
	expect_eq "$(wrong '$a leaf9,1,h20,1\nleaf9,2,h21,1' | cut -d';' -f1)" \
		'error leaf9 is missing, with 2 cables, to h20 and h21'
	expect_match "$(wrong '$a leaf0,1,h20,1')" '^error the plan has two cables in one port: leaf0:1;'
	expect_match "$(wrong '3,$d')" '^warning the plan names neither end of 12 cables'
}

test_a_pulled_cable_is_missing_and_a_silent_host_is_not() {
	start_gsad --topology fat-tree:2,4
	on h0 ibquery discover --format plan >plan.csv
	gsactl link down leaf2:3
	gsactl node mute h3
	failing on h0 ibquery check -t 200 --retries 1 --plan plan.csv --json >report.json
	expect_eq "$(jq -r '.findings[] | "\(.check) \(.nodes | sort | join(" "))"' report.json | sort)" \
		$'plan leaf2 spine0\nsilent leaf1'
}

test_a_plan_and_a_baseline_do_not_both_report_one_cause() {
	plan_of fat-tree:2,4 >plan.csv
	start_gsad --topology fat-tree:2,4
	gsactl exec -- ibquery -t 20000 snapshot good.snap >/dev/null
	gsactl link down leaf3:3
	gsactl link down leaf3:4
	gsactl link down leaf1:3
	gsactl link down h4:1
	gsactl exec -- ibquery -t 20000 snapshot now.snap >/dev/null
	report --from now.snap --plan plan.csv --baseline good.snap >report.json
	expect_eq "$(jq -r '[.findings[].check] | join(" ")' report.json)" 'plan plan plan'
	expect_eq "$(jq -r '[.findings[].hosts[]] | join(" ")' report.json)" 'h6 h7'
	jq -e 'all(.findings[].nodes; length == (unique | length))' report.json
}

test_a_sheet_gives_the_same_as_a_clean_plan() {
	printf '%s\n' 'Switch 8 "S-10" # "MF0;Leaf-1:MQM9700/U1"' '[1] "H-20"[1]' '[3] "H-30"[1]' \
		'[4] "H-40"[2]' '[5] "S-50"[7]' 'Ca 1 "H-20" # "gpu1 mlx5_0"' \
		'Ca 1 "H-30" # "gpu1 mlx5_1"' 'Ca 2 "H-40" # "old mlx4_0"' \
		'Switch 8 "S-50" # "MF0;core:MCS8500/L06/U2"' >fabric.topo
	printf '%s\r\n' 'Hall 2;;' '' 'Rack;Name;Port;"Cable' 'length";Name;Port' \
		'1;leaf-1;sw1p1;3;GPU1;1' '1;leaf-1;1/2/1;3;gpu1;mlx5_1/P1' '1;leaf-1;2/2;"1,5";old;2' \
		'1;leaf-1;6;;;' ';;;;;' 'Rack;Name;Port;;Name;Port' '1;#leaf-1;7;;gone;1' \
		$'2;core;Blade 6_Port 2/7;;leaf-1;Port\xc2\xa05' |
		iconv -f UTF-8 -t UTF-16 >sheet.csv
	expect_eq "$(plan_findings fabric.topo sheet.csv)" ""
}

test_a_bad_plan_is_refused_with_its_cause() {
	refused() {
		printf '%s\n' "${@:2}" >plan.csv
		expect_failure "plan.csv.*$1" ibquery check --from fat-tree:2,4 --plan plan.csv
	}

	refused 'no cabling plan' 'some prose'
	refused 'the output of ibnetdiscover' 'vendid=0x2c9'
	refused 'no column StartPort' 'StartDevice,EndDevice,EndPort'
	refused 'has no cables' 'From,From Port,To,To Port'
	refused '2: StartPort "abra" is no port' 'From,From Port,To,To Port' a,abra,b,1
	refused '2: the cable has no EndPort' 'From,From Port,To,To Port' a,1,b,
	refused 'quote on line 2 is never closed' 'From,From Port,To,To Port' '"a,1,b,1' a,2,c,1
}

test_real_plans() {
	real_files
	cd "$REAL/ndt"
	plan_findings two-leaves.topo two-leaves.ndt >"$OLDPWD/findings"
	cd -
	expect_eq "$(wc -l <findings)" 5
	expect_match "$(<findings)" ':15 is cabled to \S+ ibp203s0f0:1, .* ibp203s0f1:1 \(two-leaves.ndt:24'
	expect_match "$(<findings)" 'ibp213s0f0:1 is cabled to \S+:16, .*:17 \(two-leaves.ndt:25'
	expect_match "$(<findings)" 'SAT11-0102-0903-05IB0 is missing, with 2 cables \(two-leaves.ndt:26'
	expect_match "$(<findings)" '0902-01ib0\S+ has 1 cable .* port 17,'
	expect_match "$(<findings)" '0905-10ib0\S+ has 8 cables .* ports 9, .* 16,'
	expect_match "$(plan_findings fat-tree:2,4 "$REAL/spreadsheet/leaf-to-director.csv")" \
		'two cables in one port: DSM07-0101-0801-02IB1/L01/U1:1 \(\S+:4 and \S+\).* and 37 more'
}

test_real_listings() {
	real_files
	expect_eq "$(size "$REAL/lst/subnet.lst")" '65 62 172'
	expect_eq "$(size "$REAL/lst/RhinoBased512.no_sp2-3.lst.gz")" '710 198 2480'
	expect_eq "$(size "$REAL/lst/lab.opensm-subnet.lst")" '15 2 16'
	expect_eq "$(size "$REAL/lst/lab.ibdiagnet.lst")" '15 2 16'
	expect_eq "$(size "$REAL/lfts/plafrim.ports.txt")" '134 9 201'
	expect_eq "$(size "$REAL/db_csv/made.db_csv")" '4 1 3'

	cp "$REAL"/{lst/subnet.lst,fdbs/osm.fdbs,lfts/plafrim.*} .
	for file in subnet.lst plafrim.ports.txt; do
		checks_routes $file
		expect_eq "$(report --from $file | jq '[.findings[] | select(.check | test("route|loop"))]')" \
			'[]'
	done
}

test_what_the_tools_write_is_the_fabric_with_its_routes() {
	start_gsad --topology fat-tree:2,4,4xEDR --cold
	manage h0 -D 0x43
	wait_for test -s osm-h0/opensm-lfts.dump -a -s osm-h0/opensm-subnet.lst
	on h0 ibnetdiscover -p >monday.ports
	on h0 dump_fts >monday.dump_fts
	on h0 ibquery trace h1 h6 --json | jq -c '[.. | .from_port? | numbers]' >live
	expect_match "$(<live)" '^.1,[34],[1-4],1,'

	for file in monday.ports osm-h0/opensm-subnet.lst; do
		diff <(plan_of $file | wc -l) <(echo 17)
		diff live <(ibquery trace --from $file h1 h6 --json | jq -c '[.. | .from_port? | numbers]')
	done
	cp monday.ports tuesday.ports
	failing checks_routes tuesday.ports
}

# The controller reads the file, and scontrol shows what it made of it.
slurm_topology() {
	local port=$((20000 + BASHPID % 10000))

	ibquery discover --from "$1" --format slurm >topology.conf
	printf '%s\n' ClusterName=test "SlurmctldHost=$(hostname -s)(127.0.0.1)" "SlurmctldPort=$port" \
		AuthType=auth/none CredType=cred/none "SlurmUser=$(id -un)" MailProg=/bin/true \
		"PluginDir=$(dirname "$(find "$PEERS/" -name topology_tree.so)")" \
		"StateSaveLocation=$PWD" "SlurmctldPidFile=$PWD/pid" TopologyPlugin=topology/tree \
		CommunicationParameters=NoCtldInAddrAny "NodeName=$2 State=FUTURE" \
		"PartitionName=all Nodes=ALL" >slurm.conf
	spawn slurmctld.log slurmctld-wlm -Dc
	wait_for prints ^SwitchName scontrol show topology
	scontrol show topology
	stop "$SPAWNED"
}

test_slurm_takes_the_topology() {
	export SLURM_CONF=$PWD/slurm.conf
	LD_LIBRARY_PATH+=:$(dirname "$(find "$PEERS/" -name libslurmfull.so)")
	slurm_topology fat-tree:3,4 'h[0-15]' >shown
	expect_eq "$(grep -c 'Level=0' shown)" 8
	expect_match "$(<shown)" 'Level=2 .*Nodes=h\[0-15\]'
	expect_no_match "$(<slurmctld.log)" 'TOPOLOGY.*(warning|no switch)|fatal'
	slurm_topology torus:3,3,1 'h[0-8]' >shown
	expect_match "$(<shown)" 'SwitchName=gsad-root Level=1 .*Nodes=h\[0-8\]'
}

run_tests "$@"
