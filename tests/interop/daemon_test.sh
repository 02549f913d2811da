#!/bin/bash
# The gsad command, its socket and its control connections.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
needs infiniband-diags socat

SHAPE=fat-tree:2,4

status_of() {
	"$@" >&2 && echo 0 || echo $?
}

test_a_command_gives_its_status_and_only_its_output() {
	export TMPDIR=$PWD/tmp
	mkdir tmp
	expect_eq "$(gsad --topology $SHAPE -- echo hello 2>&1)" hello
	expect_eq "$(status_of gsad --topology $SHAPE -- sh -c 'exit 7')" 7
	expect_eq "$(status_of gsad --topology $SHAPE -- sh -c 'kill -TERM $$')" 143
	expect_eq "$(status_of gsad --topology $SHAPE -- no-such-program)" 127
	expect_match "$(gsad --topology $SHAPE -- printenv GSAD_SOCKET)" "^$TMPDIR/gsad-"
	expect_eq "$(ls tmp)" ''
}

test_sigterm_goes_to_the_command() {
	spawn gsad.log gsad --topology $SHAPE -- \
		sh -c 'trap "exit 5" TERM; touch ready; while :; do sleep 0.05; done'
	wait_for test -e ready
	stop "$SPAWNED" && fail 'the status was lost'
	expect_eq $? 5
}

test_sigterm_exits_cleanly_in_the_midst_of_things() {
	start_gsad --topology $SHAPE
	gsactl link delay h7:1 1h
	gsactl link flap h6:1 --every 10ms
	spawn events.log gsactl events
	spawn query.log gsactl exec -- smpquery -t 600000 nodeinfo 8
	wait_for prints 'pool: [1-9]' gsactl status
	stop "$GSAD_PID"
	wait "$SPAWNED" && fail 'smpquery cannot have been answered'
	expect_eq "$(echo gsad.sock*)" 'gsad.sock*'
}

test_wrong_usage() {
	expect_failure 'unknown option --colder' gsad --colder
	expect_failure 'topology needs a value' gsad --topology
	expect_failure 'cold needs --topology' gsad --cold
	expect_failure 'a command goes after --' gsad --topology $SHAPE ibstat
	expect_failure 'nowhere.conf' gsad -c nowhere.conf --topology $SHAPE -- true
	expect_failure 'may have 107 bytes' gsad --topology $SHAPE --socket "$(printf %0200d 0)"
	expect_failure 'cannot reach gsad at .*start it' gsactl --socket "$PWD/none" status
}

test_the_socket_is_private_single_and_survives_a_crash() {
	start_gsad --topology $SHAPE
	expect_eq "$(stat -c %a gsad.sock)" 600
	expect_failure "another gsad \(process $GSAD_PID\)" gsad --topology $SHAPE --socket gsad.sock
	gsactl status
	kill -KILL "$GSAD_PID"
	wait "$GSAD_PID" || true
	start_gsad --topology $SHAPE
	on h0 smpquery nodeinfo 2

	echo precious >file
	expect_failure 'a file is in the way' gsad --topology $SHAPE --socket file
	expect_eq "$(cat file)" precious
}

test_status_and_stats() {
	printf '%s\n' '[gsa]' SendQDepth=11 RecvQDepth=12 PreAllocRecvBuffersPerPort=13 \
		MinBuffersToPostPerPort=9 MaxRecvBuffers=15 >gsa.conf
	start_gsad -c gsa.conf --topology $SHAPE
	expect_match "$(gsactl status)" '^pool: 0 of 13 buffers in use, .* 9 reserved, ceiling 15$'
	expect_match "$(gsactl status)" 'sending 0 of 11, receiving 0 of 12'
	on h0 smpdump 2 0x11
	expect_failure failed on h0 smpquery -t 50 nodeinfo 99
	expect_eq "$(gsactl stats --json | jq '.ports[0].received.smp')" 2
	expect_match "$(gsactl stats)" '^  no_route +[1-9]'
	expect_match "$(gsactl stats)" '^  smp +2 '
}

dumps() {
	grep -c 'refused a MAD' gsad.log || true
}

test_FullPacketDump_is_off_by_default_and_rate_limited() {
	echo '[gsa]' >gsa.conf
	start_gsad -c gsa.conf --topology $SHAPE
	on h0 smpdump 2 0x7777
	expect_eq "$(dumps)" 0

	echo 'FullPacketDump = yes' >>gsa.conf
	kill -HUP "$GSAD_PID"
	wait_for grep -q reloaded gsad.log
	on h0 smpdump 2 0x7777
	expect_match "$(cat gsad.log)" 'unsupported attribute.*: 0101010100000000 [0-9a-f]{16} 7777'
	gsactl node mute h7
	on h0 ibping -t 1 -f -c 1000 8 >ping.txt 2>&1 || true
	expect_match "$(gsactl stats)" 'node_muted +[0-9]{4}'
	(($(dumps) < 200)) || fail "$(dumps) dumps"
}

ask() {
	socat -t "$PATIENCE" - UNIX-CONNECT:gsad.sock
}

test_bad_control_requests() {
	start_gsad --topology $SHAPE
	expect_match "$(ask <<<'{nonsense')" '"error":"the request is not JSON'
	expect_match "$(ask <<<'{"command":"\u001b[2J"}')" 'has no command \\"\\\\x1b'
	expect_match "$(ask <<<'{"command":"link down","arguments":[7]}')" 'is not a port'
	expect_match "$(printf '{%2097151s' '' | ask)" 'a request may have 2097152 bytes'
}

# hold COUNT TEXT: connections that say TEXT, and then nothing more.
hold() {
	printf %s "$2" >"text$1"
	for ((i = 0; i < $1; i++)); do
		spawn "hold$1.log" socat -u "FILE:text$1,ignoreeof" UNIX-CONNECT:gsad.sock
		HOLDERS+=("$SPAWNED")
	done
}

test_unfinished_connections_harm_nobody_until_descriptors_run_out() {
	local HOLDERS=()

	start_gsad --topology $SHAPE
	hold 5 '{"command":'
	hold 6 ''
	on h0 smpquery nodeinfo 2
	gsactl status

	prlimit --pid "$GSAD_PID" --nofile=40
	hold 40 '{'
	wait_for grep -q 'out of descriptors' gsad.log
	kill "${HOLDERS[@]}" 2>/dev/null || true
	wait_for on h0 smpquery nodeinfo 2
	expect_match "$(gsactl status)" '^pool: 0 of'
}

test_a_command_finds_gsactl_without_a_path_to_it() {
	expect_match "$(PATH=/usr/bin "$BUILD/bin/gsad" --topology fat-tree:2,4 -- gsactl status)" '14 nodes'
}

peak_kilobytes() {
	awk '/^VmHWM/ { print $2 }' "/proc/$GSAD_PID/status"
}

# Built in one piece, the list of these 12,000 nodes would take 12 MB.
test_a_long_list_is_made_as_it_is_read() {
	local before

	start_gsad --topology fat-tree:3,36 --cold
	echo 5 >"/proc/$GSAD_PID/clear_refs"
	before=$(peak_kilobytes)
	expect_eq "$(gsactl nodes --json | jq '[.[].guid] | unique | length')" \
		"$(gsactl status --json | jq .subnet.nodes)"
	grep -q libasan "/proc/$GSAD_PID/maps" && return # it keeps what is freed
	(($(peak_kilobytes) - before < 3000))
}

run_tests "$@"
