#!/bin/bash
# gsactl's faults, as stock tools see them. h7 has LID 8, and hangs on port 2 of leaf3, LID 12.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
needs infiniband-diags

start() {
	start_gsad --topology fat-tree:2,4
}

leaf_port() {
	on h0 smpquery portinfo 12 2 | field "$1"
}

leaf_counter() {
	on h0 perfquery 12 2 | field "$1"
}

expect_silence() {
	expect_failure failed on h0 smpquery -t 50 nodeinfo "$1"
}

test_a_link_goes_down_and_comes_back_before_the_command_returns() {
	start
	gsactl link down h7:1
	expect_eq "$(leaf_port LinkState)/$(leaf_port PhysLinkState)" Down/Polling
	expect_eq "$(leaf_counter LinkDownedCounter)" 1
	expect_silence 8
	gsactl link up leaf3:2
	expect_eq "$(leaf_port LinkState)" Active
	on h0 perfquery 8

	gsactl link down leaf3:3
	expect_match "$(on h0 ibtracert 1 7; on h0 ibtracert 1 8)" spine1
	expect_no_match "$(on h0 ibtracert 1 7; on h0 ibtracert 1 8)" spine0
}

test_link_up_enables_a_disabled_port() {
	start
	on h0 ibportstate 12 2 disable
	gsactl link up h7:1
	expect_eq "$(leaf_port LinkState)" Active
}

test_link_up_says_why_a_link_stays_down() {
	start
	on h0 ibportstate 12 2 width 1
	on h7 ibportstate -D 0 1 width 2
	gsactl link down h7:1
	expect_failure 'no enabled width or speed in common' gsactl link up h7:1
	gsactl link rate h7:1 4xHDR
	expect_eq "$(leaf_port LinkWidthActive)" 4X
}

test_flap() {
	start
	gsactl link flap h7:1 --every 20ms
	wait_for prints '^([5-9]|[0-9]{2,})$' leaf_counter LinkDownedCounter
	gsactl link up h7:1
	expect_eq "$(gsactl faults)" ''
}

test_rate() {
	start
	gsactl link rate h7:1 1xEDR
	expect_match "$(on h0 iblinkinfo -l)" '1X +25.78125 Gbps Active.*"h7".*Could be 4X'
	expect_match "$(on h7 ibstat)" 'Rate: 25$'
}

test_loss() {
	start
	gsactl link loss h7:1 100%
	expect_silence 8
	gsactl link loss h7:1 0
	expect_match "$(on h0 perfquery 8 | field PortRcvErrors)" '^[1-9]'
}

pool_is_idle() {
	[[ $(gsactl status --json | jq .pool.in_use) == 0 ]]
}

test_delay() {
	start
	gsactl link delay h7:1 1h
	expect_silence 8
	pool_is_idle
	gsactl link delay h7:1 1ms
	on h0 smpquery nodeinfo 8
	wait_for pool_is_idle
}

test_recabling() {
	start
	gsactl link remove h7:1
	gsactl link remove leaf0:2 h1:1
	gsactl link add h7:1 leaf0:2
	gsactl link add h1:1 leaf3:2 2xNDR
	expect_match "$(on h0 ibnetdiscover)" '^\[1\].*S-0002c90200000001"\[2\].*# lid 8 .*4xHDR'
	expect_match "$(on h0 ibnetdiscover)" '^\[1\].*S-0002c90200000004"\[2\].*# lid 2 .*2xNDR'
	expect_match "$(on h7 smpquery nodedesc 2)" '\.h1$'
}

test_a_muted_node_keeps_its_link() {
	start
	gsactl node mute h7
	expect_silence 8
	expect_eq "$(leaf_port LinkState)" Active
	gsactl node unmute h7
	gsactl node mute leaf3
	expect_silence 12
	on h0 smpquery nodeinfo 8
}

test_reboot_clears_the_node() {
	start
	gsactl counter set h7:1 SymbolErrorCounter 9
	gsactl node reboot h7
	expect_eq "$(on h0 perfquery 8 | field SymbolErrorCounter)" 0
	expect_eq "$(leaf_counter LinkDownedCounter)" 1
}

