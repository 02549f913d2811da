# shellcheck shell=bash
# What a test can do inside a guest. harness.sh sources this.

# A guest is often twenty times slower than its host, but no test takes this many seconds.
HUNG=400

# With two guests, the addresses of this one's eth0 and of the other's.
# shellcheck disable=SC2034
if [[ $GUEST == alpha ]]; then
	IP=192.0.2.1 IP6=2001:db8::1 PEER_IP=192.0.2.2 PEER_IP6=2001:db8::2
else
	IP=192.0.2.2 IP6=2001:db8::2 PEER_IP=192.0.2.1 PEER_IP6=2001:db8::1
fi

needs() {
	local package

	for package; do
		[[ -e $PEERS/.apt/done/$package ]] || fail "call 'needs $package' outside any test"
	done
}

# add_infiniband [pairs=N] [present=0]: vib0 cabled to vib1, in Init until there is a manager.
# shellcheck disable=SC2120
add_infiniband() {
	modprobe vib "$@"
}

# vib ADAPTER CONTROL [VALUE]: reads or writes one of the controls in module/controls.c.
vib() {
	if (($# > 2)); then
		echo "$3" >"/sys/kernel/debug/vib/$1/$2"
	else
		cat "/sys/kernel/debug/vib/$1/$2"
	fi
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
	modprobe -r rdma_ucm rdma_cm ib_cm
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

# start_opensm ADAPTER [OPTION...]: as on a soft subnet, so `manage ADAPTER` works too. With no
# switch to send traps, it finds a returning link by sweeping.
start_opensm() {
	mkdir -p "osm-$1"
	touch opensm.conf
	spawn "osm-$1/output.log" env OSM_TMP_DIR="$PWD/osm-$1" OSM_CACHE_DIR="$PWD/osm-$1" \
		opensm -g "$(guid_of "$1")" -F opensm.conf -P partitions.conf -f "$PWD/opensm-$1.log" \
		-d2 --sweep 2 --timeout 2000 "${@:2}"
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

	[[ ! -d /sys/module/vib ]] || rmmod vib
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
