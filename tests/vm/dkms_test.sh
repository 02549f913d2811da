#!/bin/bash
# Debian's dkms builds the module from the package, in trees of the test's own. Only a guest loads it.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=guest/parts.sh
. "$TOP/guest/parts.sh"

needs dkms
make -sC "$TOP" deb >/dev/null || exit
PACKAGE=$(echo "$TOP"/build/package/gsad-dkms_*.deb)

# dkms_build: for the kernel of the last get_kernel, with the warnings of W=1 as errors.
dkms_build() {
	dpkg-deb --extract "$PACKAGE" package
	mkdir tree
	# With a program to sign with, dkms would make a key under /var/lib.
	unpacked env -u MAKEFLAGS -u DEBUG sign_file=/dev/null KBUILD_EXTRA_WARN=1 KCFLAGS=-Werror \
		dkms build "gsad/$(dpkg-deb --field "$PACKAGE" Version)" -k "$RELEASE" \
		--dkmstree "$PWD/tree" --sourcetree "$PWD/package/usr/src" --kernelsourcedir "$HEADERS"
}

builds_and_loads_on() {
	get_kernel "$1"
	dkms_build || fail "$(cat tree/gsad/*/build/make.log)"
	expect_no_match "$(cat tree/gsad/*/"$RELEASE"/*/log/make.log)" 'warning:|WARNING:'
	expect_eq "$(GSAD_BUILD=$BUILD "$TOP/guest/run" --kernel "$1" --bare --timeout 300 <<-EOT
		modprobe rdmavt && insmod tree/gsad/*/$RELEASE/*/module/ib_gsad.ko* &&
			stat -c '%F %U %a' /dev/ib_gsad
	EOT
	)" 'character special file root 600'
}

test_linux_6_1() {
	builds_and_loads_on 6.1
}

test_linux_6_12() {
	builds_and_loads_on 6.12
}

test_a_kernel_without_rdmavt_is_passed_over() {
	get_kernel 6.1
	mkdir headers
	grep -v RDMAVT "$HEADERS/.config" >headers/.config
	HEADERS=$PWD/headers expect_failure BUILD_EXCLUSIVE dkms_build
}

test_gsad_does_not_need_the_package() {
	expect_no_match "$(dpkg-deb --field "$TOP"/build/package/gsad_*.deb Depends Recommends)" dkms
}

run_tests "$@"
