# shellcheck shell=bash
# A test file for a real kernel sources this, defines test_* functions and ends with one of:
#
#   run_in_guest "$@"         one guest
#   run_in_two_guests "$@"    two, joined by an Ethernet cable; see `peer`
#   run_under_systemd "$@"    one, with systemd as process 1
#
# The file runs first on the host, where `needs` must be called, and then again as root in the
# guest, which sees the checkout at the same path. Each test starts without any RDMA device. It has
# what tests/support/harness.sh and guest.sh offer, and fails if the kernel warns.
#
# KERNEL and DEBUG=1 are as for `make guest`. A file adds any option of guest/run to GUEST_OPTIONS.

# shellcheck source=tests/support/harness.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/harness.sh"

if [[ -n ${GUEST-} ]]; then
	# shellcheck source=tests/vm/guest.sh
	. "$TOP/tests/vm/guest.sh"
	return
fi

KERNEL=${KERNEL:-6.1}
GUEST_OPTIONS=(--kernel "$KERNEL" --bare --env "BUILD=$BUILD")
[[ ${DEBUG-} != 1 ]] || GUEST_OPTIONS+=(--debug)

needs() {
	GUEST_OPTIONS+=(--packages "$*")
}

# needs_iwarp: for a file that calls add_iwarp.
needs_iwarp() {
	local source

	source=$("$TOP/tests/vm/siw-source" "$KERNEL") || exit
	GUEST_OPTIONS+=(--module "$source")
}

# boot GUEST [TEST...]: runs this file there.
boot() {
	local argument options=("${GUEST_OPTIONS[@]}" --hostname "$1" --env "GUEST=$1")

	for argument in "${CABLE[@]}"; do
		options+=(--qemu "$argument")
	done
	GSAD_BUILD=$BUILD exec setpriv --pdeathsig TERM \
		"$TOP/guest/run" "${options[@]}" "$TEST_FILE" "${@:2}" 2>&1
}

enter_workspace() {
	TEST_FILE=$(realpath "$0")
	WORKSPACE=$(mktemp -d)
	trap 'end_jobs; rm -rf "$WORKSPACE"' EXIT
	cd "$WORKSPACE" || exit
}

# report [TEST...]: boots the guest that runs the tests.
report() {
	boot alpha "$@" &
	wait $! && return
	echo "not ok - the guest ran to the end with a sound kernel"
	tail -vn 40 ./*.output 2>/dev/null | sed 's/^/#   /'
	return 1
}

run_in_guest() {
	enter_workspace
	report "$@"
}

# cable FROM TO NUMBER: sets CABLE to QEMU's options for one end. Neither is a host network.
cable() {
	CABLE=(-device "virtio-net-pci,netdev=cable,romfile=,mac=52:54:00:00:00:0$3"
		-netdev "dgram,id=cable,local.type=unix,local.path=$1.eth,remote.type=unix,remote.path=$2.eth"
		-chardev "pipe,id=peer,path=$1" -device "virtserialport,nr=2,chardev=peer")
}

run_in_two_guests() {
	enter_workspace
	mkfifo alpha.in beta.in
	ln -s alpha.in beta.out
	ln -s beta.in alpha.out
	cable beta alpha 2
	boot beta >beta.output &
	cable alpha beta 1
	report "$@"
}

run_under_systemd() {
	GUEST_OPTIONS+=(--systemd)
	run_in_guest "$@"
}
