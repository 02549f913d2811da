#!/bin/bash
# gsa.conf as gsad reads it, and as its comments and manual page describe it.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

settings() {
	gsad -c "$1" --check-config
}

test_the_shipped_file_shows_every_default() {
	settings /dev/null >defaults
	sed -E 's/^#([A-Za-z]+ =)/\1/' "$TOP/conf/gsa.conf" >uncommented.conf
	diff <(settings "$TOP/conf/gsa.conf") defaults
	diff <(settings uncommented.conf) defaults
	diff <(grep -Ev '^(#|$)' uncommented.conf) <(sed '/^$/d; s/(hidden)/1/' defaults)
}

test_the_manual_page_has_every_key_and_default() {
	local key value

	while read -r key _ value; do
		[[ $value != '(hidden)' ]] || value=1
		grep -qxF ".BR $key \" = $value\"" "$TOP/docs/man/gsa.conf.5" ||
			fail "gsa.conf.5 lacks $key = $value"
	done < <(settings /dev/null | grep ' =')
}

test_a_file_from_powershell_is_read() {
	printf '[GSA]\r\n  senDqdepth = 0x10 # small\r\n' | iconv -t UTF-16 >gsa.conf
	expect_match "$(settings gsa.conf)" '^SendQDepth = 16$'
}

test_a_bad_file_stops_the_start() {
	printf '[gsa]\nSendQDeph = 1\n' >gsa.conf
	expect_failure 'gsa.conf:2: unknown key "SendQDeph" in \[gsa\]; did you mean SendQDepth\?' \
		gsad -c gsa.conf --topology fat-tree:1,2 -- touch ran
	[[ ! -e ran ]]
	expect_failure 'absent.conf: No such file' settings absent.conf
	expect_failure '/dev/zero:1: a NUL byte' settings /dev/zero
	expect_failure 'size limit of 1 MiB' settings <(yes '#')
}

run_tests "$@"
