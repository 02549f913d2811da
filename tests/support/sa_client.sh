# shellcheck shell=bash
# For tests that run tests/tools/sa_client, with its output in client.log.

has_registered() {
	(($(grep -c " accepted at LID $1\$" client.log) >= 3 * ${2:-1}))
}

# expect_entries COUNT COMMAND...: by this saquery command, the SA has that many of each kind.
expect_entries() {
	expect_eq "$("${@:2}" -t 20000 --smkey 1 MCMR | matching -c 'PortGid\.*fe80::')" "$1"
	expect_eq "$("${@:2}" -t 20000 SR | matching -c 'ServiceName\.*sa_client')" "$1"
	expect_eq "$("${@:2}" -t 20000 IIR | matching -c SubscriberGID)" "$1"
}

# expect_withdrawal PID
expect_withdrawal() {
	stop "$1"
	expect_eq "$(grep -c ' withdrawn$' client.log)" 3
}
