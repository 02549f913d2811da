# shellcheck shell=bash
# Completion for gsad, gsactl and ibquery. Each program says from its own tables what may come
# next: words, or in capitals the name of a value.
# shellcheck disable=SC2154 # _init_completion sets cur, prev, words, cword and split

# Offers the lines of standard input. They may come from a fabric, so nothing expands them.
_gsad_offer() {
	local word

	while IFS= read -r word; do
		printf -v word %q "$word"
		[[ $word != "$cur"* ]] || COMPREPLY+=("$word")
	done
}

# The nodes of the running gsad, each followed by $1.
_gsad_nodes() {
	local i socket=()

	[[ ${words[0]} == *gsactl ]] || return 0
	for ((i = 1; i < cword; i++)); do
		[[ ${words[i]} != --socket ]] || socket=(--socket "${words[i + 1]}")
		[[ ${words[i]} != --socket=* ]] || socket=("${words[i]}")
	done
	"${words[0]}" "${socket[@]}" nodes --json 2>/dev/null |
		sed -nE 's/.*"node": "(([^"\\]|\\.)*)".*/\1'"$1/p"
}

# Completes a program's own command line, of which $1 words are typed.
_gsad_program() {
	local start=$((cword - $1))

	while ((start < COMP_CWORD)) && [[ ${COMP_WORDS[start]} != "${words[cword - $1]}" ]]; do
		((start++))
	done
	_command_offset $start
}

_gsad() {
	local cur prev words cword split typed next choices

	_init_completion -s -n : || return
	typed=("${words[@]:1:cword-1}")
	[[ $split != true ]] || typed+=("$prev")
	mapfile -t choices < <("$1" --complete "${typed[@]}" "$cur" 2>/dev/null | sort -u)
	for next in "${choices[@]}"; do
		case $next in
		PROGRAM\ *) _gsad_program "${next#* }" && return ;;
		FILE* | SNAPSHOT | PATH) _filedir ;;
		DIR) _filedir -d ;;
		SHAPE) _gsad_offer < <(printf '%s\n' fat-tree: rail: dragonfly+: torus: tofu:) ;;
		ADAPTER) _gsad_offer < <(ls /sys/class/infiniband 2>/dev/null) ;;
		NODE:PORT) _gsad_offer < <(_gsad_nodes :) ;;
		NODE | NODES) _gsad_offer < <(_gsad_nodes '') ;;
		[[:upper:]]*) ;;
		*) _gsad_offer <<<"$next" ;;
		esac
	done
	[[ ${COMPREPLY[*]} != *: ]] || compopt -o nospace 2>/dev/null
	__ltrim_colon_completions "$cur"
}

complete -F _gsad gsad gsactl ibquery
