#!/bin/bash
# Hardware mode without hardware: one gsad is attached to another's soft subnet.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/support/hardware.sh
. "$TOP/tests/support/hardware.sh"

needs infiniband-diags opensm

# attach_gsad NODES [LINE...]: with these lines in its gsa.conf. Sets HARDWARE_PID.
attach_gsad() {
	configure '[health]' 'Interval = 50ms' "${@:2}"
	HARDWARE_SOCKET=$PWD/hardware.sock
	spawn hardware.log gsactl exec --node "$1" -- gsad --socket "$HARDWARE_SOCKET" -c gsa.conf
	HARDWARE_PID=$SPAWNED
	wait_for prints mlx5_0/1 served_ports
}

lid_of() {
	on "$1" ibstat mlx5_0 1 | sed -n 's/.*Base lid: //p'
}

# pong NODE: the name that ibping gets from it.
pong() {
	on h0 ibping -t 10000 -c 1 "$(lid_of "$1")" | sed -n 's/^Pong from \(.*\) (Lid .*/\1/p'
}

sysstat() {
	on h0 ibsysstat -t 10000 "$(lid_of "$1")" "$2"
}

host_name() {
	sed 's/\.(none)$//;s/\.$//' <<<"$(uname -n).$(</proc/sys/kernel/domainname)"
}

test_soft_nodes_answer_with_their_description() {
	start_gsad --topology fat-tree:2,4
	expect_eq "$(pong h5)" h5
	expect_eq "$(sysstat h5 ping)" "sysstat ping succeeded"
	expect_eq "$(sysstat h5 host)" h5
	expect_match "$(sysstat h5 cpu)" '^cpu 0: model '
}

test_an_attached_gsad_answers_as_this_machine() {
	start_gsad --topology fat-tree:2,4
	attach_gsad h5
	expect_eq "$(pong h5)" "$(host_name)"
	expect_eq "$(sysstat h5 ping)" "sysstat ping succeeded"
	expect_eq "$(sysstat h5 host)" "$(host_name)"
	expect_eq "$(sysstat h5 cpu | grep -c '^cpu .* MHZ ')" "$(grep -c ^processor /proc/cpuinfo)"
	expect_eq "$(pong h4)" h4
	stop "$HARDWARE_PID"
	wait_for prints '^h5$' pong h5
}

test_settings_choose_ports_and_classes() {
	start_gsad --topology fat-tree:2,4
	attach_gsad h4,h5,h6 '[ports]' 'Exclude = mlx5_1' \
		'[port mlx5_2/1]' 'Ping = no' 'RecvQDepth = 500000'
	expect_eq "$(served_ports)" "mlx5_0/1 mlx5_2/1"
	expect_match "$(port_status mlx5_1/1 .reason)" 'left out by \[ports\]'
	expect_match "$(class_status mlx5_2/1 ibping)" '^false .*Ping = yes'
	expect_eq "$(port_status mlx5_2/1 .recv_depth)" 200000
	expect_eq "$(pong h4) $(pong h5) $(pong h6)" "$(host_name) h5 h6"

	configure '[ports]' 'Exclude = mlx5_0'
	kill -HUP "$HARDWARE_PID"
	wait_for prints '^mlx5_1/1 mlx5_2/1$' served_ports
	expect_eq "$(pong h4) $(pong h5) $(pong h6)" "h4 $(host_name) $(host_name)"
}

test_too_few_buffers_stop_only_the_last_port() {
	start_gsad --topology fat-tree:2,4
	attach_gsad h4,h5,h6 '[gsa]' 'PreAllocRecvBuffersPerPort = 60' 'MaxRecvBuffers = 130'
	expect_eq "$(served_ports)" "mlx5_0/1 mlx5_1/1"
	expect_match "$(port_status mlx5_2/1 .reason)" 'MaxRecvBuffers is 130; raise it'
	expect_eq "$(pong h5)" "$(host_name)"
}

test_a_class_that_is_taken_is_explained_and_claimed_on_reload() {
	local server

	start_gsad --topology fat-tree:2,4
	spawn server.log gsactl exec --node h5 -- ibping -S
	server=$SPAWNED
	wait_for prints "^$(uname -n)" pong h5
	attach_gsad h5
	expect_match "$(class_status mlx5_0/1 ibping)" '^false another program'
	expect_match "$(class_status mlx5_0/1 ibsysstat)" '^true'

	stop "$server" || true
	wait_for prints '^h5$' pong h5
	kill -HUP "$HARDWARE_PID"
	wait_for prints '^true' class_status mlx5_0/1 ibping
	expect_eq "$(pong h5)" "$(host_name)"
}

