# shellcheck shell=bash disable=SC2034
# What the soaks share: their arguments, the subnet, random faults and two OpenSMs.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
needs infiniband-diags opensm

DURATION=$1
SEED=$2
HOSTS=32
LEAVES=8
SPINES=4
MANAGERS=(h0 h31)
FAULTS_PER_ROUND=12

# Sets PORT to one end of any link. A subshell would lose the state of RANDOM.
pick_port() {
	PORT=leaf$((RANDOM % LEAVES)):$((RANDOM % 8 + 1))
}

pick_node() {
	case $((RANDOM % 4)) in
	0) NODE=leaf$((RANDOM % LEAVES)) ;;
	1) NODE=spine$((RANDOM % SPINES)) ;;
	*) NODE=h$((RANDOM % HOSTS)) ;;
	esac
}

make_fault() {
	pick_port
	pick_node
	case $((RANDOM % 8)) in
	0) gsactl link down "$PORT" ;;
	1) gsactl link flap "$PORT" --every 500ms ;;
	2) gsactl link rate "$PORT" 1xEDR ;;
	3) gsactl link loss "$PORT" 20% ;;
	4) gsactl link delay "$PORT" 20ms ;;
	5) gsactl node mute "$NODE" ;;
	6) gsactl node reboot "$NODE" ;;
	7) gsactl counter ramp "$PORT" SymbolErrorCounter 100 ;;
	esac
}

# start_manager INDEX: the first has the higher priority, and takes over when it comes back.
start_manager() {
	start_opensm "${MANAGERS[$1]}" --priority $((2 - $1))
	MANAGER_PIDS[$1]=$SPAWNED
}

restart_manager() {
	kill -KILL "${MANAGER_PIDS[$1]}"
	wait "${MANAGER_PIDS[$1]}" 2>/dev/null || true
	start_manager "$1"
}

start_managers() {
	printf '%s\n' 'sweep_interval 5' 'sminfo_polling_timeout 1000' 'polling_retry_number 2' \
		'log_max_size 8' >opensm.conf
	start_manager 0
	start_manager 1
	wait_for grep -q 'SUBNET UP' opensm-h0.log
}

# Runs test_soak, which prints its progress to descriptor 3.
run_soak() {
	local result

	exec 3>&1
	result=$(run_tests test_soak)
	echo "$result"
	[[ $result == ok* ]]
}
