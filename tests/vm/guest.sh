# shellcheck shell=bash
# What a test can do inside a guest. harness.sh sources this.

# A guest is often twenty times slower than its host, but no test takes this many seconds.
HUNG=400
# Each try starts programs, which is most of what a guest costs.
# shellcheck disable=SC2034
PAUSE=0.25
TRACING=/sys/kernel/debug/tracing

# With two guests, the addresses of this one's eth0 and of the other's.
# shellcheck disable=SC2034
if [[ $GUEST == alpha ]]; then
	IP=192.0.2.1 IP6=2001:db8::1 PEER_IP=192.0.2.2 PEER_IP6=2001:db8::2
else
	IP=192.0.2.2 IP6=2001:db8::2 PEER_IP=192.0.2.1 PEER_IP6=2001:db8::1
fi

# The guest has its packages under /usr, and each further place to look slows every program's start.
PATH=$BUILD/bin:$BUILD/tests/tools:/usr/sbin:/usr/bin
unset LD_LIBRARY_PATH

needs() {
	:
}

# start_subnet [OPTION...]: a soft subnet beside the gsad under test. Host hN has LID N + 1, and
# each leaf has two hosts, on its ports 1 and 2. The built-in SM is on h0, unless it is --cold.
start_subnet() {
	modprobe ib_gsad
	SUBNET_SOCKET=$PWD/subnet.sock
	spawn subnet.log "$BUILD/bin/gsad" --socket "$SUBNET_SOCKET" -c /dev/null \
		--topology "${TOPOLOGY:-fat-tree:2,4}" "$@"
	wait_for has_text subnet.log listening
}

# has_text FILE TEXT: a condition that starts no program.
has_text() {
	[[ -e $1 && $(<"$1") == *"$2"* ]]
}

# subnet COMMAND...: gsactl for that subnet.
subnet() {
	"$BUILD/bin/gsactl" --socket "$SUBNET_SOCKET" "$@"
}

# add_infiniband [OPTION...]: such a subnet, whose h0 and h1 are the kernel's gsad0 and gsad1.
# shellcheck disable=SC2120
add_infiniband() {
	start_subnet "$@"
	subnet kernel add h0,h1
}

# probe FUNCTION [NAME=FETCH...]: notes each call of this function of the kernel's from now on.
probe() {
	echo "p:${1#*:} $*" >>"$TRACING/kprobe_events"
	echo 1 >"$TRACING/events/kprobes/enable"
}

# probed FUNCTION: prints a line for each of those calls.
probed() {
	sed -n "s/.* $1: //p" "$TRACING/trace"
}

# add_roce: rxe0 on eth0. `rdma link delete rxe0` removes it.
add_roce() {
	modprobe rdma_rxe
	rdma link add rxe0 type rxe netdev eth0
	wait_for is_active rxe0
}

needs_iwarp() {
	:
}

# add_iwarp: siw0 on eth0. The file must call needs_iwarp, outside any test.
add_iwarp() {
	modprobe siw
	rdma link add siw0 type siw netdev eth0
	wait_for is_active siw0
}

# Guests start with ib_cm loaded, as stock nodes do. This frees the CM class for one test.
unload_kernel_cm() {
	modprobe -r ib_ipoib rdma_ucm rdma_cm ib_cm
}

# port DEVICE FILE: from the port's directory in sysfs, such as state or gids/0.
port() {
	cat "/sys/class/infiniband/$1/ports/1/$2"
}

lid_of() {
	echo $(($(port "$1" lid)))
}