test_polling_follows_the_port() {
	start_gsad --topology fat-tree:2,4 --cold
	attach_gsad h5
	expect_eq "$(port_status mlx5_0/1 '"\(.state) \(.events)"')" "Init polling"
	manage h0
	wait_for grep -q 'mlx5_0/1: the port is Active' hardware.log
	expect_eq "$(port_status mlx5_0/1 .lid)" "$(lid_of h5)"
	gsactl link down h5:1
	wait_for grep -q 'mlx5_0/1: the link is down' hardware.log
}

reports_are_logged() {
	local gid

	gid=$(on h3 ibaddr -t 10000 | awk '{ print $2 }')
	attach_gsad h5 '[sa]' 'LogReports = yes'
	wait_for prints '^true' class_status mlx5_0/1 sa_reports
	gsactl link down h3:1
	wait_for grep -q "fabric report on $gid: .*(trap 65)" hardware.log
	gsactl link up h3:1
	wait_for grep -q "fabric report on $gid: .*(trap 64)" hardware.log
}

test_reports_from_opensm_are_logged() {
	start_gsad --topology fat-tree:2,4 --cold
	manage h0
	reports_are_logged
}

test_reports_from_the_stand_in_are_logged() {
	start_gsad --topology fat-tree:2,4
	reports_are_logged
}

subscriptions() {
	on h0 saquery -t 20000 --smkey 1 IIR | matching -c 'InformInfoRecord dump'
}

test_a_subscription_outlasts_a_manager_with_the_same_lid_but_not_gsad() {
	local manager

	start_gsad --topology fat-tree:2,4 --cold
	manage h0
	manager=$SPAWNED
	attach_gsad h5 '[sa]' 'LogReports = yes'
	wait_for prints '^1$' subscriptions
	stop "$manager"
	rm opensm-h0.log
	manage h0
	wait_for prints '^1$' subscriptions

	# Its first withdrawal is lost.
	spawn trace.log gsactl trace --class sa
	wait_for grep -q capturing trace.log
	gsactl node mute h0
	kill "$HARDWARE_PID"
	wait_for grep -q node_muted trace.log
	gsactl node unmute h0
	wait "$HARDWARE_PID"
	grep -q 'has not confirmed' hardware.log || expect_eq "$(subscriptions)" 0
}

test_a_flood_is_cut_and_others_are_answered() {
	start_gsad --topology fat-tree:2,4
	attach_gsad h5 '[gsa]' 'AnswersPerSecond = 80'
	spawn flood.log gsactl exec --node h1 -- ibping -t 1 -f "$(lid_of h5)"
	wait_for prints 'rate_limited +[1-9]' gsactl --socket "$HARDWARE_SOCKET" stats
	expect_eq "$(pong h5)" "$(host_name)"
}

test_a_port_that_requires_a_grh() {
	start_gsad --topology fat-tree:2,4
	export GSAD_REQUIRE_GRH=1
	expect_failure failed on h1 perfquery 8
	expect_eq "$(on h1 ibquery -t 20000 --json sa node | jq .count)" 14
	expect_eq "$(on h1 ibquery -t 20000 --json ping h7 | jq -r .host)" h7
	expect_failure 'needs a GRH, and the SA gave no path' on h1 ibquery -t 20000 ping 99
}

test_the_self_test_names_nothing_changes_nothing_and_finds_a_fault() {
	local manager

	start_gsad --topology fat-tree:2,4 --cold
	manage h0 --sweep 0
	manager=$SPAWNED
	spawn trace.log gsactl trace
	wait_for grep -q capturing trace.log
	on h4,h5 gsad --self-test >report.txt
	expect_eq "$(grep -c '^  passed state umad smp neighbor pma loopback sa path table$' report.txt)" 2
	expect_no_match "$(tail -n +2 report.txt)" 'h[45]|mlx5|[0-9a-f]{6}|::'
	wait_for grep -q '^.* h5:1 .* GetTable ' trace.log
	expect_no_match "$(<trace.log)" ' h[45]:1 .* (Set|Delete) '

	stop "$manager"
	expect_match "$(failing on h5 gsad --self-test)" '^  FAILED sa: refused'
}

test_it_outlives_its_ports() {
	start_gsad --topology fat-tree:2,4
	attach_gsad h5 '[sa]' 'LogReports = yes' 'Cache = yes'
	expect_match "$(class_status mlx5_0/1 path_cache)" '^false .*soft subnet'
	stop "$GSAD_PID"
	wait_for grep -q 'waiting for one' hardware.log
	expect_eq "$(served_ports)" ""
	stop "$HARDWARE_PID"
}

run_tests "$@"
