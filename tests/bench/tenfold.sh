# shellcheck shell=bash
# The part "tenfold" of tests/bench/run: each command at a usual input, and at ten times that.

# A large input fits the caches less well, so a cost may grow by this much more than its job.
TENFOLD_SLACK=2

# With that of the children that it has waited for.
server_seconds() {
	calculate "$(cpu_seconds "$GSAD_PID") + ($(cut -d' ' -f16,17 "/proc/$GSAD_PID/stat" | tr ' ' +)) / $(getconf CLK_TCK)"
}

# The CPU seconds and peak MiB of a command, each with what it adds to gsad's. Findings are no failure.
spend() {
	local TIMEFORMAT='%3U + %3S' cpu memory status=0

	echo 5 >"/proc/$GSAD_PID/clear_refs"
	cpu=$(server_seconds) memory=$(peak_megabytes "$GSAD_PID")
	{ time command time -qf %M -o peak.out "$@" >spent.out 2>spent.log; } 2>cpu.out || status=$?
	((status == 0 || status == 6)) || fail "$(<spent.log)"
	calculate "$(<cpu.out) + $(server_seconds) - $cpu,
		$(<peak.out) / 1024 + $(peak_megabytes "$GSAD_PID") - $memory"
}

# cost ROW JOB COMMAND...: JOB is the size of its work, in any unit.
cost() {
	local spent

	spent=$(spend "${@:3}") || fail "failed: ${*:3}"
	echo "$1|$2|${spent// /|}" >>"$COSTS"
}

# settle ROW JOB WORD...: a gsactl command, and all that gsad does because of it.
settle() {
	cost "$1" "$2" sh -c 'gsactl "$@" && gsactl wait subnet' - "${@:3}"
}

# Prints a scenario that spoils one host in 32 in each of three ways.
spoil() {
	local host

	for ((host = 1; host + 2 < $1; host += 32)); do
		echo "link down h$host:1"
		echo "link rate h$((host + 1)):1 1xSDR"
		echo "counter add h$((host + 2)):1 SymbolErrorCounter 5000"
	done
}

# Prints a history of so many events, in which a switch reboots now and then.
make_up_history() {
	echo '{"format":"gsad-fabric-events","version":1}'
	jq -nc --argjson count "$1" 'range($count) | (1700000000 + .) as $time | (. / 10 | floor) as $n |
		{time: ($time | todate), event: "node-gone", nodes: ["s\($n)"],
		 places: [{description: "s\($n)", guid: "0x\($n + 1)"}]} +
		if . % 10 == 9 then {event: "switch-reboot", since: ($time - 9 | todate)} else {} end'
}

# tenfold_sound HOSTS TABLES
tenfold_sound() {
	local format

	cost "ibquery snapshot" "$2" gsactl exec ibquery snapshot sound.snap
	cost "gsad on that snapshot" "$2" gsad --topology sound.snap -- true
	cost "ibquery trace" "$1" gsactl exec ibquery trace h1 "h$(($1 - 1))"
	cost "ibquery routes" "$2" gsactl exec ibquery routes
	cost "ibquery routes --without" "$2" ibquery routes --from sound.snap --without spine1
	cost "ibquery check --hosts, a quarter of them" "$2" \
		gsactl exec ibquery check --hosts "h[0-$(($1 / 4))]"
	cost "ibquery health --all" "$1" gsactl exec ibquery health --all
	for format in dot json slurm plan; do
		cost "ibquery discover --format $format" "$1" gsactl exec ibquery discover --format $format
	done
	mv spent.out plan.csv
}

tenfold_traffic() {
	settle "gsactl traffic, a flow" "$1" traffic h1 "h$(($1 - 1))" 100
	gsactl traffic stop
	settle "gsactl traffic between two host lists" "$2" \
		traffic "h[0-$(($1 / 2 - 1))]" "h[$(($1 / 2))-$(($1 - 1))]" 100
	gsactl traffic stop
	settle "gsactl traffic all-to-all" "$2" traffic all-to-all 150
	gsactl traffic stop
	settle "gsactl traffic many-to-one" "$1" traffic many-to-one h1 10
	gsactl traffic stop
	settle "gsactl traffic ring" "$2" traffic ring 100
	gsactl traffic stop
}

