# shellcheck shell=bash
# Completion for gsad, gsactl and ibquery. Commands and options are read from each program's
# --help, so they are never out of date.
# shellcheck disable=SC2154 # _init_completion sets cur, prev, words and cword

# Offers the lines of standard input. They may come from a fabric, so nothing expands them.
_gsad_offer() {
	local word

	while IFS= read -r word; do
		printf -v word %q "$word"
		[[ $word != "$cur"* ]] || COMPREPLY+=("$word")
	done
	__ltrim_colon_completions "$cur"
}

_gsad_options_in() {
	grep -oE -- '--[[:alpha:]][[:alnum:]_-]*' | sort -u
}

# Completes the program after "--" as a command line of its own. Fails if there is none.
_gsad_attached_command() {
	local i

	for ((i = 1; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			_command_offset $((i + 1))
			return 0
		fi
	done
	return 1
}

_gsad() {
	local cur prev words cword

	_init_completion -n : || return
	_gsad_attached_command && return
	case $prev in
	-c | --config | --socket) _filedir ;;
	--topology)
		_filedir
		_gsad_offer < <(printf '%s\n' fat-tree: torus: tofu:)
		[[ ${COMPREPLY[*]} != *: ]] || compopt -o nospace 2>/dev/null
		;;
	*) _gsad_offer < <("$1" --help | _gsad_options_in) ;;
	esac
}

# The names of the nodes of the running gsad.
_gsactl_nodes() {
	"$@" nodes --json 2>/dev/null | sed -n 's/^ *"node": "\(.*\)",\?$/\1/p'
}

_gsactl() {
	local cur prev words cword i usage next gsactl=("$1") typed=()

	_init_completion -n : || return
	_gsad_attached_command && return
	for ((i = 1; i < cword; i++)); do
		case ${words[i]} in
		--socket) gsactl+=(--socket "${words[++i]}") ;;
		-*) ;;
		*) typed+=("${words[i]}") ;;
		esac
	done
	# The commands that begin with the first word, each with its arguments.
	usage=$("$1" --help "${typed[@]:0:1}" 2>/dev/null | sed -n 's/^  \([a-z]\)/\1/p' | sed 's/  .*//')

	if [[ $prev == --node ]]; then
		next=NODE
	elif [[ $prev == --socket ]]; then
		next=FILE
	elif [[ $cur == -* ]]; then
		((${#typed[@]})) || usage=--version
		_gsad_offer < <(_gsad_options_in <<<"$usage --help --json --socket")
		return
	else
		next=$(awk -v at=$((${#typed[@]} + 1)) -v second="${typed[1]-}" \
			'at <= 2 || $2 == second || $2 !~ /^[a-z]/ { print $at }' <<<"$usage" | sort -u)
	fi
	case $next in
	NODE:PORT | '[NODE:PORT]')
		_gsad_offer < <(_gsactl_nodes "${gsactl[@]}" | sed 's/$/:/')
		compopt -o nospace 2>/dev/null
		;;
	NODE*) _gsad_offer < <(_gsactl_nodes "${gsactl[@]}") ;;
	FILE* | DIR) _filedir ;;
	*) _gsad_offer < <(grep -x '[a-z]\+' <<<"$next") ;;
	esac
}

_ibquery() {
	local cur prev words cword commands

	_init_completion -n : || return
	commands=$("$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z0-9]*\) .*/\1/p')
	if [[ $prev == -C || $prev == --Ca ]]; then
		_gsad_offer < <(ls /sys/class/infiniband 2>/dev/null)
	elif [[ $prev == mcast ]]; then
		_gsad_offer < <(printf '%s\n' join leave)
	elif [[ $cur == -* ]]; then
		_gsad_offer < <("$1" --help | _gsad_options_in)
	elif ! printf '%s\n' "${words[@]:1:cword-1}" | grep -qxF "$commands"; then
		_gsad_offer <<<"$commands"
	fi
}

complete -F _gsad gsad
complete -F _gsactl gsactl
complete -F _ibquery ibquery
