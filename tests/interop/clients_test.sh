#!/bin/bash
# No attached program can hurt another, or leave anything behind.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

open_files() {
	local files=(/proc/"$GSAD_PID"/fd/*)

	echo ${#files[@]}
}

is_as_new() {
	(($(open_files) <= $1)) && ! grep -q gsad-ring "/proc/$GSAD_PID/maps" &&
		gsactl status --json | jq -e '.pool.in_use == 0 and .clients == []'
}

# play SCENE: runs one of tests/tools/umad_clients.c, and checks that gsad recovers.
play() {
	local before

	[[ -v GSAD_PID ]] || start_gsad --topology fat-tree:2,4
	before=$(open_files)
	on h0,h7 umad_clients "$1"
	wait_for is_as_new "$before"
}

drops() {
	gsactl stats --json | jq "[.. | .$1? // empty] | add"
}

start_with_small_depths() {
	printf '[gsa]\nSendQDepth = 16\nRecvQDepth = 16\n' >gsa.conf
	start_gsad -c gsa.conf --topology fat-tree:2,4
}

test_a_thousand_clients_at_once() {
	play crowd
}

test_a_window_of_4000() {
	play wide_window
}

test_a_flood_that_is_never_read() {
	play flood
	(($(drops recv_queue_full) >= 20000 - 8192))
}

test_stopped_with_replies_pending() {
	play stopped
}

test_killed_at_any_moment() {
	play killed
}

test_killed_while_another_process_shares_the_descriptor() {
	play killed_while_sharing
}

test_a_fork_after_opening() {
	play forked
}

test_garbage_in_the_ring() {
	play garbage
	expect_match "$(<gsad.log)" 'umad_clients \(pid [0-9]+\) wrote garbage'
}

test_gsad_runs_out_of_descriptors() {
	start_gsad --topology fat-tree:2,4
	prlimit --pid "$GSAD_PID" --nofile=64
	play descriptors_run_out 2>errors
	expect_match "$(<errors)" '^libgsad-umad: .*Too many open files'
}

test_send_depth_is_per_descriptor() {
	start_with_small_depths
	play send_depth
	expect_eq "$(drops send_queue_full)" 1
}

test_recv_depth_is_per_descriptor() {
	start_with_small_depths
	play recv_depth
	expect_eq "$(drops recv_queue_full)" 5
}

test_status_lists_the_clients() {
	needs infiniband-diags
	start_gsad --topology fat-tree:2,4
	spawn ibping.log gsactl exec --node h3 -- ibping -S
	wait_for prints '"program": *"ibping"' gsactl status --json
	expect_eq "$(gsactl status --json | jq -c '.clients[] | [.pid, .send_depth]')" "[$SPAWNED,8192]"
}

test_a_killed_gsad_fails_its_clients_and_restarts() {
	local client

	start_gsad --topology fat-tree:2,4
	spawn client.log gsactl exec --node h0,h7 -- umad_clients outlives_gsad
	client=$SPAWNED
	wait_for grep -q busy client.log
	kill -KILL "$GSAD_PID"
	wait "$client"
	start_gsad --topology fat-tree:2,4
	play forked
}

run_tests "$@"
