# shellcheck shell=bash
# The part "watch" of tests/bench/run: the fabric watcher on 11,664 hosts, as a node's service.

watcher() {
	gsactl --socket watcher.sock "$@"
}

# watched MEMBER: of its status.
watched() {
	watcher status --json | jq ".fabric.$1"
}

# With that of its children, which run the checks.
watcher_cpu() {
	awk -v tick="$(getconf CLK_TCK)" '{ print ($14 + $15 + $16 + $17) / tick }' "/proc/$WATCHER_PID/stat"
}

# Prints its memory in MiB again and again, with a child's, where a page that both have counts once.
follow_memory() {
	local children

	while sleep 0.02; do
		read -r children <"/proc/$WATCHER_PID/task/$WATCHER_PID/children" || true
		[[ $children ]] || continue
		awk 'NR == FNR ? $1 == "Rss:" : $1 == "Private_Dirty:" { sum += $2 } END { print sum / 1024 }' \
			"/proc/$WATCHER_PID/smaps_rollup" "/proc/$children/smaps_rollup" 2>/dev/null || true
	done
}

is_alone() {
	[[ ! $(<"/proc/$WATCHER_PID/task/$WATCHER_PID/children") ]]
}

# await MEMBER COUNT
await() {
	until (($(watched "$1") >= $2)); do
		sleep 0.5
	done
}

# The seconds from cutting the link at PORT to the time of its event.
time_cut() {
	local start=$EPOCHREALTIME at

	gsactl link down "$1" >/dev/null
	wait_for prints link-down watcher fabric events "$1"
	at=$(watcher fabric events --json "$1" | jq -rs 'map(select(.event == "link-down"))[0].time')
	calculate "$(date -d "$at" +%s.%N) - $start"
}

# The first sweep gets a larger budget, or it would take a quarter of an hour.
start_watcher() {
	printf '%s\n' '[metrics]' 'Enable = yes' 'Port = 0' '[fabric]' 'Watch = yes' >defaults.conf
	cat defaults.conf - <<<'MADsPerSecond = 1000000' >watcher.conf
	spawn watcher.log env STATE_DIRECTORY="$PWD" \
		gsactl exec --node h1 -- gsad -c watcher.conf --socket "$PWD/watcher.sock"
	WATCHER_PID=$SPAWNED
	wait_for watcher status
	follow_memory >memory &
	wait_for compgen -G 'fabric/day-*.snap.gz'
	cp defaults.conf watcher.conf
	watcher reload >/dev/null
	expect_eq "$(watched nodes)" "$LARGE_LIDS"
}

bench_watch() {
	local cpu first url i

	start_gsad --topology "$LARGE"
	start_watcher
	# From the end of a round, once the checks of the sweep are over.
	wait_for is_alone
	await rounds $(($(watched rounds) + 1))
	wait_for is_alone
	first=$(watched rounds)
	cpu=$(watcher_cpu)
	await rounds $((first + SLOW_ROUNDS))
	wait_for is_alone
	bound "Watcher, 11,664 hosts: CPU time of a round, with its checks" \
		"$(calculate "($(watcher_cpu) - $cpu) / $SLOW_ROUNDS")" s 1

	url=$(watcher status --json | jq -r .metrics)/fabric
	for ((i = 1; i <= SLOW_ROUNDS; i++)); do
		sample scrape timed "$WATCHER_PID" curl -sf --noproxy '*' "$url"
		(($(grep -c '^gsad_fabric_port_transmit_bytes_total' timed.out) > 69000))
		sample stock timed "$GSAD_PID" eval 'on h2 ibqueryerrors --counters || (($? == 1))'
	done
	compare "A scrape of /metrics/fabric, 11,664 hosts" scrape "ibqueryerrors --counters" stock s 5
	for ((i = 1; i <= ROUNDS; i++)); do
		sample cut time_cut "leaf$((50 * i)):$((19 + i))"
	done
	bound "Watcher: from a cut link to its event, at worst" "$(sort -g cut.samples | tail -n 1)" s 2

	# A sweep holds a second record, with the tables.
	cat defaults.conf - <<<$'MADsPerSecond = 1000000\nSweepInterval = 1s' >watcher.conf
	watcher reload >/dev/null
	await sweeps $(($(watched sweeps) + 2))
	bound "Watcher: peak memory" "$(peak_megabytes "$WATCHER_PID")" MiB 128
	bound "The same with its child, while that checks a sweep's tables" "$(sort -g memory | tail -n 1)" MiB 128
}
