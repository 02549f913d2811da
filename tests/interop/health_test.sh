#!/bin/bash
# Link health and metrics: a gsad in hardware mode, attached to a soft subnet that breaks.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/support/node_service.sh
. "$TOP/tests/support/node_service.sh"
needs opensm prometheus curl

NODE=h1
METRICS=('[metrics]' 'Enable = yes' 'Port = 0')

# expect_findings TEXT: all that `gsactl health` prints.
expect_findings() {
	local output status=0

	output=$(node health) || status=$?
	expect_eq "$output" "$1"
	expect_eq $status $((${#1} > 0))
}

test_a_link_that_is_down_or_slow() {
	start_gsad --topology fat-tree:2,4
	gsactl link rate h1:1 4xEDR
	start_node '[health]' 'ExpectedRate = 4xEDR'
	expect_findings ''
	gsactl link down h1:1
	expect_findings 'mlx5_0/1: the link is down (Polling)'
	gsactl link up h1:1
	expect_findings ''
	gsactl link rate h1:1 1xEDR
	expect_findings 'mlx5_0/1: the link runs at 25 Gb/s (1xEDR), below the expected 100 Gb/s'
	printf '%s\n' '[health]' 'ExpectedRate = 4xEDR' '[port mlx5_0/1]' 'ExpectedRate = 25' >node.conf
	node reload
	expect_findings ''
}

test_flaps_between_two_polls() {
	start_gsad --topology fat-tree:2,4
	start_node '[health]' 'Interval = 1h'
	for _ in 1 2 3; do
		gsactl link down h1:1
		gsactl link up h1:1
	done
	expect_findings 'mlx5_0/1: the link went down 3 times in the last 10m'
}

test_rising_errors_reach_the_log_unasked_and_lapse() {
	start_gsad --topology fat-tree:2,4
	gsactl counter set h1:1 PortRcvErrors 5000
	start_node '[health]' 'Interval = 50ms'
	gsactl counter add h1:1 SymbolErrorCounter 9
	expect_findings ''
	gsactl counter add h1:1 SymbolErrorCounter 1
	wait_for grep -q 'mlx5_0/1: symbol_error rose by 10' node.log
	expect_eq "$(failing node health --json | jq -c '[.healthy, .findings[].counter]')" \
		'[false,"symbol_error"]'
	printf '%s\n' '[health]' 'Interval = 50ms' 'ErrorWindow = 1s' >node.conf
	node reload
	wait_for grep -q 'healthy again' node.log
	expect_eq "$(grep -c 'rose by' node.log)" 1
}

test_the_loss_of_opensm() {
	local opensm

	start_gsad --topology fat-tree:2,4 --cold
	manage h0
	opensm=$SPAWNED
	start_node '[health]' 'Interval = 100ms'
	kill -KILL "$opensm"
	wait_for grep -q 'no subnet manager answers' node.log
	expect_failure '^mlx5_0/1: no subnet manager answers at LID [1-9]' node health
	manage h2
	wait_for node health
}

test_a_soft_subnet_checks_its_default_node() {
	expect_eq "$(gsactl --socket absent health 2>/dev/null || echo $?)" 3
	start_gsad --topology fat-tree:2,4
	gsactl link down h1:1
	expect_match "$(gsactl health 2>&1)" 'only the default node.*h0:1'
	gsactl counter add h0:1 port_xmit_discards 100
	expect_failure '^h0:1: port_xmit_discards rose by 100' gsactl health
	expect_eq "$(gsactl status --json | jq .metrics)" null
}

test_a_frozen_daemon_is_unknown_health() {
	start_gsad --topology fat-tree:2,4
	kill -STOP "$GSAD_PID"
	expect_eq "$(gsactl health 2>said || echo $?)" 3
	expect_match "$(<said)" '^gsactl: gsad does not answer'
}

test_promtool_accepts_the_metrics() {
	local name

	start_gsad --topology fat-tree:2,4
	start_node "${METRICS[@]}"
	expect_match "$(node status --json | jq -r .metrics)" '^http://127.0.0.1:[1-9]'
	expect_match "$(scrape node.sock)" '^gsad_healthy 1'
	gsactl counter add h1:1 SymbolErrorCounter 12
	expect_failure symbol_error node health
	scrape node.sock >page
	promtool check metrics <page
	while read -r name; do
		expect_match "$(<"$TOP/docs/monitoring.md")" "\`$name\`"
	done < <(sed -n 's/^# TYPE gsad_\(\w*\).*/\1/p' page)
	expect_match "$(<page)" '^gsad_healthy 0'
	expect_match "$(<page)" '^gsad_link_finding\{port="mlx5_0/1",check="errors"\} 1'
	expect_match "$(<page)" '^gsad_link_errors_total\{port="mlx5_0/1",counter="symbol_error"\} 12'
	expect_match "$(<page)" '^gsad_mads_sent_total\{port="mlx5_0/1",class="sa"\} [1-9]'

	printf '%s\n' '[metrics]' 'Enable = yes' \
		"Port = $(node status --json | jq -r .metrics | grep -oP ':\K\d+')" >same.conf
	expect_failure 'cannot serve metrics.*in use' gsad -c same.conf --topology fat-tree:2,4 -- true
}

test_a_description_stays_inside_its_label_and_off_the_terminal() {
	printf '%s\n' "${METRICS[@]}" >gsa.conf
	printf '%s\n' 'Ca 1 "H-01" # "a"} 9\ '$'\xff\a''"' '[1] "H-02"[1]' '' \
		'Ca 1 "H-02" # "b"' '[1] "H-01"[1]' >odd.topo
	start_gsad -c gsa.conf --topology odd.topo
	scrape gsad.sock >page
	promtool check metrics <page
	grep -F 'node="a\"} 9\\ \\xff\\x07"' page
	gsactl link down H-02:1
	expect_failure '^a.*\\xff\\x07:1: the link is down' gsactl health
	expect_match "$(failing gsactl health --json | jq -r '.findings[0].port')" '\\xff\\x07:1$'
}

descriptors() {
	find "/proc/$GSAD_PID/fd" -mindepth 1 | wc -l
}

has_descriptors() {
	(($(descriptors) <= $1))
}

test_connections_that_never_finish_harm_nobody() {
	local port fd idle

	printf '%s\n' "${METRICS[@]}" >gsa.conf
	start_gsad -c gsa.conf --topology fat-tree:2,4
	port=$(gsactl status --json | jq -r .metrics | grep -oP ':\K\d+')
	idle=$(descriptors)
	trap '' PIPE
	for _ in {1..300}; do
		exec {fd}<>"/dev/tcp/127.0.0.1/$port"
		printf 'GET /metrics HTTP/1.1\r\nHost: ' >&"$fd"
	done
	expect_match "$(scrape gsad.sock)" '^gsad_healthy 1'
	has_descriptors $((idle + 66))
	# Not even one that keeps sending may stay.
	wait_for eval "! printf x >&$fd"
	wait_for has_descriptors "$idle"

	head -c 10000000 /dev/zero >"/dev/tcp/127.0.0.1/$port" || true
	expect_eq "$(curl -so /dev/null --noproxy '*' -w '%{http_code}' "127.0.0.1:$port/other")" 404
	expect_match "$(scrape gsad.sock)" '^gsad_healthy 1'
	stop "$GSAD_PID"
}

run_tests "$@"
