#!/bin/bash
# gsad's CM, its echo service and ibquery connect, against the kernel's CM.
# shellcheck source=tests/vm/harness.sh
. "$(dirname "$0")/harness.sh"
needs_iwarp

ECHO_PORT=18507
IPOIB=198.51.100.2
# Around the inline limit, up to the largest, and more of them than there are receives.
SIZES=(0 1 127 128 129 1024 16 16 16 16)
# A guest is slow.
SLOW=(-t 20000)

# start_echo [SETTING...]
start_echo() {
	printf '%s\n' '[cm]' 'Echo = yes' "$@" >gsa.conf
	start_gsad -c gsa.conf
}

# class NAME: whether the first port serves it, and the reason.
class() {
	gsactl status --json | jq -r --arg name "$1" 'first((.ports + .other_ports)[].classes[] |
		select(.class == $name)) | "\(.served): \(.reason)"'
}

connections() {
	gsactl status --json | jq -r '.echo[0] | "\(.connections) of \(.accepted)"'
}

expect_echo() {
	expect_match "$(ibquery connect "${SLOW[@]}" "$@")" 'echo .* 16 bytes came back'
}

expect_all_sizes() {
	peer timeout 30 echo_client "$IP" "$ECHO_PORT" "${SIZES[@]}"
}

test_roce_the_kernel_connects_to_our_cm() {
	unload_kernel_cm
	add_roce
	peer add_roce
	start_echo 'TakeClass = yes'
	expect_match "$(class cm)" '^true: .*locks'

	expect_match "$(peer rdma_client -s "$IP" -p "$ECHO_PORT")" 'end 0'
	peer expect_echo "$IP"
	peer expect_echo "$IP6"
	expect_all_sizes
	expect_failure '1025 bytes' peer echo_client "$IP" "$ECHO_PORT" 1025
	expect_failure 'RDMA_CM_EVENT_REJECTED, error 8' peer rping -c -a "$IP" -p 7000 -C 1
	wait_for prints '^0 of 5$' connections

	rdma link delete rxe0
	stop "$GSAD_PID"
}

test_roce_our_cm_connects_to_the_kernel() {
	unload_kernel_cm
	add_roce
	peer add_roce
	peer spawn server.log rdma_server
	peer wait_for is_listening 7471
	expect_match "$(ibquery connect "${SLOW[@]}" --raw-cm --service 7471 "$PEER_IP")" \
		'16 other bytes came back'
	peer wait_for grep -q 'end 0' server.log

	expect_failure 'connect step failed: rejected: no listener.*reason 8' \
		ibquery connect "${SLOW[@]}" --raw-cm "$PEER_IP"
	peer start_echo
	expect_echo --raw-cm "$PEER_IP"
	expect_echo --raw-cm "$PEER_IP6"
}

test_roce_librdmacm_works_beside_ib_cm() {
	add_roce
	peer add_roce
	start_echo 'TakeClass = yes' 'MaxConnections = 2'
	expect_match "$(class cm)" "^false: the kernel's ib_cm"
	expect_eq "$(class echo)" 'true: through librdmacm'

	peer expect_echo "$IP"
	peer expect_echo "$IP6"
	expect_match "$(peer rdma_client -s "$IP" -p "$ECHO_PORT")" 'end 0'
	expect_all_sizes
	wait_for prints '^0 of 4$' connections
	expect_failure 'no listener.*reason 8' ibquery connect "${SLOW[@]}" "$PEER_IP"
	expect_failure 'ib_cm.* owns the CM class' ibquery connect --raw-cm "$PEER_IP"
	expect_failure 'DEST is an IP address' ibquery connect 5
	expect_failure 'leads through rxe0/1' ibquery connect -C mlx5_0 "$PEER_IP"

	peer spawn first.log echo_client "$IP" "$ECHO_PORT"
	peer spawn second.log echo_client "$IP" "$ECHO_PORT"
	wait_for prints '^2 of 6$' connections
	expect_failure 'reason 28.*MaxConnections' peer ibquery connect "${SLOW[@]}" "$IP"
	# Another address is another peer, for which the first must make way.
	peer expect_echo "$IP6"
	wait_for prints '^1 of 7$' connections

	# The service must neither hold a device back, nor miss its return.
	rdma link delete rxe0
	add_roce
	wait_for prints '^0 of 0$' connections
	peer expect_echo "$IP"
	stop "$GSAD_PID"
}

