#!/bin/bash
# The Slurm script and the NHC check, with a pretended scontrol and NHC, and without jq.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/support/node_service.sh
. "$TOP/tests/support/node_service.sh"

OURS='gsad: mlx5_0/1: the link is down (Polling) (resumes when mended)'

prepare() {
	start_gsad --topology "${1:-fat-tree:2,4}"
	mkdir bin state
	printf '#!/bin/sh\nexit 127\n' >bin/jq
	cat >bin/scontrol <<-'END'
		#!/bin/sh
		if [ "$1" = show ]; then cat "$3.node"; else echo "$*"; fi
	END
	chmod +x bin/*
}

# slurm STATE [REASON]: prints what the script does to a node that scontrol shows so.
slurm() {
	printf '%s\n' 'NodeName=n5 Arch=x86_64' "   State=$1 ThreadsPerCore=1" \
		${2:+"   Reason=$2 [root@2030-01-31T23:59:59]"} >n5.node
	PATH=$PWD/bin:$PATH SLURMD_NODENAME=n5 \
		on_node "$TOP/packaging/hooks/slurm-health-check" --socket "$PWD/node.sock"
}

# Its die() evaluates the message, as the real one does.
nhc() {
	# shellcheck disable=SC2016
	PATH=$PWD/bin:$PATH on_node bash -c 'die() { shift; eval echo "'\''$*'\''"; }
		syslog() { echo "syslog: $*"; }
		. "$0"; check_gsad_health --socket "$PWD/node.sock"' "$TOP/packaging/hooks/gsad.nhc"
}

test_slurm_drains_and_resumes_with_and_without_gsad() {
	prepare
	for _ in without with; do
		expect_eq "$(slurm IDLE)" ''
		gsactl link down h5:1
		expect_eq "$(slurm ALLOCATED)" "update NodeName=n5 State=DRAIN Reason=$OURS"
		expect_eq "$(slurm IDLE+DRAIN "$OURS")" ''
		gsactl link up h5:1
		expect_eq "$(slurm IDLE+DRAIN "$OURS")" 'update NodeName=n5 State=RESUME'
		[[ ${NODE_PID-} ]] || start_node ''
	done
	expect_eq "$(slurm DOWN+DRAIN "$OURS")" 'update NodeName=n5 State=UNDRAIN'
	expect_eq "$(slurm IDLE+DRAIN+REBOOT_REQUESTED "$OURS")" ''
	expect_eq "$(slurm DOWN "$OURS")" ''
}

test_slurm_leaves_an_administrators_reason() {
	local reason change

	prepare
	for change in down up; do
		gsactl link $change h5:1
		for reason in 'bad DIMM' 'gsad: under test' "$OURS, ticket 7" "not $OURS"; do
			expect_eq "$(slurm IDLE+DRAIN "$reason")" ''
		done
	done
}

test_nothing_changes_when_gsactl_cannot_judge() {
	prepare
	printf '#!/bin/sh\nexit 1\n' | tee bin/gsactl >bin/logger
	chmod +x bin/*
	on_node() { "$@"; }
	expect_eq "$(failing slurm IDLE+DRAIN "$OURS")" ''
	expect_eq "$(failing slurm IDLE)" ''
	expect_match "$(nhc)" '^syslog: .*cannot judge'
}

test_nhc_fails_on_local_errors_and_keeps_a_description_out_of_the_shell() {
	printf '%s\n' "Switch 4 \"S-01\" # \"a'\$(touch ran)'\"" '[1] "H-02"[1]' '' \
		'Ca 1 "H-02" # "h5"' '[1] "S-01"[1]' >odd.topo
	prepare odd.topo
	expect_eq "$(nhc)" ''
	gsactl counter add h5:1 PortXmitDiscards 1000
	expect_eq "$(nhc)" ''
	gsactl counter add S-01:1 SymbolErrorCounter 10
	expect_match "$(failing nhc)" '^check_gsad_health:  mlx5_0/1: .* \(a__\(touch ran\)_:1\) rose by 10 '
	[[ ! -e ran ]]
}

run_tests "$@"
