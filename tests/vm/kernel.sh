# shellcheck shell=bash
# For the tests of kernel adapters. h1 is gsad0 and h14 is gsad1, on two leaves with four spines.

A=10.0.0.1 B=10.0.0.2

# shellcheck disable=SC2120
start_soft_subnet() {
	modprobe ib_gsad
	start_gsad --topology fat-tree:2,8 "$@"
	gsactl kernel add h1,h14 >/dev/null
}

# Each interface gets a network namespace, a or b, or the kernel would not use the fabric.
add_ipoib() {
	modprobe ib_ipoib
	ip netns add a
	ip netns add b
	ip link set ib0 netns a
	ip link set ib1 netns b
	bring_up a ib0 $A "$@"
	bring_up b ib1 $B "$@"
}

# bring_up NAMESPACE INTERFACE ADDRESS [MODE]
bring_up() {
	[[ ! ${4-} ]] || ip netns exec "$1" sh -c "echo $4 >/sys/class/net/$2/mode"
	ip -n "$1" address add "$3/24" dev "$2"
	ip -n "$1" link set "$2" up
}

in_a() {
	ip netns exec a "$@"
}

in_b() {
	ip netns exec b "$@"
}

# reaches ADDRESS [OPTION...]: from a.
reaches() {
	in_a ping -c 1 -W 1 "${@:2}" "$1"
}

listens_on_tcp() {
	prints ":$1 " ss -Hltn
}

# pair PROGRAM [OPTION...]: its server on gsad0 and its client on gsad1. Prints what the client does.
pair() {
	local server

	spawn server.log "$@" -d gsad0
	server=$SPAWNED
	wait_for listens_on_tcp 18515
	"$@" -d gsad1 localhost
	wait "$server"
}

# RDMA writes from gsad1 to gsad0, without end. SPAWNED is the writer.
start_stream() {
	local before

	before=$(port gsad0 counters/port_rcv_packets)
	spawn sink.log ib_write_bw -d gsad0 --run_infinitely
	wait_for listens_on_tcp 18515
	spawn stream.log ib_write_bw -d gsad1 --run_infinitely localhost
	wait_for has_received gsad0 $((before + 1000))
}

# has_received DEVICE PACKETS
has_received() {
	(($(port "$1" counters/port_rcv_packets) >= $2))
}

is_gone() {
	! kill -0 "$1"
}

drops() {
	gsactl stats --json | jq ".ports[0].drops.$1 // 0"
}
