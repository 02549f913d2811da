#!/bin/bash
# gsa.conf as gsad reads it, and as its comments and manual page describe it.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

settings() {
	gsad -c "$1" --check-config
}

test_the_shipped_file_shows_every_default() {
	settings /dev/null >defaults
	sed -E 's/^#([A-Za-z0-9]+ =)/\1/' "$TOP/conf/gsa.conf" >uncommented.conf
	diff <(settings "$TOP/conf/gsa.conf") defaults
	diff <(settings uncommented.conf) defaults
	diff <(grep -Ev '^(#|$)' uncommented.conf) <(sed '/^$/d; s/SMKey = (hidden)/SMKey = 1/; s/(hidden)/0/' defaults)
}

test_the_manual_page_has_every_key_and_default() {
	local key value

	while read -r key _ value; do
		[[ $value != '(hidden)' ]] || value=$(sed -n "s/^#$key = //p" "$TOP/conf/gsa.conf")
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

# drop_in NAME LINE...
drop_in() {
	mkdir -p gsa.conf.d
	printf '%s\n' "${@:2}" >"gsa.conf.d/$1"
}

test_later_files_win_on_the_hosts_that_they_name() {
	printf '%s\n' '[gsa]' 'SendQDepth = 1' 'RecvQDepth = 1' '[port a]' 'Ping = no' >gsa.conf
	drop_in 20-here.conf '[match]' "Hosts = $HOSTNAME" '[gsa]' 'SendQDepth = 20'
	drop_in 10-all.conf '[gsa]' 'SendQDepth = 10' 'RecvQDepth = 10' '[port a]' 'Ping = yes'
	drop_in 30-gpu.conf '[match]' 'Hosts = no-such-gpu[01-16]' '[gsa]' 'SendQDepth = 30'
	drop_in 40-old.conf.rpmsave junk
	settings gsa.conf >printed 2>remarks
	expect_match "$(<printed)" '^SendQDepth = 20$'
	expect_match "$(<printed)" '^RecvQDepth = 10$'
	expect_eq "$(tail -2 printed)" $'[port a]\nPing = yes'
	expect_match "$(<remarks)" 'gsa.conf.d/20-here.conf: in force'
	expect_match "$(<remarks)" 'gsa.conf.d/30-gpu.conf: for other hosts'
	expect_match "$(<remarks)" 'gsa.conf.d/40-old.conf.rpmsave: not read'
	expect_match "$(<remarks)" 'gsa.conf.d/10-all.conf:5: a fits no port'
	expect_match "$(gsad -c gsa.conf --check-config --host no-such-gpu09)" '^SendQDepth = 30$'
}

test_a_mistake_is_laid_at_its_own_file() {
	printf '[gsa]\nPreAllocRecvBuffersPerPort = 400\n' >gsa.conf
	drop_in a.conf '[gsa]' 'MaxRecvBuffers = 300'
	expect_failure 'gsa.conf.d/a.conf:2: PreAllocRecvBuffersPerPort \(400\) exceeds' settings gsa.conf
	drop_in a.conf '[match]' 'Hosts = elsewhere' '[gsa]' 'SendQDeph = 1'
	expect_failure 'gsa.conf.d/a.conf:4: unknown key' settings gsa.conf
	ln -sf nowhere gsa.conf.d/a.conf
	expect_failure 'gsa.conf.d/a.conf: No such file' settings gsa.conf
}

send_depth_is() {
	[[ $(gsactl status --json | jq .ports[0].send_depth) == "$1" ]]
}

test_a_reload_reads_the_directory_again() {
	touch gsa.conf
	start_gsad -c gsa.conf --topology fat-tree:1,2
	drop_in a.conf '[gsa]' 'SendQDepth = 77'
	gsactl reload
	drop_in b.conf '[gsa]' 'SendQDepth = many'
	expect_failure 'gsa.conf.d/b.conf:2: SendQDepth must be' gsactl reload
	send_depth_is 77
}

test_a_host_that_gets_its_name_late_gets_its_settings() {
	unshare -ru true || skip "there are no user namespaces"
	touch gsa.conf
	drop_in gpu.conf '[match]' 'Hosts = gpu[1-4]' '[gsa]' 'SendQDepth = 77'
	export -f send_depth_is
	timeout 60 unshare -ru gsad -c gsa.conf --topology fat-tree:1,2 -- bash -ec \
		'send_depth_is 8192; hostname gpu3; until send_depth_is 77; do sleep 0.5; done'
}

test_a_reload_while_the_topology_loads_waits_its_turn() {
	local pid

	mkfifo net
	gsad --socket "$PWD/socket" --topology net 2>log &
	pid=$!
	{
		kill -HUP $pid
		printf 'Hca 1 "a"\n[1] "b"[1]\n\nHca 1 "b"\n[1] "a"[1]\n'
	} >net
	wait_for grep -q 'reloaded the settings' log
	kill $pid
	wait $pid
}

run_tests "$@"