test_librdmacm_holds_no_device_whatever_has_become_of_its_port() {
	add_roce
	peer add_roce
	start_echo '[ports]' 'Exclude = unserved'
	peer expect_echo "$IP"

	rdma dev set rxe0 name renamed
	wait_for prints 'renamed/1' gsactl status
	expect_eq "$(gsactl status --json | jq -r '.ports[0].events')" verbs
	peer expect_echo "$IP"
	rdma dev set renamed name unserved
	wait_for prints 'unserved/1: left out' gsactl status
	rdma link delete unserved

	# Another port keeps the listener open, so this one is asked without ever being served.
	add_infiniband
	rdma link add unserved type rxe netdev eth0
	wait_for is_listening "$ECHO_PORT"
	expect_failure 'reason 28.*no echo service' peer ibquery connect "${SLOW[@]}" "$IP"
	rdma link delete unserved
	stop "$GSAD_PID"
}

test_roce_is_left_alone_by_default() {
	unload_kernel_cm
	add_roce
	peer add_roce
	start_gsad -c /dev/null
	expect_match "$(class cm)" '^false: left to'
	expect_match "$(class echo)" '^false: off'
	expect_failure 'connect step failed: no answer' peer ibquery connect --retries 1 -t 2000 "$IP"
	modprobe rdma_ucm
	expect_failure 'reason 8' peer ibquery connect "${SLOW[@]}" "$IP"
}

test_iwarp() {
	add_iwarp
	peer add_iwarp
	start_echo
	expect_eq "$(gsactl status --json | jq -r '.other_ports[0].link_layer')" iWARP
	expect_eq "$(class echo)" 'true: through librdmacm'

	peer expect_echo "$IP"
	peer expect_echo "$IP6"
	# These two hang if siw overlooks their first message, as it may.
	wait_for prints 'end 0' peer timeout 30 rdma_client -s "$IP" -p "$ECHO_PORT"
	wait_for expect_all_sizes
	wait_for prints '^0 of [4-9]$' connections
	expect_failure 'no listener' ibquery connect "${SLOW[@]}" "$PEER_IP"
	rdma link delete siw0
	stop "$GSAD_PID"
}

test_infiniband_without_verbs_private_data_travels_in_both_directions() {
	local service=0x013f1234 kernel ours output

	unload_kernel_cm
	start_subnet
	subnet kernel add h0
	subnet kernel add h1 --quirks no-verbs
	start_echo '[port gsad1/1]' 'TakeClass = yes'
	expect_match "$(lsmod)" '^ib_cm'
	kernel=$(port gsad0 gids/0) ours=$(port gsad1 gids/0)

	output=$(cm_kernel_peer connect "$kernel" "$ours" $((0x01060000 + ECHO_PORT)) '. hello')
	expect_match "$output" 'CONNECT_RESPONSE 0  hello'
	expect_match "$output" 'DISCONNECTED 0'
	expect_match "$(cm_kernel_peer connect "$kernel" "$ours" "$service" hello)" 'REJECTED 8'

	# ib_cm stays out of gsad1.
	stop "$GSAD_PID"
	spawn accept.log cm_kernel_peer accept "$kernel" "$service" ''
	wait_for has_text accept.log listening
	expect_match "$(ibquery connect "${SLOW[@]}" -C gsad1 --raw-cm --service "$service" "$kernel")" \
		'private data came back'
	wait "$SPAWNED"
	expect_match "$(<accept.log)" ESTABLISHED

	spawn reject.log cm_kernel_peer reject "$kernel" "$service" $'not \e[1mtoday'
	wait_for has_text reject.log listening
	expect_failure 'refused by the service \(reason 28\); not .x1b\[1mtoday' \
		ibquery connect "${SLOW[@]}" -C gsad1 --raw-cm --service "$service" "$(lid_of gsad0)"
}

