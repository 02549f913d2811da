#!/bin/bash
# What a node's health says with no configuration. h5 is on port 2 of leaf2.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/support/node_service.sh
. "$TOP/tests/support/node_service.sh"
needs opensm curl infiniband-diags

METRICS=('[metrics]' 'Enable = yes' 'Port = 0')

start_fabric() {
	start_gsad --topology fat-tree:2,4 "$@"
}

# --local gives the switch 60 ms, which a busy test machine may not keep to. The full check waits.
local_verdict() {
	node health >/dev/null 2>&1 || true
	node health --local
}

# drains REGEX: the first line says why.
drains() {
	local report status=0

	report=$(FAILURES='' local_verdict) || status=$?
	expect_eq $status 1
	expect_match "${report%%$'\n'*}" "$1"
}

passes() {
	local_verdict
}

# Each finding's check, severity and blame.
findings() {
	{ node health --json || (($? == 1)); } |
		jq -r '[.findings[] | "\(.check) \(.severity) \(.blame)"] | unique | join(", ")'
}

cut_uplinks() {
	gsactl link down "$1:3"
	gsactl link down "$1:4"
}

test_a_link_below_what_both_ends_support() {
	start_fabric
	gsactl link rate h5:1 1xSDR
	start_node
	drains '^mlx5_0/1: the link runs at 2.5 Gb/s \(1xSDR\), below the 200 Gb/s \(4xHDR\) that both'
	expect_eq "$(findings)" 'rate error local'
	gsactl link rate h5:1 2xHDR
	drains '100 Gb/s \(2xHDR\)'
	printf '%s\n' '[health]' 'ExpectedRate = HDR100' >node.conf
	node reload
	passes
}

test_an_older_switch_makes_no_link_slow() {
	printf '%s\n' 'Switch 4 "S-01" # "old"' '[1] "H-02"[1] # "h5" 4xFDR10' '' \
		'Ca 1 "H-02" # "h5"' '[1] "S-01"[1] # "old" 4xFDR10' >old.topo
	start_gsad --topology old.topo
	start_node
	expect_eq "$(node health --json | jq -r '.ports[0].rate')" 4xFDR10
	gsactl link rate h5:1 4xQDR
	drains '\(4xQDR\), below the 40 Gb/s \(4xFDR10\)'
}

test_errors_at_the_switchs_end() {
	start_fabric
	start_node
	gsactl counter add leaf2:1 SymbolErrorCounter 5000
	gsactl counter add leaf2:2 PortXmitDiscards 5000
	expect_eq "$(findings)" ''
	gsactl counter add leaf2:2 SymbolErrorCounter 5000
	drains '^mlx5_0/1: symbol_error at the far end \(leaf2:2\) rose by 5000 '
}

test_errors_outlast_a_restart_until_they_are_forgotten() {
	start_fabric
	start_node
	gsactl counter add h5:1 SymbolErrorCounter 500
	drains 'symbol_error rose by 500'
	kill -KILL "$NODE_PID"
	wait "$NODE_PID" || true
	start_node
	drains 'symbol_error rose by 500'
	stop_node
	gsactl counter add h5:1 SymbolErrorCounter 20
	start_node
	drains 'symbol_error rose by 520'
	expect_failure 'no port is called "mlx5_9"' node health forget mlx5_9
	node health forget mlx5_0/1
	passes
	stop_node
	start_node
	passes
}

test_a_counter_that_is_stuck_at_its_ceiling() {
	start_fabric
	gsactl counter set h5:1 SymbolErrorCounter 65535
	start_node "${METRICS[@]}"
	passes
	expect_eq "$(findings)" 'saturated warning local'
	scrape node.sock >page
	grep -Fx 'gsad_link_saturated{port="mlx5_0/1",counter="symbol_error"} 1' page
	grep -Fx 'gsad_findings{severity="warning",blame="local"} 1' page
	grep -Fx 'gsad_healthy 1' page
	grep -Fx 'gsad_link_info{port="mlx5_0/1",link_layer="InfiniBand",node="h5"} 1' page
}

