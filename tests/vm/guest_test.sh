#!/bin/bash
# guest/run and `make guest`, as another project uses them. The tests run on the host.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

export GSAD_BUILD=$BUILD

guest() {
	"$TOP/guest/run" --kernel "${KERNEL:-6.1}" "$@"
}

# status_of COMMAND...: leaves its output in the files out and err.
status_of() {
	local status=0

	FAILURES='' "$@" >out 2>err || status=$?
	cat out err >&2
	echo "$status"
}

test_a_script_has_its_directories_arguments_streams_and_status() {
	mkdir 'the, project' tools
	echo beside >tools/data
	cat >tools/script <<-'EOT'
		printf '<%s>' "$@" "$PWD" "$(<input)" "$(<"${0%/*}/data")" "$NAME" "$(nproc)"
		echo first >&2
		echo second >/dev/stderr
		echo lost >input
		ls /sys/class/net >"$RESULTS/network"
		sed -n 's/MemTotal: *//p' /proc/meminfo >"$RESULTS/memory"
		type gsad gsactl ibquery smpquery opensm osmtest ibv_devinfo rping ib_write_bw rdma ping \
			tcpdump ethtool dnsmasq dhcpd dhclient >/dev/null || exit
		sleep 1000 &
		exit 42
	EOT
	cd 'the, project'
	echo kept >input
	expect_eq "$(status_of guest --cpus 2 --memory 400 --results results --env 'NAME=a b' \
		../tools/script 'one  word' '')" 42
	expect_eq "$(<out)" "<one  word><><$(pwd -P)><kept><beside><a b><2>"
	expect_eq "$(tail -n 2 err)" $'first\nsecond'
	expect_eq "$(cat input results/network)" $'kept\nlo'
	expect_match "$(<results/memory)" '^3[0-9]{5} kB'
}

test_the_recipe_for_ci_runs_as_printed() {
	ln -s "$TOP" gsad
	awk '/^```/ { code = !code; next } code' "$TOP/docs/guest.md" >recipe.sh
	bash -e recipe.sh
	expect_match "$(<results/ping.log)" '^192.0.2.2 : \[2\], 64 bytes'
}

test_make_runs_a_script_where_it_was_called() {
	echo 'pwd; uname -r; nproc; cat /proc/cmdline; ls /dev/ib_gsad /sys/module; exit 3' >script
	expect_eq "$(status_of make -sC "$TOP" guest SCRIPT=script KERNEL=6.12 DEBUG=1 CPUS=2)" 2
	expect_match "$(<err)" 'Error 3$'
	expect_match "$(head -n 4 out | xargs)" "^$(pwd -P) 6\.12\.[^ ]* 2 .*slub_debug"
	expect_eq "$(grep -Ecx '/dev/ib_gsad|ib_(umad|uverbs|ipoib)|rdma_ucm' out)" 5
}

test_a_panic_fails() {
	expect_eq "$(status_of guest --bare <<<'echo before; echo c >/proc/sysrq-trigger')" 125
	expect_eq "$(<out)" before
	expect_match "$(<err)" 'sysrq triggered crash'
	expect_eq "$(tail -n 1 err)" 'guest: the kernel panicked'
}

test_the_checks_find_a_use_after_free_and_that_fails() {
	expect_eq "$(status_of guest --bare --debug --module "$TOP/tests/vm/faulty" \
		<<<'modprobe faulty && echo loaded')" 125
	expect_eq "$(<out)" loaded
	expect_match "$(<err)" 'BUG faulty.*Poison overwritten'
	expect_eq "$(tail -n 1 err)" 'guest: the kernel reported a fault'
}

test_the_time_limit_ends_a_guest() {
	expect_eq "$(status_of guest --timeout 1 sleep 1000)" 124
	expect_eq "$(tail -n 1 err)" 'guest: stopped at the time limit of 1 s'
}

test_bad_arguments_are_refused() {
	refuses() {
		expect_eq "$(status_of guest "${@:2}")" 125
		expect_match "$(<err)" "^guest: $1"
	}
	refuses 'there is no kernel "5.4"' --kernel 5.4 true
	refuses '--cpus takes a positive number' --cpus 0 true
	refuses '--memory needs a value' --memory
	refuses 'unknown option --fast' --fast
	refuses './absent: there is no such file' ./absent
	refuses 'the guest has its own /etc' --results /etc true
}

# shellcheck disable=SC2016
test_the_shell_has_a_terminal_with_job_control() {
	shows() {
		wait_for grep -aEq -- "$1" screen.log
	}
	type_in() {
		printf '%b' "$1" >&"$keys"
	}
	mkfifo keyboard
	exec {keys}<>keyboard
	script -qefc "stty rows 31 cols 97; $TOP/guest/run --bare" /dev/null <keyboard >screen.log &
	shows 'root@guest:.*# '
	type_in 'stty size; sh -c "echo \\$((6 * 7)); exec sleep 1000"\n'
	shows '42\s*$'
	type_in '\032'
	shows Stopped
	type_in 'kill -9 %1; sh -c "echo \\$((7 * 7)); exec sleep 1000"\n'
	shows '49\s*$'
	type_in '\003'
	shows '\^C'
	type_in 'exit $(($? - 100))\n'
	wait $! || status=$?
	expect_eq "${status-0}" 30
	shows '31 97'
}

run_tests "$@"