test_faults_are_listed_and_cleared() {
	local before listed

	start
	before=$(on h0 iblinkinfo)
	gsactl link down h1:1
	gsactl link flap h2:1 --every 1h
	gsactl link rate h3:1 12xNDR
	gsactl link rate h3:1 1xSDR
	gsactl link loss h3:1 0.5%
	gsactl link delay h4:1 50ms
	gsactl node mute h5
	gsactl counter ramp h6:1 PortXmitWait 1000
	expect_eq "$(gsactl faults)" "$(printf '%s\n' 'down  h1:1' 'flap  h2:1 3600s' 'rate  h3:1 1xSDR' \
		'loss  h3:1 0.5%' 'delay h4:1 0.05s' 'mute  h5' 'ramp  h6:1 PortXmitWait 1000/s')"
	expect_eq "$(gsactl faults --json | jq -c '.[3] | del(.command)')" \
		'{"node":"h3","guid":"0x0002c90300000040","port":1,"fault":"loss","percent":0.5}'
	listed=$(gsactl faults --json)
	gsactl faults clear
	jq -r '.[].command' <<<"$listed" | xargs -L 1 gsactl
	expect_eq "$(gsactl faults --json)" "$listed"
	gsactl faults clear
	expect_eq "$(gsactl faults --json)" '[]'
	expect_eq "$(on h0 iblinkinfo)" "$before"
}

test_mistakes_get_a_message_and_change_nothing() {
	start
	gsactl link remove h6:1
	expect_failure 'no node is called "h99"' gsactl link down h99:1
	expect_failure '"h1:1" is a port; name the node alone' gsactl node down h1:1
	expect_failure '"h1" has no port 2' gsactl link down h1:2
	expect_failure 'write NODE:NUMBER' gsactl link down h1
	expect_failure 'takes no cable' gsactl link down leaf0:0
	expect_failure 'h6:1 has no cable' gsactl link up h6:1
	expect_failure '"3xEDR" is not a rate' gsactl link rate h1:1 3xEDR
	expect_failure '"101%" is not a share' gsactl link loss h1:1 101%
	expect_failure '"50" is not a time' gsactl link delay h1:1 50
	expect_failure '"0" is not a period' gsactl link flap h1:1 --every 0
	expect_failure 'usage: gsactl link flap' gsactl link flap h1:1
	expect_failure 'h1:1 is cabled to leaf0:2' gsactl link add h6:1 h1:1
	expect_failure 'two different ports' gsactl link add h6:1 h6:1
	expect_failure '"fast" is not a rate' gsactl link add h6:1 leaf3:1 fast
	expect_failure 'not the other end' gsactl link remove h1:1 leaf0:1
	expect_failure 'no counter is called "Errors"' gsactl counter set h1:1 Errors 1
	expect_failure '"-1" is not a whole number' gsactl counter add h1:1 PortXmitWait -1
	expect_failure 'link takes: down, up, flap' gsactl link sideways h1:1
	expect_eq "$(gsactl faults)" ''
	expect_eq "$(gsactl status --json | jq .subnet.links_up)" 15
}

test_nodes_are_named_by_description_guid_or_identifier() {
	printf '%s\n' 'Switch 2 "S-0000000000000010" # "MF0;sw:1 "' \
		'[1] "H-0000000000000020"[1](21) # "twin" 4xQDR' \
		'[2] "H-0000000000000030"[1](31) # "twin" 4xQDR' \
		'Ca 1 "H-0000000000000020" # "twin"' '[1](21) "S-0000000000000010"[1] # 4xQDR' \
		'Ca 1 "H-0000000000000030" # "twin"' '[1](31) "S-0000000000000010"[2] # 4xQDR' >net
	start_gsad --topology net
	expect_failure '2 nodes .* 0x0000000000000020 .* 0x0000000000000030' gsactl ports twin
	for name in 0x30 0x31 0000000000000030 H-0000000000000030; do
		expect_eq "$(gsactl ports $name --json | jq '.[0].peer.port')" 2
	done
	gsactl link down 'MF0;sw:1:2'
	expect_match "$(gsactl ports 'MF0;sw:1')" '^2 +Down +Polling +- +- +twin +1$'
	expect_match "$(gsactl nodes)" '^0x0000000000000010 +switch +1 +2 +1 +no +MF0;sw:1 $'
}

test_events() {
	start
	spawn text.log gsactl events
	spawn json.log gsactl events --json
	wait_for grep -q following text.log
	wait_for grep -q following json.log
	gsactl link down h7:1
	gsactl link up h7:1
	wait_for grep -q 'link-up   leaf3:2 to h7:1 at 4xHDR' text.log
	expect_match "$(cat text.log)" 'Z link-down h7:1 to leaf3:2$'
	expect_match "$(cat text.log)" 'trap      leaf3:0 128 \(link state changed\)'
	wait_for grep -q '"event":"trap","node":"leaf3",.*"trap":128' json.log
}

run_tests "$@"
