#!/bin/bash
# What the fabric's watcher tells: /metrics/fabric, the rules, the dashboard, events and top.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/support/node_service.sh
. "$TOP/tests/support/node_service.sh"
needs prometheus curl

NODE=h0
MONITORING=$TOP/packaging/monitoring

# start_watcher [LINE...]: with these lines under [fabric]. Sets URL.
start_watcher() {
	start_node '[metrics]' 'Enable = yes' 'Port = 0' '[fabric]' 'Watch = yes' 'Interval = 1s' "$@"
	URL=$(node status --json | jq -r .metrics)/fabric
	wait_for prints '^gsad_fabric_data_age_seconds' page
}

get() {
	curl -sf --noproxy '*' "$@"
}

page() {
	get "$@" "$URL"
}

# labels NODE PORT
labels() {
	echo "guid=\"$(on h0 ibquery nodeinfo "$1" --json | jq -r .node_guid)\",port=\"$2\""
}

events() {
	node fabric events --json "$@" | jq -r 'select(.key | not) | "\(.event) \(.nodes | join(","))"'
}

series() {
	grep -v '^#' | sed 's/ [^ ]*$//'
}

test_the_page_has_each_port_and_the_findings() {
	local h5 name

	start_gsad --topology fat-tree:2,4
	start_watcher
	h5=$(labels h5 1)
	gsactl counter add h5:1 SymbolErrorCounter 12
	gsactl link rate h6:1 1xSDR
	wait_for prints "^gsad_fabric_port_errors_total\{$h5,counter=\"symbol_errors\"\} 12$" page
	wait_for prints '^gsad_fabric_finding_start_time_seconds\{.*check="rate".* [1-9][0-9]{9}$' page
	page >text
	promtool check metrics <text
	expect_match "$(<text)" "^gsad_fabric_port_info\{$h5,node=\"h5[^\"]*\",type=\"adapter\",.*peer_port=\"2\",peer_node=\"leaf2\"\} 1$"
	expect_match "$(<text)" "^gsad_fabric_port_rate_bytes_per_second\{$h5\} 25000000000$"
	expect_match "$(<text)" "^gsad_fabric_port_rate_bytes_per_second\{$(labels h6 1)\} 250000000$"
	expect_eq "$(grep -c '^gsad_fabric_port_state{.* 4$' text)" 32
	expect_eq "$(series <text | sort | uniq -d)" ''
	while read -r name; do
		expect_match "$(<"$TOP/docs/fabric-metrics.md")" "\`${name#gsad_fabric_}\`"
	done < <(awk '$2 == "TYPE" { print $3 }' text)

	expect_eq "$(page -H 'Accept-Encoding: gzip' | gunzip | series | grep _port_)" \
		"$(series <text | grep _port_)"
	expect_match "$(page -H 'Accept-Encoding: gzip;q=0, identity')" '^gsad_fabric_links 16$'
}

test_fewer_series_and_none() {
	start_gsad --topology fat-tree:2,4
	start_watcher 'Series = compact'
	gsactl counter add h5:1 SymbolErrorCounter 2
	gsactl counter add h5:1 PortRcvErrors 3
	wait_for prints "\{$(labels h5 1),counter=\"cable\"\} 5$" page
	expect_eq "$(page | grep -c '^gsad_fabric_port_')" $((32 * 9))
	sed -i s/compact/summary/ node.conf
	node reload
	expect_no_match "$(page)" _port_
	stop_node
	start_node '[metrics]' 'Enable = yes' 'Port = 0'
	URL=$(node status --json | jq -r .metrics)/fabric
	expect_failure 404 page -S
	expect_failure Watch node fabric events
}

test_scrapes_that_stall_or_leave_harm_no_other() {
	local port fd

	start_gsad --topology fat-tree:2,36
	start_watcher
	port=$(grep -oP ':\K\d+' <<<"$URL")
	for i in {1..80}; do
		exec {fd}<>"/dev/tcp/127.0.0.1/$port"
		printf 'GET /metrics/fabric HTTP/1.1\r\nHost: x\r\n\r\n' >&$fd
		((i % 8)) || exec {fd}>&-
	done
	expect_eq "$(page --compressed | grep -c '^gsad_fabric_port_state')" 2592
	stop_node
}

test_the_alert_rules() {
	promtool check rules "$MONITORING/gsad-fabric.rules.yml"
	promtool test rules "$TOP/tests/interop/fabric_rules.yml"
}

# has_samples QUERY
has_samples() {
	get "$PROMETHEUS/api/v1/query" --data-urlencode "query=$1" | jq -e '.data.result | length > 0'
}