test_ports_that_the_settings_ask_for() {
	start_fabric
	start_node '[ports]' 'Include = mlx5_0, mlx5_1/1, hfi*'
	drains '^mlx5_1/1: \[ports\] Include names it, but it is not there$'
	grep 'mlx5_1/1: .* not there' node.log
	printf '%s\n' '[health]' 'ExpectedPorts = 2' >node.conf
	node reload
	drains '^1 of the 2 expected ports is Active$'
	stop_node
	start_node '[ports]' 'Include = mxl5_*'
	drains '^there is no RDMA port that fits \[ports\] Include$'
}

test_a_second_port_counts_once_it_has_been_up_or_is_named() {
	NODE=h5,h6
	start_fabric
	gsactl link down h6:1
	start_node
	expect_eq "$(findings)" ''
	echo $'[ports]\nInclude = mlx5_0 mlx5_1' >node.conf
	node reload
	drains '^mlx5_1/1: the link is down'
	: >node.conf
	node reload
	gsactl link up h6:1
	passes
	gsactl link down h6:1
	drains '^mlx5_1/1: the link is down'
	node health forget mlx5_1
	passes
	gsactl link down h5:1
	node health forget
	drains 'the link is down'
}

test_an_adapter_that_is_missing_after_a_restart() {
	NODE=h5,h6
	start_fabric
	start_node
	stop_node
	NODE=h5
	start_node
	drains '^mlx5_1/1: the device has gone'
	node reload
	drains '^mlx5_1/1: the device has gone'
	stop_node
	# The other one goes instead, and its name moves.
	NODE=h6
	start_node
	drains '^0x[0-9a-f]{16}/1: the device has gone'
	stop_node
	NODE=h7,h6
	start_node
	node health forget "$(failing node health --json | jq -r '.findings[0].port')"
	stop_node
	# A replacement.
	NODE=h4,h6
	start_node
	passes
}

test_a_switch_that_has_lost_every_uplink() {
	start_fabric
	start_node
	gsactl link down leaf2:3
	passes
	gsactl link down leaf2:4
	drains '^mlx5_0/1: the node is cut off: its switch, leaf2, has lost every uplink'
	expect_eq "$(findings)" 'uplinks error local'
	gsactl link up leaf2:3
	passes
}

test_a_node_that_starts_cut_off() {
	start_fabric
	cut_uplinks leaf2
	mkdir state
	expect_failure 'cut off' node health --local
}

test_opensm_leaves_its_routes_in_a_switch_that_is_cut_off() {
	start_fabric --cold
	manage h0
	cut_uplinks leaf2
	mkdir state
	expect_failure 'cut off' node health --local
}

test_a_dead_manager_raises_no_alert() {
	start_fabric --cold
	manage h0
	kill -KILL "$SPAWNED"
	start_node "${METRICS[@]}"
	expect_eq "$(findings)" 'manager warning fabric'
	passes
	expect_match "$(scrape node.sock)" '^gsad_healthy 1'
}

write_lone_switch() {
	printf '%s\n' 'Switch 4 "S-01" # "lone"' '[1] "H-02"[1]' '[2] "H-03"[1]' '' \
		'Ca 1 "H-02" # "h0"' '[1] "S-01"[1]' '' 'Ca 1 "H-03" # "h5"' '[1] "S-01"[2]' >lone.topo
}

test_a_lone_switch_is_not_cut_off_when_the_built_in_sm_is() {
	write_lone_switch
	start_gsad --topology lone.topo
	gsactl link down h0:1
	start_node
	passes
	gsactl link up h0:1
	passes
}

test_a_taken_metrics_port_stops_no_verdict() {
	local holder

	printf '%s\n' "${METRICS[@]}" >holder.conf
	start_fabric
	spawn holder.log gsad -c holder.conf --topology fat-tree:2,4 --socket "$PWD/holder.sock"
	holder=$SPAWNED
	wait_for scrape holder.sock
	start_node '[metrics]' 'Enable = yes' \
		"Port = $(gsactl --socket holder.sock status --json | jq -r .metrics | grep -oP ':\K\d+')"
	expect_match "$(<node.log)" 'cannot serve metrics.*in use'
	passes
	gsactl link rate h5:1 1xSDR
	drains 'runs at 2.5 Gb/s'
	stop "$holder"
	wait_for scrape node.sock
}

