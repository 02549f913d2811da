#!/bin/bash
# `gsactl sysfs` and `gsactl exec --sysfs`, as stock readers of sysfs see them.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
needs infiniband-diags opensm prometheus-node-exporter busybox-static curl

TREE=sys/class/infiniband
PORT=$TREE/mlx5_0/ports/1

# keep ARGUMENT...: starts `gsactl sysfs` in ./sys, and sets KEEPER.
keep() {
	rm -f sysfs.log
	spawn sysfs.log gsactl sysfs "$@" sys
	KEEPER=$SPAWNED
	wait_for grep -q keeping sysfs.log
}

needs_namespaces() {
	unshare -m true 2>/dev/null || unshare -Urm true 2>/dev/null ||
		skip "this machine allows no mount namespace"
}

test_node_exporter_sees_a_link_go_down() {
	local url

	start_gsad --topology fat-tree:2,4
	keep h1,h2
	spawn exporter.log prometheus-node-exporter --path.sysfs sys --web.listen-address 127.0.0.1:0 \
		--collector.disable-defaults --collector.infiniband
	wait_for grep -q 'Listening on.*127.0.0.1:[1-9]' exporter.log
	url=http://$(grep -om1 '127.0.0.1:[1-9][0-9]*' exporter.log)/metrics
	expect_match "$(curl -s --noproxy '*' "$url")" '^node_infiniband_state_id\{device="mlx5_1",port="1"\} 4'

	gsactl link down h2:1
	gsactl counter add h1:1 PortRcvErrors 7
	gsactl link rate h1:1 1xEDR
	curl -s --noproxy '*' "$url" >metrics
	expect_match "$(<metrics)" '^node_scrape_collector_success\{collector="infiniband"\} 1'
	expect_match "$(<metrics)" '^node_infiniband_state_id\{device="mlx5_1",port="1"\} 1'
	expect_match "$(<metrics)" '^node_infiniband_link_downed_total\{device="mlx5_1",port="1"\} 1'
	expect_match "$(<metrics)" '^node_infiniband_state_id\{device="mlx5_0",port="1"\} 4'
	expect_match "$(<metrics)" '^node_infiniband_port_errors_received_total\{device="mlx5_0".* 7'
	expect_match "$(<metrics)" '^node_infiniband_rate_bytes_per_second\{device="mlx5_0".* 3.125e\+09'
}

test_the_tree_is_current_when_a_fault_command_returns() {
	start_gsad --topology fat-tree:2,4
	keep h1
	for i in {1..20}; do
		gsactl link down h1:1
		expect_eq "$(<$PORT/state) $(<$PORT/phys_state)" '1: DOWN 2: Polling'
		gsactl link up h1:1
		expect_eq "$(<$PORT/state) $(<$PORT/counters/link_downed)" "4: ACTIVE $i"
	done
	gsactl link rate h1:1 1xSDR
	expect_eq "$(<$PORT/rate)" '2.5 Gb/sec (1X SDR)'
	gsactl counter set h1:1 SymbolErrorCounter 60000
	gsactl counter add h1:1 SymbolErrorCounter 60000
	gsactl counter set h1:1 PortXmitData 123456789012
	expect_eq "$(<$PORT/counters/symbol_error)" 65535
	expect_eq "$(<$PORT/counters/port_xmit_data)" 123456789012
}

test_the_tree_follows_opensm() {
	start_gsad --topology fat-tree:2,4 --cold
	keep h1
	expect_eq "$(<$PORT/state) $(<$PORT/lid)" '2: INIT 0x0'
	printf '%s\n' 'Default=0x7fff : ALL=full ;' 'blue=0x12 : ALL=full ;' >partitions.conf
	manage h0
	wait_for grep -q ACTIVE $PORT/state
	expect_eq "$(($(<$PORT/lid)))" "$(on h1 smpquery -D portinfo 0 1 | field Lid)"
	expect_eq "$(<$PORT/pkeys/0) $(<$PORT/pkeys/1)" '0xffff 0x8012'
}

test_tables_are_as_long_as_the_port_says() {
	start_gsad --topology fat-tree:2,4
	keep h1,leaf0
	expect_eq "$(find $PORT/gids -type f | wc -l) $(find $PORT/pkeys -type f | wc -l)" '8 128'
	cd $TREE/mlx5_1/ports/0 || return
	expect_eq "$(find gids -type f | wc -l) $(find pkeys -type f | wc -l)" '1 32'
}

test_readers_never_see_half_a_file() {
	local value first

	start_gsad --topology fat-tree:2,4
	keep h1
	find sys/class/infiniband | sort >before
	gsactl counter ramp h1:1 PortXmitData 1000000
	gsactl link flap h1:1 --every 20ms
	first=$(<$PORT/counters/port_xmit_data)
	until ((${value-0} > first + 1000000)); do
		read -r value <$PORT/state
		[[ $value == [1-4]:\ [A-Z]* ]] || fail "read the state '$value'"
		read -r value <$PORT/counters/port_xmit_data
	done
	find sys/class/infiniband | sort | diff before -
}

test_the_tree_goes_with_its_keeper_or_the_daemon() {
	start_gsad --topology fat-tree:2,4
	keep h1
	expect_failure 'another gsactl keeps' gsactl sysfs h2 sys
	expect_eq "$(<$TREE/mlx5_0/node_desc)" h1
	stop "$KEEPER"
	expect_eq "$(ls -A sys/class)" ''

	keep h1,h2
	kill -KILL "$KEEPER"
	wait "$KEEPER" || true
	keep --adapters hfi1_0 h3
	expect_eq "$(ls $TREE)" hfi1_0
	stop "$GSAD_PID"
	! wait "$KEEPER" || fail "the keeper did not fail"
	expect_eq "$(ls -A sys/class)" ''
}