tenfold_spoilt() {
	settle "gsactl node down HOST" "$1" node down h8
	cost "gsactl wait subnet" "$1" gsactl wait subnet
	cost "gsactl chaos --dry-run, a fault for each 8 hosts" "$1" \
		gsactl chaos --seed 1 --count $(($1 / 8)) --dry-run
	spoil "$1" >spoil.scenario
	settle "gsactl play, a fault for each 10 hosts" "$1" play spoil.scenario
	cost "ibquery check, with those faults" "$2" gsactl exec ibquery check --all
	expect_match "$(<spent.out)" SymbolErrorCounter
	cost "ibquery check --plan --html" "$2" gsactl exec ibquery check --plan plan.csv --html page.html
	cost "ibquery diff" "$2" gsactl exec ibquery diff sound.snap
}

has_judged_counters() {
	(($(gsactl status --json | jq .fabric.sweeps) > 0)) && prints SymbolErrorCounter gsactl fabric
}

is_at_rest() {
	local before

	before=$(server_seconds)
	sleep 1
	[[ ! $(<"/proc/$GSAD_PID/task/$GSAD_PID/children") ]] && (($(calculate "($(server_seconds) - $before < 0.005)")))
}

# tenfold_watched SHAPE HOSTS
tenfold_watched() {
	mkdir fabric
	make_up_history $((2 * $2)) >fabric/fabric-events.jsonl
	printf '%s\n' '[fabric]' 'Watch = yes' 'MADsPerSecond = 1000000' 'Interval = 2s' >watch.conf
	STATE_DIRECTORY=$PWD start_gsad -c watch.conf --topology "$1"
	wait_for compgen -G 'fabric/day-*.snap.gz'
	gsactl play spoil.scenario
	wait_for has_judged_counters
	sed -i 's/^Interval.*/Interval = 1h/' watch.conf
	gsactl reload >/dev/null
	wait_for is_at_rest
	cost "gsactl fabric" "$2" gsactl fabric --all
	cost "gsactl fabric events, two for each host" "$2" gsactl fabric events
	cost "gsactl fabric top" "$2" gsactl fabric top --count 1
	cost "gsactl fabric accept" "$2" gsactl fabric accept
}

# tenfold_size RADIX RAIL_HOSTS GROUPS,RADIX ADAPTERS
tenfold_size() (
	local hosts=$(($1 ** 3 / 4)) switches=$((5 * $1 ** 2 / 4))
	local tables=$((switches * (hosts + switches)))

	trap 'kill_now $(jobs -p)' EXIT
	mkdir "$1"
	cd "$1" || exit
	start_gsad --topology "fat-tree:3,$1"
	tenfold_sound $hosts $tables
	tenfold_traffic $hosts $tables
	tenfold_spoilt $hosts $tables
	stop "$GSAD_PID"
	tenfold_watched "fat-tree:3,$1" $hosts
	stop "$GSAD_PID"

	start_gsad --topology "rail:2,$4"
	cost "gsactl health --local, by adapters" "$4" gsactl exec --node h0 gsactl --socket none.sock health --local
	cost "gsad on rail" "$2" gsad --topology "rail:$2,8" -- gsactl wait subnet
	cost "gsad on dragonfly+" $((${3%,*} * ${3#*,} ** 2)) \
		gsad --topology "dragonfly+:$3" -- gsactl wait subnet
)

bench_tenfold() {
	local COSTS=$PWD/costs

	tenfold_size 16 128 4,32 3
	tenfold_size 34 1280 16,50 30
	awk -F'|' -v slack=$TENFOLD_SLACK '
		!($1 in job) { job[$1] = $2; cpu[$1] = $3; memory[$1] = $4; next }
		{
			most = slack * $2 / job[$1]
			printf "| %s | %.3g | %.0f, %.0f | %.0f, %.0f | %s |\n", $1, $2 / job[$1],
				1000 * cpu[$1], 1000 * $3, memory[$1], $4,
				$3 <= most * cpu[$1] && $4 <= most * memory[$1] ? "met" : "MISSED"
		}' "$COSTS" >tenfold
}