# guid_of DEVICE: its port's.
guid_of() {
	local gid

	gid=$(port "$1" gids/0)
	gid=${gid//:/}
	echo "0x${gid:16}"
}

is_active() {
	local device

	for device; do
		[[ $(<"/sys/class/infiniband/$device/ports/1/state") == *ACTIVE ]] || return
	done
}

# is_listening PORT: for librdmacm connections.
is_listening() {
	prints "LISTEN.*:$1 " rdma resource show cm_id
}

# start_opensm ADAPTER [OPTION...]: as on a soft subnet, so `manage ADAPTER` works too.
start_opensm() {
	mkdir -p "osm-$1"
	touch opensm.conf
	spawn "osm-$1/output.log" env OSM_TMP_DIR="$PWD/osm-$1" OSM_CACHE_DIR="$PWD/osm-$1" \
		opensm -g "$(guid_of "$1")" -F opensm.conf -P partitions.conf -f "$PWD/opensm-$1.log" \
		-d2 --timeout 2000 "${@:2}"
}

# peer COMMAND...: runs it in the other guest, and passes on its output and status. That guest has
# the test file's functions, and a shell and directory that last as long as the test, so that
# `peer start_gsad` and `peer spawn LOG COMMAND...` work. One command runs at a time, without input
# and without `set -e`; an expectation that fails there ends the programs spawned there.
peer() {
	local reply

	echo "${*@Q}" >&"$PEER_LINE"
	read -r -u "$PEER_LINE" reply
	eval "set -- $reply"
	[[ -z $2 ]] || printf '%s\n' "$2"
	[[ -z $3 ]] || printf '%s\n' "$3" >&2
	return "$1"
}

answer_peer() {
	printf '%d %q %q\n' "$1" "$(</run/peer.out)" "$(</run/peer.err)" >&"$PEER_LINE"
}

serve_peer() {
	local request status

	while read -r -u "$PEER_LINE" request; do
		status=0
		eval "$request" >/run/peer.out 2>/run/peer.err </dev/null || status=$?
		answer_peer "$status"
	done
}

boot_guest() {
	if [[ -e $(echo /dev/vport*p2) ]]; then
		exec {PEER_LINE}<>/dev/vport*p2
		modprobe virtio_net
	else
		modprobe dummy numdummies=0
		ip link add eth0 type dummy
	fi
	echo 0 >/proc/sys/net/ipv6/conf/eth0/accept_dad
}

# Undoes what the last test did to the devices, the modules and the network.
reset_guest() {
	local device

	if [[ -d $TRACING/events/kprobes ]]; then
		echo 0 >"$TRACING/events/kprobes/enable"
		: >"$TRACING/kprobe_events"
		: >"$TRACING/trace"
	fi
	[[ ! -d /sys/module/ib_gsad ]] || rmmod ib_gsad
	[[ ! -d /run/netns ]] || ip -all netns delete
	for device in /sys/class/infiniband/*; do
		[[ ! -e $device ]] || rdma link delete "${device##*/}"
	done
	[[ -d /sys/module/rdma_ucm && -d /sys/module/ib_umad ]] || modprobe -a ib_umad rdma_ucm
	ip -batch - <<-EOT
		link set eth0 up
		address replace $IP/24 dev eth0
		address replace $IP6/64 dev eth0
	EOT
	rm -rf /tmp/peer/*
}

# Prints the kernel's messages since the last call. Fails if it has found a fault in itself.
check_kernel() {
	local messages

	messages=$(dmesg --read-clear)
	[[ -z $messages ]] || tail -n 40 <<<"$messages"
	"$TOP/guest/kernel-faults" <<<"$messages" >/dev/null
}

# Ends the other guest's programs and prints their logs. Fails as check_kernel does, or if a
# sanitizer has reported.
finish_peer() {
	peer exit 0
	peer eval 'tail -vn 15 ./*.log 2>/dev/null; check_kernel && ! cat sanitizer.* 2>/dev/null'
}

give_up_after() {
	busybox sleep "$HUNG" &
	trap 'kill $!; exit' TERM
	wait
	echo "not ok - $1 hangs"
	echo w >/proc/sysrq-trigger
	{
		busybox ps -o pid,ppid,stat,args | grep -v '\[.*\]$'
		tail -vn 15 /tmp/tmp.*/{.output,*.log}
		dmesg | tail -n 100
	} 2>&1 | sed 's/^/#   /'
	kill -KILL $$
}

run_guest_test() {
	local result watchdog sound=true

	give_up_after "$1" &
	watchdog=$!
	{
		reset_guest
		[[ -z ${PEER_LINE-} ]] || peer reset_guest
		result=$(run_tests "$1")
		check_kernel || sound=false
		[[ -z ${PEER_LINE-} ]] || { echo "In the other guest:" && finish_peer; } || sound=false
	} >/run/notes 2>&1
	kill "$watchdog"
	$sound || result=${result/#ok/not ok}
	echo "$result"
	[[ $result == ok* ]] || sed 's/^/#   /' /run/notes
}

run_in_guest() {
	local name names=("$@")

	boot_guest
	dmesg --clear
	(($#)) || mapfile -t names < <(compgen -A function test_)
	for name in "${names[@]}"; do
		run_guest_test "$name"
	done
	echo "1..${#names[@]}"
}

run_under_systemd() {
	run_in_guest "$@"
}

run_in_two_guests() {
	if [[ $GUEST == alpha ]]; then
		run_in_guest "$@"
		return
	fi
	boot_guest
	dmesg --clear
	mkdir /tmp/peer
	while true; do
		run_test serve_peer /tmp/peer
		answer_peer $?
	done
}
