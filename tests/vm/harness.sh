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

# shellcheck source=tests/support/harness.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/harness.sh"

if [[ -n ${GUEST-} ]]; then
	# shellcheck source=tests/vm/guest.sh
	. "$TOP/tests/vm/guest.sh"
	return
fi

needs opensm infiniband-diags

# Emulation is slow enough without these defences; a fixed layout lets QEMU reuse translated code.
KERNEL_OPTIONS="console=ttyS0 quiet panic=-1 mitigations=off norandmaps init_on_alloc=0 audit=0
	cryptomgr.notests no_timer_check tsc=reliable nosoftlockup rcupdate.rcu_cpu_stall_suppress=1
	net.ifnames=0 systemd.unit=job.target systemd.show_status=error"

# write_job GUEST ARGUMENT...: what tests/vm/init finds in /job.
write_job() {
	mkdir -p "$1/etc"
	echo "$TOP" >"$1/checkout"
	echo "$1" >"$1/etc/hostname"
	{
		printf 'export GUEST=%q BUILD=%q HOME=/root PATH=/usr/sbin:/usr/bin\n' "$1" "$BUILD"
		printf '%q ' "$TEST_FILE" "${@:2}"
		echo '>/dev/vport*p1 2>&1'
		echo 'busybox poweroff -f'
	} >"$1/run"
}

share() {
	QEMU_OPTIONS+=(-virtfs "local,mount_tag=$1,path=$2,readonly=on,security_model=none,multidevs=remap")
}

# boot GUEST [QEMU-OPTION...]: runs the guest's job, and prints what that prints.
boot() {
	local vm=${BOOT%/*} QEMU_OPTIONS=("${@:2}")

	share usr /usr
	share packages "$vm/root/usr"
	share checkout "$TOP"
	share job "$1"
	LD_LIBRARY_PATH=$vm/root/usr/lib/x86_64-linux-gnu \
		exec setpriv --pdeathsig KILL "$vm/root/usr/bin/qemu-system-x86_64" \
		-L "$vm/root/usr/share/qemu" -L "$vm/root/usr/share/seabios" \
		-accel tcg -M q35,sata=off,smbus=off -m 1024 -no-reboot \
		-nodefaults -nic none -display none -serial "file:$1.console" \
		-kernel "$vm/kernel/vmlinux" -initrd "$BOOT/initrd" -append "${KERNEL_OPTIONS//$'\n'/}" \
		-device virtio-rng-pci -device virtio-serial-pci \
		-chardev file,id=output,path=/dev/stdout -device virtserialport,nr=1,chardev=output \
		"${QEMU_OPTIONS[@]}"
}

enter_workspace() {
	TEST_FILE=$(realpath "$0")
	BOOT=$("$TOP/tests/vm/prepare") || exit
	WORKSPACE=$(mktemp -d)
	trap 'end_jobs; rm -rf "$WORKSPACE"' EXIT
	cd "$WORKSPACE" || exit
}

# report [QEMU-OPTION...]: boots the guest that runs the tests. Its last line is the TAP plan.
report() {
	mkfifo output
	boot alpha "$@" >output &
	tee results <output &
	wait $!
	grep -q '^1\.\.' results && return
	echo "not ok - the guest ran to the end"
	tail -vn 40 ./*.console ./*.output 2>/dev/null | sed 's/^/#   /'
	return 1
}

run_in_guest() {
	enter_workspace
	write_job alpha "$@"
	report
}

# cable FROM TO NUMBER: sets CABLE to QEMU's options for one end. Neither is a host network.
cable() {
	CABLE=(-device "virtio-net-pci,netdev=cable,romfile=,mac=52:54:00:00:00:0$3"
		-netdev "dgram,id=cable,local.type=unix,local.path=$1.eth,remote.type=unix,remote.path=$2.eth"
		-chardev "pipe,id=peer,path=$1" -device "virtserialport,nr=2,chardev=peer")
	mkfifo "$1.in"
	ln -s "$1.in" "$2.out"
}

run_in_two_guests() {
	local beta_cable

	enter_workspace
	write_job alpha "$@"
	write_job beta
	cable beta alpha 2
	beta_cable=("${CABLE[@]}")
	cable alpha beta 1
	boot beta "${beta_cable[@]}" >beta.output 2>&1 &
	report "${CABLE[@]}"
}

run_under_systemd() {
	local units=alpha/etc/systemd/system unit

	enter_workspace
	write_job alpha "$@"
	mkdir -p "$units/job.target.wants" alpha/etc/rdma/modules
	# Without one, systemd takes this for a first boot and enables every service that it finds.
	printf '%032x\n' 1 >alpha/etc/machine-id
	touch alpha/etc/rdma/modules/{rdma,infiniband}.conf
	printf '%s\n' '[Unit]' 'Requires=basic.target' >"$units/job.target"
	printf '%s\n' '[Service]' 'ExecStart=/bin/bash /job/run' 'IgnoreSIGPIPE=no' \
		>"$units/job.service"
	ln -s ../job.service "$units/job.target.wants/"
	# Slow, and of no use to a guest that lives for a minute.
	for unit in ldconfig.service systemd-{udev-trigger,hwdb-update,journal-catalog-update}.service \
		systemd-binfmt.service timers.target; do
		ln -s /dev/null "$units/$unit"
	done
	mkdir "$units-generators"
	for unit in {,"${BOOT%/*}/root"}/usr/lib/systemd/system-generators/*; do
		ln -sf /dev/null "$units-generators/${unit##*/}"
	done
	report
}