test_each_query_of_the_dashboard_has_an_answer_in_prometheus() {
	local instance query name count=0

	start_gsad --topology fat-tree:2,4
	start_watcher
	gsactl link rate h6:1 1xSDR
	for name in PortXmitData PortXmitWait PortRcvErrors; do
		gsactl counter ramp leaf2:1 $name 100
	done
	instance=$(cut -d/ -f3 <<<"$URL")
	printf '%s\n' 'global: {scrape_interval: 1s}' 'scrape_configs:' \
		"- {job_name: f, metrics_path: /metrics/fabric, static_configs: [targets: ['$instance']]}" \
		>prometheus.yml
	spawn prometheus.log prometheus --config.file prometheus.yml --storage.tsdb.path data \
		--web.listen-address 127.0.0.1:0
	wait_for grep -q 'Listening on.*address=127' prometheus.log
	PROMETHEUS=http://$(grep -oP 'Listening on.*address=\K\S+' prometheus.log)

	while read -r query; do
		query=${query//\$instance/$instance} query=${query//\$node/leaf2}
		wait_for has_samples "${query//\$__rate_interval/1m}"
		count=$((count + 1))
	done < <(jq -r '.panels[].targets[].expr, (.templating.list[] | select(.type == "query").query |
		capture("label_values\\((?<series>.*), (?<name>\\w+)\\)") |
		"count by (\(.name)) (\(.series))")' "$MONITORING/gsad-fabric.dashboard.json")
	expect_eq $count 16
	# The rules are tested on series that are made up, so see that these are the real names.
	grep -oP 'gsad_fabric_\w+(\{\w+="(error|link_downed)"\})?' \
		"$MONITORING/gsad-fabric.rules.yml" >names
	while read -r name; do
		has_samples "$name"
	done <names
}

test_events_outlast_a_kill_and_are_chosen_by_node_and_time() {
	local time

	start_gsad --topology fat-tree:2,4
	start_watcher
	gsactl link down h5:1
	wait_for prints link-down events
	wait_for prints finding-opened node fabric events
	kill -KILL "$NODE_PID"
	wait "$NODE_PID" || true
	gsactl link down leaf3:3
	printf '{"time":"20' >>state/fabric/fabric-events.jsonl
	start_watcher
	expect_match "$(<node.log)" 'skipping 1 damaged line of'
	wait_for prints 'leaf3.*while gsad was away' node fabric events
	gsactl link up h5:1
	wait_for prints link-up events

	expect_eq "$(events h5 | cut -d, -f1)" $'link-down h5\nlink-up h5'
	expect_eq "$(events leaf2:2)" "$(events h5)"
	expect_eq "$(events leaf2:1)" ''
	time=$(node fabric events --json | jq -r 'select(.event == "link-up").time')
	expect_match "$(events --since "$time")" '^link-up h5'
	expect_no_match "$(events --since "$time")" link-down
	expect_eq "$(events --since 1h)" "$(events)"
	expect_failure 'no node is called "h55"' node fabric events h55
	expect_failure 'not "soon"' node fabric events --since soon
}

test_a_switchs_reboot_is_one_event() {
	start_gsad --topology fat-tree:2,4
	start_watcher
	gsactl node reboot leaf2
	wait_for prints switch-reboot events
	gsactl node down spine1
	wait_for prints 'finding-opened' node fabric events spine1
	gsactl node up spine1
	wait_for prints 'switch-reboot spine1' events
	wait_for node fabric
	expect_eq "$(node fabric events --json | jq -r '"\(.event) \(.nodes[0])"')" \
		$'switch-reboot leaf2\nswitch-reboot spine1'
}

first_in() {
	node fabric top --count 1 --json | jq -r ".$1[0] | \"\(.from) \(.to) \(.percent)\""
}

test_top_has_the_busiest_and_the_most_congested() {
	start_gsad --topology fat-tree:2,4
	start_watcher
	gsactl counter ramp leaf1:3 PortXmitData 3000000000
	gsactl counter ramp leaf2:3 PortXmitData 100000000
	gsactl counter ramp leaf3:4 PortXmitWait 50000000
	gsactl counter ramp leaf2:3 PortXmitWait 1000
	wait_for prints '^leaf1:3 spine0:2 4[789]$' first_in busiest
	wait_for prints '^leaf3:4 spine1:4 0$' first_in congested
	expect_match "$(node fabric top --count 1)" '^leaf3:4 +spine1:4 +4xHDR '
	expect_eq "$(node fabric top --count 2 --interval 10ms --links 1 --json |
		jq '.busiest | length')" $'1\n1'
}

run_tests "$@"
