#!/bin/bash
# The source against Enterprise Linux 8's compiler and glibc, and the nearest libraries that
# conda-forge has. Its rdma-core is newer than EL8's, but the usual build has an older one.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

PACKAGES=(gcc_impl_linux-64=8.5 sysroot_linux-64=2.28 libevent=2.1.8 jansson=2.14 libpcap=1.9.1
	zlib=1.2.11 libunistring=0.9.10 libsystemd0=249 rdma-core=53)
EL8=$TOP/build/el8
ROOT=$EL8/root
GLIBC=$ROOT/x86_64-conda-linux-gnu/sysroot/lib64

make_root() {
	command -v micromamba >/dev/null || fail "this needs micromamba, to fetch gcc 8 and glibc 2.28"
	rm -rf "$ROOT"
	micromamba create --yes --prefix "$ROOT" --override-channels --channel conda-forge \
		"${PACKAGES[@]}" >/dev/null
	# What conda-forge lacks comes from Debian, and the tests below hold it to EL8's interface.
	cp -r /usr/include/{systemd,ini.h,csv.h} "$ROOT/include"
	cp /usr/lib/x86_64-linux-gnu/lib{inih,csv}.a "$ROOT/lib"
	ln -sf libsystemd.so.0 "$ROOT/lib/libsystemd.so"
	echo "${PACKAGES[*]}" >"$ROOT/packages"
}

# The warnings of gcc 8 that later versions dropped as false are no errors here.
build() {
	grep -qsxF "${PACKAGES[*]}" "$ROOT/packages" || make_root
	env -u MAKEFLAGS -u MAKELEVEL -u SANITIZE make -sC "$TOP" -j"${JOBS:-2}" all BUILD=build/el8 \
		WERROR= CC="$ROOT/bin/x86_64-conda-linux-gnu-gcc" \
		CFLAGS="-O1 -Wno-conversion -Wno-extra -Werror=implicit-function-declaration" \
		CPPFLAGS="-isystem $ROOT/include" \
		LDFLAGS="-L$ROOT/lib -Wl,--disable-new-dtags,-rpath,$GLIBC:$ROOT/lib \
			-Wl,--dynamic-linker,$GLIBC/ld-linux-x86-64.so.2" >/dev/null
}

# newest_version PREFIX: of the symbols that the programs need.
newest_version() {
	objdump -T "$EL8"/bin/* "$EL8"/lib/*.so | grep -oP "\b$1\K[0-9][0-9._]*" | sort -V | tail -n 1
}

# expect_at_most PREFIX VERSION
expect_at_most() {
	local needed

	needed=$(newest_version "$1")
	printf '%s\n' "$needed" "$2" | sort -CV || fail "$1$needed is needed, and EL8 has $1$2"
}

test_it_builds_and_runs_on_that_glibc() {
	build
	PATH=$EL8/bin:$PATH
	start_gsad --topology fat-tree:2,4
	grep -q "$GLIBC/libc-2.28.so" "/proc/$GSAD_PID/maps"
	expect_match "$(on h0 ibquery nodedesc 8)" 'h7$'
	gsactl link down h1:1
	expect_eq "$(on h0 ibquery discover --json | jq '.nodes | length')" 13
}

test_it_needs_no_newer_library() {
	build
	expect_at_most GLIBC_ 2.28
	expect_at_most LIBSYSTEMD_ 239
	# Debian's inih adds variables for what upstream's settles at build time.
	nm --extern-only "$ROOT/lib/libinih.a" | awk '$2 ~ /^[BD]$/ { print $3 }' >variables
	grep -qx ini_max_line variables
	expect_eq "$(nm -u "$EL8/obj/libgsad.a" | matching -wFf variables)" ""
}

run_tests "$@"
