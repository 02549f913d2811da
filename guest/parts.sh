# shellcheck shell=bash
# Gets and builds what guests are made of, each part when it is first needed.
#
# It all goes under build/vm, which checkouts can share through a symbolic link:
#
#   root/            Debian's kernels, QEMU and the stock programs, unpacked
#   linux-SERIES/    a kernel uncompressed, and the modules that it needs to find its root
#   module-HASH/     a module, built from one version of its source for one kernel
#   updates-HASH/    a set of those, installed for modprobe
#   packages-HASH/   a set of further packages, unpacked
#
# The get_* functions leave the part's directory in PART.

VM=$(realpath -m "$TOP/build/vm")
ROOT=$VM/root
LIBRARIES=$ROOT/usr/lib/x86_64-linux-gnu

declare -A FLAVOURS=([6.1]=amd64 [6.12]=6.12-amd64)
HOST_PACKAGES=(qemu-system-x86 qemu-system-common qemu-system-data seabios zstd)
GUEST_PACKAGES=(busybox-static kmod netbase systemd udev rdma-core ibverbs-providers ibverbs-utils
	rdmacm-utils perftest infiniband-diags opensm iproute2 iputils-ping tcpdump ethtool
	dnsmasq-base isc-dhcp-server isc-dhcp-client)
BOOT_MODULES=(virtio_pci virtio_rng virtio_console 9pnet_virtio 9p overlay)
# Directories of drivers for what no guest has. depmod would spend most of its time on them.
ABSENT_HARDWARE=(sound gpu media staging wireless ethernet usb iio hwmon input hid comedi platform
	mtd bluetooth isdn hw)

# unpacked COMMAND...: runs it with the unpacked programs and libraries at hand.
unpacked() {
	PATH=$PATH:$ROOT/usr/bin LD_LIBRARY_PATH=$LIBRARIES "$@"
}

# kmod PROGRAM ARGUMENT...: its symbolic links point out of the root.
kmod() (
	unpacked exec -a "$1" "$ROOT/usr/bin/kmod" "${@:2}"
)

# unpack DIRECTORY PACKAGE...
unpack() {
	# Packages still put files in /bin and /lib, but guests get one merged /usr.
	mkdir -p "$1"/usr/{bin,sbin,lib} "$1"/{etc,var}
	[[ -L $1/lib ]] || ln -sf usr/{bin,sbin,lib} "$1"
	UNPACK_DIR=$1 "$TOP/tests/support/packages" unpack "${@:2}"
}

digest() {
	sha256sum | cut -c 1-12
}

# once NAME COMMAND...: has the command fill a directory, which exists only if it succeeded.
once() {
	PART=$VM/$1
	[[ -d $PART ]] || (
		flock 8
		[[ ! -d $PART ]] || exit 0
		rm -rf "$PART.new"
		mkdir "$PART.new"
		cd "$PART.new" || exit
		"${@:2}" >&2
		mv "$PART.new" "$PART"
	) 8>"$VM/.$1.lock"
}

# header_field IMAGE OFFSET SIZE: a number from the header of the x86 boot protocol.
header_field() {
	od -An -j "$2" -N "$3" -t "u$3" "$1"
}

# An emulated processor would spend seconds of each boot on decompressing. zstd reads xz too.
decompress_kernel() {
	local setup_sectors payload_offset payload_length

	setup_sectors=$(header_field "$1" 0x1f1 1)
	payload_offset=$(header_field "$1" 0x248 4)
	payload_length=$(header_field "$1" 0x24c 4)
	# The payload's last four bytes are its size.
	dd if="$1" bs=1M iflag=skip_bytes,count_bytes status=none count=$((payload_length - 4)) \
		skip=$(((setup_sectors + 1) * 512 + payload_offset)) | unpacked zstd -dc
}

# dependencies PACKAGE
dependencies() {
	apt-cache -o Dir::State::Lists="$ROOT/.apt/lists" -o Dir::Cache="$ROOT/.apt/cache" \
		depends "$1" | sed -n 's/.*Depends: //p'
}

