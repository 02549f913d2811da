# shellcheck shell=bash
# A node's service: a gsad in hardware mode, attached to a soft subnet. NODE names its adapters.

NODE=h5

# start_node [LINE...]: with these settings. Sets NODE_PID.
start_node() {
	printf '%s\n' "$@" >node.conf
	mkdir -p state
	spawn node.log env STATE_DIRECTORY="$PWD/state" \
		gsactl exec --node "$NODE" -- gsad -c node.conf --socket "$PWD/node.sock"
	NODE_PID=$SPAWNED
	wait_for node status
	# This waits for the first readings.
	node health >/dev/null || (($? == 1))
}

stop_node() {
	stop "$NODE_PID"
}

# on_node COMMAND...: as a program on that node.
on_node() {
	STATE_DIRECTORY=$PWD/state gsactl exec --node "$NODE" -- "$@"
}

node() {
	on_node gsactl --socket "$PWD/node.sock" "$@"
}

# scrape SOCKET
scrape() {
	curl -sf --noproxy '*' "$(gsactl --socket "$1" status --json | jq -r .metrics)"
}
