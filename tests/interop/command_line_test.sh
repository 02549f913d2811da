#!/bin/bash
# What gsad, gsactl and ibquery have in common. tests/unit/cli_test.c has the parser's details.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

PROGRAMS=(gsad gsactl ibquery)

# exits STATUS REGEX COMMAND...
exits() {
	local status=0

	"${@:3}" >said 2>&1 || status=$?
	expect_match "$(<said)" "$2"
	expect_eq $status "$1"
}

to_full_disk() {
	"$@" >/dev/full
}

commands_of() {
	"$1" --help | sed '/^Options:/,$d' | grep -oP '^  \K[a-z][a-z0-9-]*( [a-z]+(?= |$))?'
}

test_a_long_output_that_cannot_be_written_names_the_cause() {
	expect_failure 'No space left' to_full_disk ibquery discover --from fat-tree:2,4
	expect_failure 'No space left' to_full_disk ibquery discover --from fat-tree:2,16 --json
}

test_version_and_help_in_each_form() {
	local program

	for program in "${PROGRAMS[@]}"; do
		expect_match "$($program -V)" "^$program [0-9]+\.[0-9]+"
		expect_eq "$($program --version)" "$($program -V)"
		expect_match "$($program -h)" "^Usage: $program "
	done
	expect_match "$(gsactl link --help)" '^  link flap NODE:PORT --every TIME'
	expect_no_match "$(gsactl link --help)" 'node mute'
	expect_eq "$(ibquery ping --help | grep -oP '^ +(-., )?\K--\S+' | xargs)" '--count --interval'
}

# An example is tried with --help in front, which checks its command, options and values.
test_each_command_has_a_page_and_an_example_that_parses() {
	local program command example word page words

	for program in gsactl ibquery; do
		page=$(sed 's/\\-/-/g' "$BUILD/man/$program.8")
		commands_of $program >commands
		(($(wc -l <commands) > 15))
		while read -r command; do
			read -ra words <<<"$command"
			$program "${words[@]}" --help >text
			expect_match "$page" "^\.B $command\b"
			while read -r word; do
				expect_match "$page" "^\.B .*$word\b"
			done < <(matching -oP '^ +(-., )?\K--[\w-]+' text)
			sed -n '/^Example/,$p' text | grep -oP "^  .*?\b$program \K[^|>#;&]*" >examples
			expect_match "$(<examples)" "\b$command\b"
			while read -r example; do
				xargs $program --help <<<"$example" >/dev/null
			done <examples
		done <commands
	done
}

test_the_man_pages_are_valid() {
	local page

	needs mandoc
	for page in "$BUILD"/man/*.8; do
		mandoc -T lint -W error "$page"
		expect_no_match "$(<"$page")" '^@'
		expect_match "$(mandoc -T ascii "$page" | sed 's/.\x08//g')" '^ +-V, --version$'
	done
}

test_a_mistake_gets_a_suggestion() {
	exits 2 'unknown option -x;' gsad -xy
	exits 2 'did you mean --topology\?' gsad --topolgy=fat-tree:2,4
	exits 2 'did you mean "status"\?' gsactl staus
	exits 2 'did you mean "link down"\?' gsactl link dwon h1:1
	exits 2 'did you mean --interval\?' gsactl top --intreval 1s
	exits 2 'trace does not take --keys' gsactl trace --keys
	exits 2 'did you mean "discover"\?' ibquery discovery
}

test_output_that_cannot_be_written_is_a_failure() {
	local program full='cannot write the output: No space left on device$'

	for program in "${PROGRAMS[@]}"; do
		exits 1 "$full" to_full_disk "$program" --help
		exits 1 "$full" to_full_disk "$program" -V
	done
	exits 1 "$full" to_full_disk gsad -c /dev/null --check-config
	start_gsad --topology=fat-tree:2,16
	exits 1 "$full" to_full_disk gsactl nodes
	exits 1 "$full" to_full_disk gsactl top --interval=10ms
	exits 1 "$full" to_full_disk gsactl exec ibquery discover
	exits 1 "$full" to_full_disk gsactl exec ibquery --json sa node
	exits 1 "$full" to_full_disk gsactl exec ibquery ping h1 --count=2 --interval=0
	expect_eq "$(wc -l <said)" 1
}

test_what_follows_a_program_is_its_own() {
	local text='-h --json --socket x -V -- --node y' line

	read -ra line <<<"/bin/echo $text"
	start_gsad --topology fat-tree:2,4
	expect_eq "$(gsactl exec "${line[@]}")" "$text"
	expect_eq "$(GSAD_SOCKET=none gsactl --socket=gsad.sock --node=h1 exec -- "${line[@]}")" "$text"
	expect_eq "$(gsad --topology fat-tree:2,4 -- "${line[@]}")" "$text"
	exits 2 'a command goes after --' gsad --topology fat-tree:2,4 df -h
	exits 2 'goes after --topology' gsad fat-tree:2,4 -- df -h
}

test_a_wrong_node_runs_no_program() {
	exits 1 'no node is called "h99"' gsad --topology fat-tree:2,4 --node h1,h99 -- touch ran
	[[ ! -e ran ]]
}

test_a_frozen_gsad_fails_every_call() {
	local call words pids=()

	start_gsad --topology fat-tree:2,4
	kill -STOP "$GSAD_PID"
	for call in status top events trace 'capture file' 'link down h1:1' 'exec true' 'sysfs h0 dir'; do
		read -ra words <<<"$call"
		spawn "${words[0]}.log" timeout "$PATIENCE" gsactl "${words[@]}"
		pids+=("$SPAWNED")
	done
	for call in "${pids[@]}"; do
		wait "$call" && fail 'a call succeeded'
		expect_eq $? 1
	done
	expect_eq "$(grep -l 'gsad does not answer at ' ./*.log | wc -l)" ${#pids[@]}
}

test_tables_align_by_width_in_any_locale() {
	cat >wide.net <<-'EOT'
		Switch 3 "s"
		[1] "nœud"[1]
		[2] "計算"[1]
		[3] "abcd"[1]

		Hca 1 "nœud"
		[1] "s"[1]

		Hca 1 "計算"
		[1] "s"[2]

		Hca 1 "abcd"
		[1] "s"[3]
	EOT
	start_gsad --topology wide.net
	expect_eq "$(gsactl ports s | grep -cE '  (nœud|計算|abcd)  1$')" 3
}

run_tests "$@"
