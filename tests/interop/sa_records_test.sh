#!/bin/bash
# OpenSM configures a fabric and exits. gsad's SA must then say what OpenSM said.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
needs opensm infiniband-diags

# Two spines over four leaves, with hosts of every age. The last host has a port on two leaves.
mixed_topology() {
	local rates=(4xQDR 4xDDR 1xSDR 4xFDR 4xEDR 2xHDR 4xHDR 12xDDR 4xFDR10 2xFDR 1xHDR 8xQDR)
	local trunks=(4xHDR 4xEDR 4xFDR 2xEDR 4xHDR 2xFDR 12xQDR 4xHDR) leaf spine port host

	for spine in 0 1; do
		echo "Switch 8 \"spine$spine\""
		for leaf in 0 1 2 3; do
			echo "[$((leaf + 1))] \"leaf$leaf\"[$((spine + 5))] # ${trunks[2 * leaf + spine]}"
		done
		echo
	done
	for leaf in 0 1 2 3; do
		echo "Switch 8 \"leaf$leaf\""
		for port in 1 2 3; do
			host=$((3 * leaf + port - 1))
			echo "[$port] \"h$host\"[1] # ${rates[host]}"
		done
		((leaf > 1)) || echo "[4] \"twin\"[$((leaf + 1))] # 4xEDR"
		for spine in 0 1; do
			echo "[$((spine + 5))] \"spine$spine\"[$((leaf + 1))] # ${trunks[2 * leaf + spine]}"
		done
		echo
	done
	for host in "${!rates[@]}"; do
		printf 'Hca 1 "h%d"\n[1] "leaf%d"[%d] # %s\n\n' "$host" $((host / 3)) $((host % 3 + 1)) \
			"${rates[host]}"
	done
	printf 'Hca 2 "twin"\n[1] "leaf0"[4] # 4xEDR\n[2] "leaf1"[4] # 4xEDR\n'
}

# saquery_sorted NODE ARGUMENT...: without the fields that docs/sa.md lists.
saquery_sorted() {
	echo "saquery ${*:2}"
	on "$1" saquery -t 60000 --smkey 1 "${@:2}" |
		sed -E '/ClientReregister|StateChange|MulticastFDBTop|ActCount/d' |
		sed -E 's/(Block\.+)256$/\11/; s/(Block\.+)512$/\12/; s/(Block\.+)768$/\13/' |
		sort | uniq -c
}

# saquery_all NODE LID OTHER-LID: every query but ClassPortInfo. OpenSM has not read all of the
# switches' ports, so port tables are asked of NODE alone, and sa_survey compares the rest.
saquery_all() {
	local query name

	for query in NR "PIR $2" "SL2VL $2" PKTR "VLAR $2" IIR LR SR PR MCMR LFTR MFTR GIR SWIR SMIR \
		-N "-O $2" "-U $(on "$1" ibstat -p)" -s -g -m -x -S -I -D -p "NR $2" "PIR $2/1/128" \
		"LR $2" "--src-to-dst $2:$3" "PR --slid $2" "PR --dlid $3 --reversible 1 --mtu 0x84" \
		"PR --slid $2 --dlid $3 --service_id 7 --sl 2" "MCMR --mlid 0xc000"; do
		# shellcheck disable=SC2086
		saquery_sorted "$1" $query
	done
	name=$(on "$1" smpquery -t 20000 -D nodedesc 0 | field 'Node Description')
	saquery_sorted "$1" -L "$name"
	# Of several nodes with one name, this takes whichever comes first.
	[[ $name != h? ]] || saquery_sorted "$1" -l "$name"
	saquery_sorted "$1" -G "$name"
}

lid_of() {
	on "$1" smpquery -t 20000 -D portinfo 0 1 | field Lid
}

# compare_managers MANAGER "REQUESTER..." SAMPLES [OPENSM-OPTION...]. Without -Q, OpenSM would not
# read the SL-to-VL and arbitration tables.
compare_managers() {
	local manager requester

	manage "$1" -Q "${@:4}"
	for manager in opensm gsad; do
		for requester in $2; do
			saquery_all "$requester" "$(lid_of "$requester")" "$(lid_of "$1")"
			on "$requester" sa_survey "${SEED:-1}" "$3"
		done >$manager.txt
		[[ $manager == gsad ]] && break
		stop "$SPAWNED"
		wait_for prints 'SMINFO_MASTER' on "${2%% *}" sminfo
	done
	expect_match "$(grep -c '^PathRecord .*status 0 count [1-9]' gsad.txt)" '^[0-9]{2,}$'
	diff opensm.txt gsad.txt >differences.txt || fail "$(head -n 40 differences.txt)"
}

test_a_real_fabric() {
	real_topology psmn-x5
	start_gsad --topology psmn-x5.topo
	compare_managers 0x0002c90300080e84 0x003048c707b60000 100
}

test_a_generated_fabric() {
	mixed_topology >mixed.topo
	start_gsad --topology mixed.topo
	compare_managers h0 h4 400
}

test_with_lmc_and_partitions() {
	local guids=() host

	mixed_topology >mixed.topo
	start_gsad --topology mixed.topo
	for host in 1 2 3 4 5 6; do
		guids+=("$(on h$host ibstat -p)")
	done
	cat >partitions.conf <<-EOF
		Default=0x7fff,ipoib : ALL=limited, SELF=full, ${guids[5]}=full;
		Red=0x0102 : ${guids[0]}=full, ${guids[1]}=limited, ${guids[2]}=limited, ${guids[3]}=full;
		Blue=0x0201 : ${guids[0]}=full, ${guids[3]}=limited, ${guids[4]}=full;
	EOF
	compare_managers h0 "h1 h2 h6" 200 --lmc 2
}

run_tests "$@"