build_kernel() {
	local module name tools

	RELEASE=$(dependencies "linux-image-${FLAVOURS[$1]}" | sed -n 's/^linux-image-//p')
	[[ $RELEASE ]] || fail "this machine's package sources have no linux-image-${FLAVOURS[$1]}"
	echo "$RELEASE" >release
	# Named, so that they are unpacked even where this machine has them installed.
	mapfile -t tools < <(dependencies "linux-headers-$RELEASE" | grep -E 'kbuild|-common$')
	unpack "$ROOT" "linux-image-$RELEASE" "linux-headers-$RELEASE" "${tools[@]}"
	# This Makefile names the common one by its installed path.
	sed -i 's|/usr/src/|../|' "$ROOT/usr/src/linux-headers-$RELEASE/Makefile"
	decompress_kernel "$ROOT/boot/vmlinuz-$RELEASE" >vmlinux

	index_modules
	mkdir modules
	kmod modprobe -d "$PWD" -S "$RELEASE" -C /dev/null --show-depends -a "${BOOT_MODULES[@]}" |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r module; do
		name=$(basename "$module" .xz)
		unpacked zstd -dcf <"$module" >"modules/$name"
		echo "$name"
	done >modules/order
	rm -r lib
}

# index_modules [FILE...]: makes lib/modules/RELEASE, with the kernel's own modules and these.
index_modules() {
	local own=$ROOT/lib/modules/$RELEASE tree=lib/modules/$RELEASE

	mkdir -p "$tree/updates"
	(($# == 0)) || cp "$@" "$tree/updates"
	cp "$own"/modules.{order,builtin,builtin.modinfo} "$tree"
	ln -s "$own/kernel" "$tree"
	echo "exclude ${ABSENT_HARDWARE[*]}" >"$tree/depmod.conf"
	kmod depmod -b "$PWD" -C "$tree/depmod.conf" "$RELEASE"
}

# get_kernel SERIES: with QEMU and the stock programs. Sets RELEASE and HEADERS.
get_kernel() {
	[[ $HOSTTYPE == x86_64 && -e /etc/debian_version ]] ||
		fail "guests run this machine's programs, so it must be Debian 12 on x86-64"
	[[ ${1:+${FLAVOURS[$1]-}} ]] || fail "there is no kernel \"$1\"; choose from: ${!FLAVOURS[*]}"
	unpack "$ROOT" "${HOST_PACKAGES[@]}" "${GUEST_PACKAGES[@]}"
	once "linux-$1" build_kernel "$1"
	RELEASE=$(<"$PART/release")
	HEADERS=$ROOT/usr/src/linux-headers-$RELEASE
}

build_module() {
	echo "Building $1 for Linux $RELEASE"
	cp -rL "$1" source
	# The caller's variables, such as DEBUG and MAKEFLAGS, are not for the kernel's make.
	env -i PATH="$PATH" LD_LIBRARY_PATH="$LIBRARIES" make -s -j"$(nproc)" -C "$HEADERS" \
		M="$PWD/source" W=1 CONFIG_DEBUG_INFO_BTF_MODULES= modules
	mv source/*.ko .
	strip --strip-debug ./*.ko
	rm -r source
}

# get_module DIRECTORY
get_module() {
	local hash

	hash=$(cd "$1" && find -L . -type f -exec sha256sum {} + | sort | cat - <(echo "$RELEASE") | digest)
	once "module-$hash" build_module "$1"
}

build_updates() {
	index_modules "$@"
	# Guests lay this over the real directory.
	rm "lib/modules/$RELEASE/kernel"
}

# get_updates DIRECTORY...: a layer for /usr, with the modules whose source is in the directories.
get_updates() {
	local source modules=()

	for source; do
		get_module "$source"
		modules+=("$PART"/*.ko)
	done
	once "updates-$(digest <<<"$RELEASE ${modules[*]#"$VM"}")" build_updates "${modules[@]}"
}

# get_packages PACKAGE...: apart from the root, so that a guest has only what it asked for.
get_packages() {
	once "packages-$(printf '%s\n' "$@" | sort -u | digest)" unpack_here "$@"
}

unpack_here() {
	unpack "$PWD" "$@"
	rm -r .apt
}