test_a_stopped_keeper_holds_nothing_up_for_long() {
	start_gsad --topology fat-tree:2,4
	keep h1
	kill -STOP "$KEEPER"
	gsactl link down h1:1
	kill -CONT "$KEEPER"
	wait_for grep -q DOWN $PORT/state
}

test_bad_arguments_change_nothing() {
	expect_failure 'cannot reach gsad' gsactl --socket absent exec -- touch ran
	start_gsad --topology fat-tree:2,4
	expect_failure nowhere gsactl exec --node h0,nowhere -- touch ran
	expect_failure nowhere env SIM_HOST=nowhere gsactl exec -- touch ran
	expect_failure nowhere gsactl sysfs nowhere sys
	expect_failure 'cannot name an adapter' gsactl sysfs --adapters ../up h0 sys
	expect_failure 'two adapters would be named mlx5_1' gsactl sysfs --adapters mlx5_1 h0,h1 sys
	[[ ! -e ran && ! -e sys ]] || fail "something was made"

	mkdir -p $TREE/precious
	expect_failure 'will not replace' gsactl sysfs h0 sys
	expect_failure 'will not replace' gsactl sysfs h0 sys
	[[ -d $TREE/precious ]] || fail "a directory was lost"
}

test_ibstatus_agrees_with_ibstat() {
	local view=(gsactl exec --sysfs --node 'h1,h2' --adapters 'ibp1s0,ibp2s0' --) status

	needs_namespaces
	start_gsad --topology fat-tree:2,4
	gsactl link rate h2:1 4xFDR
	status=$("${view[@]}" ibstatus ibp2s0)
	expect_match "$status" 'state:\s+4: ACTIVE'
	expect_match "$status" 'rate:\s+56 Gb/sec \(4X FDR\)'
	expect_match "$status" 'default gid:\s+fe80(:[0-9a-f]{4}){7}$'
	expect_eq "$("${view[@]}" ibstat -l | xargs)" 'ibp1s0 ibp2s0'
	# Without the preload library, ibstat reads the tree.
	diff <("${view[@]}" ibstat) <("${view[@]}" env -u LD_PRELOAD ibstat)
}

# What NHC's check_hw_ib reads, and how a program finds its device files.
test_each_class_names_the_adapters_of_a_host() {
	local mad=sys/class/infiniband_mad verbs=sys/class/infiniband_verbs

	printf '%s\n' 'Switch 4 "s"' '[1] "a"[1]' '[2] "b"[1]' '' 'Hca 2 "a" # "gpu mlx4_0"' '' \
		'Hca 1 "b" # "gpu ibp2s0"' >net
	start_gsad --topology net
	keep gpu
	expect_eq "$(cat $mad/abi_version $verbs/abi_version | xargs)" '5 6'
	expect_eq "$(cat $TREE/mlx4_0/ports/1/{state,phys_state,rate} | xargs)" \
		'4: ACTIVE 5: LinkUp 10 Gb/sec (4X SDR)'
	expect_eq "$(cat $mad/umad*/{ibdev,port,dev} | xargs)" 'ibp2s0 mlx4_0 mlx4_0 1 1 2 231:0 231:1 231:2'
	expect_eq "$(xargs <$mad/issm2/uevent)" 'MAJOR=231 MINOR=66 DEVNAME=infiniband/issm2'
	expect_eq "$(cat $verbs/uverbs*/{ibdev,dev} | xargs)" 'ibp2s0 mlx4_0 231:192 231:193'
	expect_eq "$(ls $TREE/mlx4_0/device/infiniband_mad)" $'issm1\nissm2\numad1\numad2'

	spawn holder.log gsactl exec --node gpu -- bash -c 'exec sleep inf </dev/infiniband/issm2'
	wait_for grep -q '[2367abef]$' $TREE/mlx4_0/ports/2/cap_mask
	expect_match "$(<$TREE/mlx4_0/ports/1/cap_mask)" '[014589cd]$'
}

test_gsad_gives_its_command_a_tree() {
	needs_namespaces
	gsad --topology rail:2,3 --node h1 --sysfs -- sh -c "
		gsactl node down h1; cat /$TREE/*/node_desc /$TREE/*/ports/1/state
		exit 7" >seen || expect_eq $? 7
	expect_eq "$(xargs <seen)" 'h1 mlx5_0 h1 mlx5_1 h1 mlx5_2 1: DOWN 1: DOWN 1: DOWN'
	expect_failure 'need a command' gsad --topology rail:2,3 --sysfs
}

test_a_static_program_sees_a_live_tree() {
	local before

	needs_namespaces
	start_gsad --topology fat-tree:2,4
	before=$(ls /sys/class/net /sys/class)
	gsactl exec --sysfs --node h1 -- "$PEERS/bin/busybox" sh -c "
		cat /$PORT/state; gsactl link down h1:1; cat /$PORT/state /sys/class/net/lo/type
		exit 7" >seen || expect_eq $? 7
	expect_eq "$(xargs <seen)" '4: ACTIVE 1: DOWN 772'
	expect_eq "$(ls /sys/class/net /sys/class)" "$before"
}

test_sysfs_needs_no_privilege() {
	local user=()

	((EUID)) || user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	"${user[@]}" unshare -Urm true 2>/dev/null || skip "this machine allows no user namespace"
	cp -r "$BUILD"/{bin,lib} .
	chmod -R a+rwX .
	expect_eq "$("${user[@]}" bin/gsad --topology fat-tree:2,4 -- \
		bin/gsactl exec --sysfs -- sh -c "id -u; cat /$PORT/state" | xargs)" \
		"$("${user[@]}" id -u) 4: ACTIVE"
}

run_tests "$@"
