# shellcheck shell=bash
# A shell test file sources this, defines test_* functions and ends with `run_tests "$@"`.
# Each test runs under `set -e` in a directory of its own, and its processes end with it.
# A command that fails inside $(...) fails the test too.
# Arguments name the tests to run. The output is TAP.

# shellcheck source=tests/support/peers.sh
. "$(dirname "${BASH_SOURCE[0]}")/peers.sh"

SKIPPED=77
# Patience, not a timing: only a failing test waits this long.
PATIENCE=${PATIENCE:-120}
# Between the tries of wait_for.
PAUSE=0.05

export LC_ALL=C
export ASAN_OPTIONS=verify_asan_link_order=0:${ASAN_OPTIONS-}
unset GSAD_SOCKET GSAD_NODE SIM_HOST NOTIFY_SOCKET JOURNAL_STREAM

# The shell forgets the status of a $(COMMAND) among arguments, and what a failed command did not
# print would pass for "no such line". So a failure whose output is being read is kept in a file.
report_failure() {
	printf '%s\n' "$@" >&2
	if [[ -p /dev/stdout && ${FAILURES-} ]]; then
		printf '%s\n' "$@" >>"$FAILURES"
	fi
}

fail() {
	report_failure "$@"
	exit 1
}

skip() {
	echo "$*"
	exit $SKIPPED
}

# expect_eq ACTUAL EXPECTED
expect_eq() {
	[[ $1 == "$2" ]] || fail "expected: $2" "     got: $1"
}

# expect_match TEXT REGEX: some line matches.
expect_match() {
	grep -Eq -- "$2" <<<"$1" || fail "no line matches /$2/ in:" "$1"
}

expect_no_match() {
	[[ $1 ]] || fail "there is no text to search for /$2/"
	[[ $(matching -aEc -- "$2" <<<"$1") == 0 ]] || fail "a line matches /$2/ in:" "$1"
}

# failing COMMAND...: for the output of a command that must exit non-zero.
failing() {
	if FAILURES='' "$@"; then
		fail "succeeded, but should not: $*"
	fi
}

# matching GREP-ARGUMENT...: grep, where finding no line is no failure.
matching() {
	grep "$@" || (($? == 1))
}

# expect_failure REGEX COMMAND...: it exits non-zero and says why.
expect_failure() {
	local output

	if output=$(FAILURES='' "${@:2}" 2>&1); then
		fail "succeeded, but should not: ${*:2}" "$output"
	fi
	expect_match "$output" "$1"
}

# prints REGEX COMMAND...: a condition for wait_for.
prints() {
	local FAILURES=

	grep -Eq -- "$1" < <("${@:2}" 2>&1)
}

# wait_for COMMAND...: repeats it until it succeeds.
wait_for() {
	local deadline=$((SECONDS + PATIENCE))

	until FAILURES='' "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || fail "gave up waiting for: $*"
		sleep "$PAUSE"
	done
}

# field NAME: the value in the "Name:.....value" lines that stock tools print.
field() {
	sed -n "s/^$1:\.*//p"
}

# spawn LOG COMMAND...: starts a program in the background and sets SPAWNED to its process ID.
spawn() {
	"${@:2}" >"$1" 2>&1 &
	SPAWNED=$!
}

# stop PID: ends a spawned program, and returns its status.
stop() {
	kill "$1" 2>/dev/null || true
	wait "$1"
}

# start_gsad ARGUMENT...: starts the gsad that `on` and gsactl then talk to, and sets GSAD_PID.
start_gsad() {
	export GSAD_SOCKET=$PWD/gsad.sock
	spawn gsad.log gsad --socket "$GSAD_SOCKET" "$@"
	GSAD_PID=$SPAWNED
	wait_for gsad_started
	kill -0 "$GSAD_PID" 2>/dev/null || fail "gsad did not start"
}

gsad_started() {
	{ [[ -S $GSAD_SOCKET ]] && gsactl status; } || ! kill -0 "$GSAD_PID"
}

# on NODE COMMAND...: runs a program attached to that node.
on() {
	gsactl exec --node "$1" -- "${@:2}"
}

# start_opensm NODE [OPTION...]: logs to opensm-NODE.log, and sets SPAWNED.
start_opensm() {
	mkdir -p "osm-$1"
	touch opensm.conf
	spawn "osm-$1/output.log" env OSM_TMP_DIR="$PWD/osm-$1" OSM_CACHE_DIR="$PWD/osm-$1" \
		gsactl exec --node "$1" -- \
		opensm -F opensm.conf -P partitions.conf -f "$PWD/opensm-$1.log" -d2 "${@:2}"
}

# manage NODE [OPTION...]: starts OpenSM and waits until it has brought the subnet up.
manage() {
	start_opensm "$@"
	wait_for grep -q 'SUBNET UP' "opensm-$1.log"
}

# real_topology NAME: unpacks the dump of a real fabric as NAME.topo, or skips the test.
real_topology() {
	local dump=$TOP/../shared/topologies/real/$1.topo.gz

	[[ -e $dump ]] || skip "no ../shared/topologies/real/$1.topo.gz"
	zcat "$dump" >"$1.topo"
}

# The youngest first: OpenSM never exits once its ports are gone.
end_jobs() {
	local pid deadline status=0

	# A child that is killed before its exec runs this trap too.
	((BASHPID == ${TEST_PID:-$$})) || return 0
	for pid in $(jobs -p | tac); do
		deadline=$((SECONDS + 30))
		kill -CONT "$pid" || continue
		kill "$pid" || continue
		while kill -0 "$pid"; do
			((SECONDS < deadline)) || kill -KILL "$pid" || true
			sleep 0.01
		done
	done 2>/dev/null
	[[ ! ${GSAD_PID-} ]] || wait "$GSAD_PID" 2>/dev/null || status=$?
	wait
	((status <= 128)) || [[ $(kill -l "$status") =~ KILL|TERM ]] ||
		fail "gsad died of SIG$(kill -l "$status")"
}

run_test() (
	set -eEuo pipefail
	# SIGPIPE only means that a reader had enough.
	trap '(($? == 141)) || report_failure "${BASH_SOURCE[0]}:$LINENO: failed: $BASH_COMMAND"' ERR
	FAILURES=$2/.failed
	TEST_PID=$BASHPID
	trap end_jobs EXIT
	cd "$2"
	export ASAN_OPTIONS+=:log_path=$PWD/sanitizer UBSAN_OPTIONS=log_path=$PWD/sanitizer
	"$1"
)

run_tests() {
	local name directory status names=("$@")

	(($#)) || mapfile -t names < <(compgen -A function test_)
	for name in "${names[@]}"; do
		directory=$(mktemp -d)
		run_test "$name" "$directory" >"$directory/.output" 2>&1 </dev/null
		status=$?
		# A report from a background program fails the test too.
		cat "$directory"/sanitizer.* >>"$directory/.output" 2>/dev/null && status=1
		[[ $status == 0 && -e $directory/.failed ]] && status=1 &&
			cat "$directory/.failed" >>"$directory/.output"
		case $status in
		0) echo "ok - $name" ;;
		"$SKIPPED") echo "ok - $name # SKIP $(tail -n 1 "$directory/.output")" ;;
		*)
			echo "not ok - $name"
			(cd "$directory" && tail -n 60 .output && tail -vn 15 ./*.log) 2>/dev/null |
				sed 's/^/#   /'
			;;
		esac
		rm -rf "$directory"
	done
}
