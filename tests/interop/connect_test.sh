#!/bin/bash
# ibquery connect and the echo service, on a soft subnet.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

needs infiniband-diags opensm

start_subnet() {
	cat >fabric.topo <<-'EOT'
		Switch 4 "leaf"
		[1] "h0"[1]
		[2] "h1"[1]
		[3] "h2"[1]

		Hca 1 "h0"
		[1] "leaf"[1]

		Hca 1 "h1"
		[1] "leaf"[2]

		Hca 1 "h2"
		[1] "leaf"[3]
	EOT
	start_gsad --topology fabric.topo "$@"
}

# probe FROM ARGUMENT...: with time enough for a loaded machine.
probe() {
	on "$1" ibquery connect -t 10000 "${@:2}"
}

# fails_with STATUS REGEX COMMAND...
fails_with() {
	local output status=0

	output=$("${@:3}" 2>&1) || status=$?
	expect_match "$output" "$2"
	expect_eq "$status" "$1"
}

lid_of() {
	on "$1" ibstat | awk '/Base lid/ { print $3 }'
}

connections() {
	gsactl status --json | jq -r '.echo[0] | "\(.connections) of \(.accepted)"'
}

guid_of() {
	on "$1" ibstat -p
}

test_it_prints_each_step_and_leaves_nothing() {
	local output

	start_subnet
	output=$(probe h0 h1)
	expect_match "$output" 'path +[0-9.]+ +LID [0-9]+ to [0-9]+, SL 0, MTU 4096, 10 Gb/s'
	expect_match "$output" 'connect +[0-9.]+ +established'
	expect_match "$output" 'echo +[0-9.]+ +16 bytes of private data came back'
	expect_match "$output" 'disconnect +[0-9.]+ +confirmed'
	expect_eq "$(connections)" '0 of 1'
	expect_eq "$(probe h0 --json h1 | jq -c '[.ok, .via, .service_id, .steps[].step]')" \
		'[true,"cm","0x000000000106484b","path","connect","echo","disconnect"]'
}

test_every_form_of_dest() {
	local dest

	start_subnet
	for dest in h0 leaf 0,1,2 "$(guid_of h1)" "$(on h1 ibaddr -g | awk '{ print $2 }')" \
		"$(lid_of h1)"; do
		expect_match "$(probe h0 "$dest")" '^ok +yes'
	done
}

test_a_failure_names_the_step_and_the_reason() {
	start_subnet
	fails_with 4 'connect step failed: rejected: no listener for this service \(reason 8\)$' \
		probe h0 --service 0x1234 h1
	expect_eq "$(failing probe h0 --json --service 7 h1 |
		jq -c '[.ok, .failed_step, .reject_reason]')" '[false,"connect",8]'
	fails_with 5 'path step failed' probe h0 nobody

	gsactl node mute h1
	fails_with 3 'connect step failed: no answer from h1 in 2 attempts' \
		on h0 ibquery connect --retries 1 -t 1500 h1
	gsactl link down h2:1
	fails_with 5 'path step failed' probe h0 "$(guid_of h2)"
}

test_bad_usage() {
	start_subnet
	fails_with 2 'takes a service ID.*"ssh"' probe h0 --service ssh h1
	fails_with 2 'takes a service ID' probe h0 --service tcp:65536 h1
	fails_with 2 'CM knows no IP addresses' probe h0 192.0.2.1
}

test_the_port_can_be_set() {
	printf '[cm]\nEchoPort = 7000\n' >gsa.conf
	start_subnet -c gsa.conf
	fails_with 4 'reason 8' probe h0 h1
	probe h0 --service tcp:7000 h1
	probe h0 --service 0x01061b58 h1
}

test_steps_take_the_time_of_the_link() {
	start_subnet
	gsactl link delay h1:1 50ms
	expect_eq "$(probe h0 --json h1 | jq '[.steps[1:][].ms >= 100] | all')" true
}

test_it_gets_through_a_lossy_link() {
	local lid

	start_subnet
	lid=$(lid_of h1)
	gsactl link loss h1:1 25%
	for _ in {1..10}; do
		on h0 ibquery connect --retries 15 -t 200 "$lid"
	done
	expect_match "$(gsactl stats --json)" '"link_loss": *[1-9]'
	wait_for prints '^0 of 10$' connections
}

test_nodes_probe_each_other_at_once() {
	local from to pid pids=()

	start_subnet
	for _ in {1..4}; do
		for from in h0 h1 h2; do
			for to in h0 h1 h2; do
				on "$from" ibquery connect --retries 15 -t 2000 "$to" >>probes.log &
				pids+=($!)
			done
		done
	done
	for pid in "${pids[@]}"; do
		wait "$pid"
	done
}

test_under_opensm_partitions_decide() {
	start_subnet --cold
	cat >partitions.conf <<-EOT
		Default=0x7fff : ALL=limited, SELF=full;
		Pair=0x0002 : $(guid_of h1)=full, $(guid_of h2)=limited;
	EOT
	manage leaf
	expect_match "$(probe h2 "$(guid_of h1)")" 'private data came back'
	expect_match "$(probe h1 "$(guid_of h2)")" 'private data came back'
	fails_with 5 'path step failed' probe h0 "$(lid_of h1)"
}

run_tests "$@"
