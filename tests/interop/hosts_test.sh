#!/bin/bash
# Whole hosts, and libibverbs under the preload library, as stock tools see them.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
needs infiniband-diags ibverbs-utils opensm

# start_with DESCRIPTION...: one switch, with an adapter for each.
start_with() {
	local i

	{
		echo "Switch $# \"top\""
		for ((i = 1; i <= $#; i++)); do
			printf '\nHca 1 "a%s" # "%s"\n[1] "top"[%s]\n' $i "${!i}" $i
		done
	} >net
	start_gsad --topology net
}

# devices NAMES: as libibumad and libibverbs both list them.
devices() {
	local names

	names=$(on "$1" ibv_devices | awk 'NR > 2 { print $1 }')
	expect_eq "$(on "$1" ibstat -l | sort)" "$(sort <<<"$names")"
	xargs <<<"$names"
}

test_a_host_has_the_device_names_of_its_dump() {
	start_with 'gpu1 mlx5_10' 'gpu10 mlx5_0' 'gpu1 mlx5_2 ' 'old mlx4_0' 'io HCA-2' 'io HCA-1' \
		'twin mlx5_3' 'twin mlx5_3'
	expect_eq "$(devices gpu1)" 'mlx5_2 mlx5_10'
	expect_eq "$(devices GPU1)" 'mlx5_2 mlx5_10'
	expect_match "$(on gpu1 smpquery -C mlx5_10 -D nodedesc 0)" '\.gpu1 mlx5_10$'
	expect_eq "$(devices old)" mlx4_0
	expect_eq "$(GSAD_ADAPTERS=,east devices gpu1)" 'mlx5_2 east'

	expect_eq "$(devices io) $(devices twin)" 'mlx5_0 mlx5_1 mlx5_0 mlx5_1'
	expect_match "$(on io smpquery -C mlx5_1 -D nodedesc 0)" '\.io HCA-2$'
	expect_eq "$(devices gpu1,old)" 'mlx5_0 mlx5_1 mlx5_2'
	expect_eq "$(devices 'old mlx4_0') $(devices 'gpu1 mlx5_10')" 'mlx5_0 mlx5_0'
}

test_a_factory_description_makes_no_host() {
	start_with 'MT4123 ConnectX6 Mellanox Technologies'{,} 'localhost mlx5_'{0,1}
	expect_failure '2 nodes are called "MT4123"' on MT4123 true
	expect_failure '2 nodes are called "localhost"' gsactl node down localhost
}

test_a_host_is_powered_off_and_on() {
	start_gsad --topology rail:4,2
	gsactl node down h2
	expect_eq "$(on h0 ibhosts | grep -o '"h[0-9]' | sort | uniq -c | tr -d ' "' | xargs)" '2h0 2h1 2h3'
	expect_eq "$(on h2 ibstat | grep -c 'State: Down')" 2
	expect_eq "$(gsactl faults | grep -c '^off ')" 2
	expect_failure 'stays down until' gsactl link up leaf0:3
	gsactl node up h2
	expect_eq "$(on h2 ibstat | grep -c 'State: Active')" 2
	expect_match "$(on h0 smpquery nodedesc 6)" '\.h2 mlx5_1$'

	gsactl node down leaf1
	gsactl node down h0
	expect_eq "$(on h3 ibstat | grep -c 'State: Down')" 1
	gsactl faults clear
	on h3 ibnetdiscover >all
	expect_eq "$(grep -c ^Ca all)" 8
	expect_match "$(on h3 saquery -N)" 'h0 mlx5_1'
}

test_check_finds_nothing_on_sound_shapes() {
	local shape

	for shape in rail:1,8 rail:4,8 rail:33,2 dragonfly+:2,2 dragonfly+:5,8 dragonfly+:4,8; do
		expect_match "$(gsad --topology $shape -- ibquery check)" '^No findings'
	done
	expect_failure 'GROUPS must be from 2 to 5' gsad --topology dragonfly+:6,8 -- true
	expect_failure 'HOSTS is over the limit of 3937' gsad --topology rail:4294967295,8 -- true
}

test_check_finds_a_host_on_the_wrong_rails() {
	start_gsad --topology rail:4,4
	gsactl link remove 'h2 mlx5_0:1'
	gsactl link remove 'h2 mlx5_1:1'
	gsactl link add 'h2 mlx5_0:1' leaf1:3
	gsactl link add 'h2 mlx5_1:1' leaf0:3
	expect_match "$(on h0 ibquery check || true)" 'wrong rail: h2 mlx5_0:1 - leaf1:3.*h2 mlx5_1:1 - leaf0:3'
}

test_ibv_devinfo_shows_the_port_as_it_is() {
	local info

	start_gsad --topology rail:2,2
	gsactl link rate 'h1 mlx5_1:1' 2xNDR
	gsactl link down 'h1 mlx5_0:1'
	expect_match "$(on h1 ibv_devinfo -d mlx5_0)" 'state:\s+PORT_DOWN'
	info=$(on h1 ibv_devinfo -v -d mlx5_1)
	expect_match "$info" 'node_guid:\s+0002:c903:0000:0040$'
	expect_match "$info" 'vendor_id:\s+0x02c9$'
	expect_match "$info" 'state:\s+PORT_ACTIVE'
	expect_match "$info" 'port_lid:\s+4$'
	expect_match "$info" 'active_mtu:\s+4096'
	expect_match "$info" 'active_width:\s+2X'
	expect_match "$info" 'active_speed:\s+100.0 Gbps'
	expect_match "$info" 'GID\[  0\]:\s+fe80:0000:0000:0000:0002:c903:0000:0041$'
}

test_pkeys_and_gids_follow_opensm() {
	start_gsad --topology fat-tree:1,4 --cold
	printf '%s\n' 'Default=0x7fff : ALL=full ;' 'blue=0x12 : ALL=full ;' >partitions.conf
	manage h0
	on h1 verbs_queries
}

# watch_events DEVICE: of h1, in events.log.
watch_events() {
	spawn events.log gsactl exec --node h1 -- ibv_asyncwatch -d "$1"
	wait_for grep -q 'async event FD' events.log
}

events() {
	grep -o 'IBV_EVENT_\(PORT\|DEVICE\)[A-Z_]*' events.log | cut -d_ -f3- | xargs
}

test_ibv_asyncwatch_hears_its_own_adapter() {
	start_gsad --topology rail:2,2
	watch_events mlx5_1
	gsactl link down 'h1 mlx5_0:1'
	gsactl node down h1
	gsactl node up h1
	stop "$GSAD_PID"
	wait "$SPAWNED" || true
	expect_eq "$(events)" 'PORT_ERR PORT_ACTIVE DEVICE_FATAL'
	expect_match "$(<events.log)" 'IBV_EVENT_LID_CHANGE .*port 1$'
}

test_a_late_reader_of_events_ends_with_the_present_state() {
	start_gsad --topology fat-tree:1,4
	watch_events mlx5_0
	kill -STOP "$SPAWNED"
	gsactl link flap h1:1 --every 10ms
	wait_for prints 'LinkDownedCounter:\.+2[0-9][0-9]' on h0 perfquery 5 2
	gsactl link up h1:1
	on h1 ibportstate -D 0 1 lid 77
	kill -CONT "$SPAWNED"
	wait_for grep -q LID_CHANGE events.log
	expect_match "$(events)" 'PORT_ACTIVE$'
}

test_a_queue_pair_fails_with_its_reason() {
	start_gsad --topology fat-tree:1,4
	failing on h1 ibv_rc_pingpong -e 2>errors
	expect_match "$(<errors)" 'cannot make a queue pair on mlx5_0: a soft adapter carries management'
	expect_match "$(<errors)" "^Couldn't create QP"
}

run_tests "$@"
