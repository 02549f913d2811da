#!/bin/bash
# Two guests reach each other over soft-RoCE. No gsad runs here.
# shellcheck source=tests/vm/harness.sh
. "$(dirname "$0")/harness.sh"

expect_rping() {
	peer spawn rping.log rping -s -a "$1" -p 7000 -C 3
	peer wait_for is_listening 7000
	expect_match "$(rping -c -a "$1" -p 7000 -C 3 -v)" 'ping data: rdma-ping-2'
}

test_rping_over_roce() {
	add_roce
	peer add_roce
	expect_rping "$PEER_IP"
}

test_rping_over_roce_and_ipv6() {
	add_roce
	peer add_roce
	expect_rping "$PEER_IP6"
}

test_the_peer_reports_output_and_failure() {
	expect_eq "$(peer uname -n)" beta
	expect_failure 'No such file' peer cat missing
	expect_failure 'expected: 2' peer expect_eq 1 2
	peer unload_kernel_cm
	expect_no_match "$(peer lsmod)" '^ib_cm'
	expect_match "$(lsmod)" '^ib_cm'
}

run_in_two_guests "$@"
