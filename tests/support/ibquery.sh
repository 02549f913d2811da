# shellcheck shell=bash
# Compares ibquery's values with those that the stock tools print.

# Generous, since a loaded machine must not look like a dead node.
ask() {
	ibquery -t 20000 "$@"
}

# expect_exit STATUS REGEX ARGUMENT...: ibquery fails so, and says why on stderr alone.
expect_exit() {
	local status=0

	ibquery "${@:3}" >stdout.txt 2>stderr.txt || status=$?
	expect_match "$(<stderr.txt)" "$2"
	expect_eq "exit $status$(<stdout.txt)" "exit $1"
}

# names_of LAYOUT: "Label=name" for each field, so that a new one is compared without more ado.
names_of() {
	sed -n "/^#define $1_FIELDS/,/^DECLARE/s/.*F(p, \(\w*\), \"\([^\"]\+\)\".*/\2=\1/p" \
		"$TOP"/include/gsad/wire/*.h
}

# Sets PLAIN to $1 in ibquery's words, with numbers in decimal.
plain_value() {
	local pair

	PLAIN=${1// or /,}
	PLAIN=${PLAIN// (IBA extension)/}
	for pair in 'Channel Adapter=adapter' Switch=switch Initialize=Init 'No Extended Speed=' \
		'14.0625 Gbps=FDR' '25.78125 Gbps=EDR' '53.125 Gbps=HDR' '106.25 Gbps=NDR' \
		'2.5 Gbps=SDR' '5.0 Gbps=DDR' '10.0 Gbps=QDR' 'X=x'; do
		PLAIN=${PLAIN//"${pair%=*}"/${pair#*=}}
	done
	[[ $PLAIN != *x,* ]] || PLAIN=$(tr , '\n' <<<"$PLAIN" | sort -n | paste -sd,)
	[[ ! $PLAIN =~ ^0x[0-9a-fA-F]+$ ]] || PLAIN=$((PLAIN))
	PLAIN=${PLAIN:-0}
}

# expect_fields STOCK JSON LABEL=NAME...: each "Label:...value" line of STOCK has its like in the
# JSON object. A NAME may be a jq expression; "-" leaves the label out, and none means the same.
expect_fields() {
	local pair line label expected filter='' compared=0
	local -A stock=() known=()
	local -a values

	for pair in "${@:3}"; do
		known[${pair%%=*}]=${pair#*=}
	done
	while IFS= read -r line; do
		[[ $line =~ ^[[:space:]]*([^#.:]+(\.[0-9]+)?):?\.+(.*)$ ]] || continue
		label=${BASH_REMATCH[1]}
		[[ -v known[$label] ]] || fail "ibquery has no field for $label"
		[[ ${known[$label]} == - ]] || stock[$label]=${BASH_REMATCH[3]}
	done <<<"$1"
	((${#stock[@]})) || fail "no fields in:" "$1"

	for label in "${!stock[@]}"; do
		filter+="(.${known[$label]}),"
	done
	mapfile -t values < <(jq -r "${filter%,} | if type == \"array\" then join(\",\") else . // 0 end" <<<"$2")
	for label in "${!stock[@]}"; do
		plain_value "${stock[$label]}"
		expected=$PLAIN
		plain_value "${values[compared++]}"
		expect_eq "$label $PLAIN" "$label $expected"
	done
}

# expect_like_smpquery ATTRIBUTE ARGUMENT...: for nodeinfo, portinfo and switchinfo.
expect_like_smpquery() {
	local layout=${1/%info/_info} names

	mapfile -t names < <(names_of "${layout^^}")
	expect_fields "$(smpquery -t 20000 -K "$@")" "$(ask -K --json "$@")" "${names[@]}"
}

# saquery prints a selector and its value as one byte. These want --numeric JSON.
SELECTED_FIELDS=('mtu=mtu_selector * 64 + .mtu' 'rate=rate_selector * 64 + .rate'
	'pkt_life=packet_life_selector * 64 + .packet_life')
PATH_FIELDS=(service_id dgid sgid dlid slid hop_flow_raw=hop_limit tclass=traffic_class pkey
	qos_class sl 'num_path_revers=reversible * 128 + .path_count' preference resv2=-
	"${SELECTED_FIELDS[@]}")

# expect_like_saquery_path STOCK JSON
expect_like_saquery_path() {
	expect_fields "$1" "$2" "${PATH_FIELDS[@]}"
}

# attach NODE: from here on, every program of this test sees that node as its adapter.
attach() {
	export GSAD_NODE=$1 LD_PRELOAD=$BUILD/lib/libgsad-umad.so
}

# Hosts h0 to h7 have LIDs 1 to 8, two to a leaf. A leaf's ports 3 and 4 lead to the spines.
start_tree() {
	start_gsad --topology fat-tree:2,4 "$@"
	attach h0
}