test_a_lone_switch_has_no_uplink_to_lose() {
	write_lone_switch
	start_gsad --topology lone.topo --cold
	manage h0
	kill -KILL "$SPAWNED"
	gsactl link down h0:1
	mkdir state
	node health --local
}

test_the_fabrics_errors_drain_nobody() {
	local counter

	start_fabric
	start_node
	for counter in PortXmitDiscards PortRcvRemotePhysicalErrors PortRcvConstraintErrors; do
		gsactl counter add h5:1 $counter 10
	done
	expect_eq "$(findings)" ''
	gsactl counter add h5:1 PortXmitDiscards 1000
	expect_eq "$(findings)" 'errors warning fabric'
	expect_match "$(passes)" 'port_xmit_discards rose by 1010 .*\(fabric warning\)$'
}

test_link_recoveries_and_a_threshold_by_any_name() {
	local name

	start_fabric
	start_node
	gsactl counter add h5:1 LinkErrorRecoveryCounter 9
	drains 'link_error_recovery rose by 9'
	for name in LinkErrorRecoveryCounter link_error_recovery link_recoveries; do
		printf '%s\n' '[health]' 'ErrorThreshold = 1' '[port mlx5_0]' "$name = 10" >node.conf
		node reload
		passes
	done
}

test_planned_reboots_are_no_flaps() {
	start_fabric
	for _ in 1 2 3; do
		start_node
		stop_node
		gsactl link down h5:1
		gsactl link up h5:1
	done
	start_node
	passes
}

test_a_damaged_state_file_is_set_aside() {
	start_fabric
	start_node
	stop_node
	truncate -s 100 state/health.json
	cp state/health.json cut
	start_node
	passes
	grep 'health.json is damaged' node.log
	cmp cut state/health.json.damaged
}

test_without_gsad_the_ports_are_judged_by_its_last_settings() {
	start_fabric
	gsactl link rate h5:1 4xEDR
	mkdir state
	drains '4xEDR'
	start_node '[health]' 'ExpectedRate = 4xEDR'
	stop_node
	echo 'ExpectedRat = 1' >>node.conf
	expect_failure 'unknown key' on_node gsad -c node.conf --socket "$PWD/node.sock"
	passes
	gsactl counter add leaf2:2 PortRcvErrors 50
	drains 'port_rcv_errors at the far end'
	drains 'port_rcv_errors at the far end'
	node health forget
	passes
}

# sent CLASS: by the node's service, on all ports.
sent() {
	scrape node.sock | awk -v class="class=\"$1\"" \
		'/^gsad_mads_sent_total/ && index($1, class) { sum += $2 } END { print sum }'
}

has_sent() {
	(($(sent "$1") >= $2))
}

test_four_ports_ask_the_sa_as_seldom_as_one_and_local_never_does() {
	local before start

	NODE=h4,h5,h6,h7
	start_fabric
	start_node "${METRICS[@]}" '[health]' 'Interval = 24h'
	before=$(sent sa)
	node health --local
	expect_eq "$(sent sa)" "$before"

	start=${EPOCHREALTIME/./}
	sed -i 's/24h/20ms/' node.conf
	node reload
	wait_for has_sent sa $((before + 5))
	# At most one in six intervals. A slow machine only makes this easier.
	before=$(($(sent sa) - before))
	((before <= 1 + (${EPOCHREALTIME/./} - start) / 120000))
}

test_a_key_on_the_switch_costs_one_try() {
	start_fabric
	gsactl link rate h5:1 1xHDR
	on h5 ibportstate -D 0,1 0 mkey 0x77 mkeyprot 2 >/dev/null
	start_node '[health]' 'Interval = 10ms'
	drains '\(1xHDR\), below the 200 Gb/s \(4xHDR\) that the port.s width allows'
	gsactl counter add h5:1 SymbolErrorCounter 10
	wait_for grep 'symbol_error rose' node.log
	expect_eq "$(on h5 smpquery -y 0x77 -D portinfo 0,1 0 | field MkeyViolations)" 2
}

run_tests "$@"
