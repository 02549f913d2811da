#!/bin/bash
# make install, and what it installs. tests/vm/service_test.sh has the Debian package.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

needs infiniband-diags bash-completion

make_install() {
	env -u MAKEFLAGS -u MAKELEVEL make -sC "$TOP" install BUILD="${BUILD#"$TOP"/}" "$@"
}

test_destdir_and_prefix_hold_everything() {
	make_install DESTDIR="$PWD/the stage" PREFIX=/opt/ib
	cd "the stage"
	expect_eq "$(find . -type f ! -path './opt/ib/*')" ""
	expect_match "$(cat opt/ib/lib/systemd/system/gsad.service)" '^ExecStart=/opt/ib/bin/gsad '
	expect_no_match "$(cat opt/ib/lib/systemd/system/*)" /usr/bin
	ls opt/ib/share/man/man{5/gsa.conf.5,8/{gsad,gsactl,ibquery}.8}
	diff -r opt/ib/share/gsad/scenarios "$TOP/conf/scenarios"
}

test_the_settings_are_installed_once() {
	make_install DESTDIR="$PWD"
	cmp etc/gsad/gsa.conf "$TOP/conf/gsa.conf"
	echo '# mine' >etc/gsad/gsa.conf
	make_install DESTDIR="$PWD"
	expect_eq "$(<etc/gsad/gsa.conf)" '# mine'
}

test_an_installation_can_be_moved() {
	make_install PREFIX="$PWD/first"
	mv first second
	ln -s second/bin/gsad link
	expect_match "$(./link --topology fat-tree:2,4 -- smpquery -D nodeinfo 0)" 'Channel Adapter'
	expect_match "$(./link --topology fat-tree:2,4 -- cat /proc/self/maps)" \
		"$(pwd -P)/second/lib/gsad/libgsad-umad.so"
}

# completions LINE: what bash offers at the end of it.
completions() {
	# shellcheck disable=SC2016
	bash -c '. "$1"; . "$2"
		COMP_LINE=$0 COMP_POINT=${#0}
		read -ra COMP_WORDS <<<"$0"
		[[ $0 != *" " ]] || COMP_WORDS+=("")
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		_gsad "${COMP_WORDS[0]}" 2>/dev/null
		echo "${COMPREPLY[*]}"' "$1" \
		"$PEERS/usr/share/bash-completion/bash_completion" "$TOP/packaging/completion.bash"
}

test_completion_of_commands_and_options() {
	expect_eq "$(completions 'gsad --c')" '--check-config --cold --config'
	expect_eq "$(completions 'gsad --topology fa')" 'fat-tree:'
	expect_eq "$(completions 'gsad --topology x -- ibnetd' | xargs -n 1 | sort -u)" ibnetdiscover
	expect_eq "$(completions 'gsactl sta')" 'stats status'
	expect_eq "$(completions 'gsactl --json node re')" 'reboot replace'
	expect_eq "$(completions 'gsactl link flap h0:1 --e')" '--every'
	expect_eq "$(completions 'ibquery --json node')" 'nodedesc nodeinfo'
	expect_eq "$(completions 'ibquery nodeinfo node')" ''
	expect_eq "$(completions 'ibquery -t 9 mcast ')" 'join leave'
	expect_eq "$(completions 'ibquery ping h1 --d')" ''
	expect_eq "$(completions 'gsactl exec --sysfs ibnetd' | xargs -n 1 | sort -u)" ibnetdiscover
	expect_eq "$(completions 'ibquery discover --d')" '--dot'
}

test_completion_of_nodes_quotes_their_names() {
	cat >names.net <<-'EOT'
		Hca 1 "h0"
		[1] "h1 $(touch ran)"[1]

		Hca 1 "h1 $(touch ran)"
		[1] "h0"[1]
	EOT
	start_gsad --topology names.net
	expect_eq "$(completions 'gsactl link down h0')" 'h0:'
	expect_eq "$(completions 'gsactl exec --node h0')" 'h0'
	expect_eq "$(completions 'gsactl exec --node=h0')" 'h0'
	expect_eq "$(completions 'gsactl node mute h1')" 'h1\ \$\(touch\ ran\)'
	[[ ! -e ran ]]
}

run_tests "$@"