# gsad0 and gsad1 are four links apart. Their path has SL 3, MTU 4096 and the 56 Gb/s of one link.
add_distant_pair() {
	start_subnet --cold
	subnet link rate h7:1 4xFDR
	subnet kernel add h0,h7
	echo 'Default=0x7fff, ipoib, sl=3: ALL=full;' >partitions.conf
	manage gsad0 --qos
	# The offsets are those of struct ib_qp_attr.
	# shellcheck disable=SC2016
	probe rvt_modify_qp 'state=+0($arg2):u32 mtu=+8($arg2):u32 sl=+96($arg2):u8 rate=+97($arg2):u8'
}

# gsad0 goes to the namespace "client", so that the kernel takes gsad1's address for another node's.
add_ipoib() {
	modprobe -a ib_ipoib rdma_ucm
	ip -batch - <<-EOT
		netns add client
		link set ib0 netns client
		address add $IPOIB/24 dev ib1
		link set ib1 up
	EOT
	ip -n client -batch - <<-EOT
		address add 198.51.100.1/24 dev ib0
		link set ib0 up
	EOT
	wait_for client ping -c 1 -W 1 "$IPOIB"
}

client() {
	ip netns exec client "$@"
}

# expect_paths COUNT: the driver has made so many queue pairs Ready to Receive with that path.
expect_paths() {
	expect_eq "$(probed rvt_modify_qp | grep -c ' state=2 mtu=5 sl=3 rate=12$')" "$1"
}

expect_echo_over_ipoib() {
	expect_match "$(client ibquery connect "${SLOW[@]}" "$IPOIB")" 'echo .* 16 bytes came back'
}

test_infiniband_data_through_librdmacm() {
	local before

	add_distant_pair
	add_ipoib
	start_echo
	expect_eq "$(class echo)" 'true: through librdmacm'
	expect_echo_over_ipoib
	expect_paths 2
	before=$(port gsad1 counters/port_xmit_data)
	client echo_client "$IPOIB" "$ECHO_PORT" "${SIZES[@]}" 1024 1024 1024
	(($(port gsad1 counters/port_xmit_data) - before >= 1024)) || fail "no data has crossed the link"

	subnet link down h7:1
	expect_failure 'step failed' client ibquery connect -t 500 --retries 0 "$IPOIB"
	subnet link up h7:1
	wait_for client ibquery connect "$IPOIB"
}

test_infiniband_data_on_our_cm() {
	unload_kernel_cm
	add_distant_pair
	start_echo '[ports]' 'Include = gsad1' '[port gsad1/1]' 'TakeClass = yes'
	expect_eq "$(class echo)" "true: on gsad's own CM"
	expect_echo -C gsad0 --raw-cm "$(lid_of gsad1)"
	expect_paths 2

	# Now the kernel's CM calls. It stays out of gsad1, whose IPoIB can do without it.
	add_ipoib
	expect_echo_over_ipoib
	expect_paths 4
	client echo_client "$IPOIB" "$ECHO_PORT" "${SIZES[@]}"
	expect_failure '1025 bytes' client echo_client "$IPOIB" "$ECHO_PORT" 1025
	wait_for prints '^0 of 4$' connections
}

# expect_rping ADDRESS PORT
expect_rping() {
	peer spawn rping.log rping -s -a "$1" -p "$2" -C 3
	peer wait_for is_listening "$2"
	expect_match "$(rping -c -a "$1" -p "$2" -C 3 -v)" 'ping data: rdma-ping-2'
}

# No gsad runs here.
test_the_guests_reach_each_other() {
	add_roce
	peer add_roce
	expect_rping "$PEER_IP" 7000
	expect_rping "$PEER_IP6" 7001

	expect_eq "$(peer uname -n)" beta
	expect_failure 'No such file' peer cat missing
	expect_failure 'expected: 2' peer expect_eq 1 2
	peer wait
	peer unload_kernel_cm
	expect_no_match "$(peer lsmod)" '^ib_cm'
	expect_match "$(lsmod)" '^ib_cm'
}

run_in_two_guests "$@"
