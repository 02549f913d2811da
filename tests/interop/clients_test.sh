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

test_short_sends_do_not_wait_for_gsad() {
	play short_sends_need_no_verdict
}

test_killed_at_any_moment() {
	play killed
}

test_killed_while_another_process_shares_the_descriptor() {
	play killed_while_sharing
}

test_killed_just_before_waking_gsad() {
	play killed_at_the_doorbell
}

test_killed_while_watching_the_ring() {
	play killed_while_watching
}

test_a_child_closes_its_descriptor_and_uses_it() {
	play closed_in_a_child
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

test_a_send_whose_answer_is_dropped_times_out() {
	start_with_small_depths
	play dropped_answers
}

test_every_query_for_a_long_table_returns() {
	start_gsad --topology fat-tree:2,36
	play dropped_tables
}

test_a_reload_reaches_open_descriptors() {
	start_with_small_depths
	play reloaded_depths
}

test_a_half_read_message_takes_no_room() {
	start_with_small_depths
	play half_read
}

test_past_the_byte_limit_no_send_is_lost_in_silence() {
	play byte_limit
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

has_open_files() {
	(($(open_files) == $1))
}

test_a_wait_for_issm_fails_when_gsad_exits() {
	local before

	start_gsad --topology fat-tree:2,4
	spawn holder.log gsactl exec -- sh -c 'exec 3</dev/gsad/issm1; echo held; exec sleep infinity'
	wait_for grep -q held holder.log
	before=$(open_files)
	spawn waiter.log gsactl exec -- sh -c 'echo opening; exec 3</dev/gsad/issm1'
	wait_for grep -q opening waiter.log
	wait_for has_open_files $((before + 1))
	gsactl status
	stop "$GSAD_PID"
	! wait "$SPAWNED" || fail "it got issm"
}

run_tests "$@"
