#!/bin/bash
# The ways to name a node, which gsactl and ibquery share, and node name maps.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/support/ibquery.sh
. "$TOP/tests/support/ibquery.sh"

needs infiniband-diags

H5=0x0002c90300000060
LEAF2=0x0002c90200000003

write_map() {
	printf '%s\n' '# Rack 3' "$H5 \"gpu05 HCA-1\"" '' '0x2c90200000003 rack3-leaf # on top' >names.map
}

# expect_node GUID NAME [IBQUERY-OPTION...]: both programs find it by that name.
expect_node() {
	expect_eq "$(ask "${@:3}" --json nodeinfo "$2" | jq -r .node_guid)" "$1"
	expect_eq "$(gsactl --json ports "$2")" "$(gsactl --json ports "$1")"
}

test_both_programs_take_each_name() {
	local name

	write_map
	start_tree --node-name-map names.map
	for name in h5 H5 6 0x6 $H5 0x2c90300000061 0002c90300000061 0002:c903:0000:0061 \
		H-0002c90300000060 fe80::2:c903:0:61 'gpu05 HCA-1' gpu05; do
		expect_node $H5 "$name" --node-name-map names.map
	done
	expect_node $LEAF2 rack3-leaf --node-name-map=names.map
	expect_exit 5 'no node is called "rack3-leaf"' -t 20000 nodeinfo rack3-leaf
	expect_match "$(gsactl ports rack3-leaf)" ' gpu05 HCA-1 +1$'
}

test_a_port_is_node_colon_number() {
	local name

	start_tree
	for name in leaf2 11 $LEAF2 0,1,3,3; do
		expect_eq "$(ask portinfo "$name:2" | grep -v ^local_port)" \
			"$(ask portinfo leaf2 2 | grep -v ^local_port)"
	done
	expect_eq "$(ask --json counters leaf2:3 | jq .port)" 3
	expect_exit 5 'no node is called "leaf9"' -t 20000 portinfo leaf9:2
}

test_names_in_a_real_dump() {
	local name guid

	real_topology loginoff
	start_gsad --topology loginoff.topo
	for name in 'stage97 ' 'MF0;ib5:'; do
		guid=$(gsactl --json nodes | jq -r --arg start "$name" '.[] | select(.node | startswith($start)).guid')
		name=${name#MF0;}
		expect_eq "$(gsactl exec ibquery -t 20000 --json nodeinfo "${name%?}" | jq -r .node_guid)" "$guid"
		expect_eq "$(gsactl ports "${name%?}")" "$(gsactl ports "$guid")"
	done
}

test_the_map_names_nodes_as_for_the_stock_tools() {
	write_map
	start_tree
	expect_eq "$(ask --node-name-map names.map --json nodedesc 6 | jq -r .name)" \
		"$(smpquery --node-name-map names.map nodedesc 6 | field 'Node Description')"
	expect_eq "$(ask --node-name-map names.map --json nodedesc 6 | jq -r .description)" h5
	expect_eq "$(ask --node-name-map names.map --json sa node lid=11 | jq -r '.records[].name')" rack3-leaf
	expect_eq "$(ask --node-name-map names.map --json discover | jq -r '.nodes[].name // empty' | xargs)" \
		'rack3-leaf gpu05 HCA-1'
	gsactl link down h5:1
	expect_exit 3 'port 2 of switch "rack3-leaf" is Down' --node-name-map names.map nodeinfo 0,1,3,3,2
}

test_the_map_needs_no_manager() {
	write_map
	start_tree --cold
	expect_eq "$(ask --node-name-map names.map --json nodedesc gpu05 | jq -r .description)" h5
}

test_a_map_as_windows_saves_it() {
	write_map
	start_tree
	sed 's/"\(.*\)"/“\1”/; s/$/\r/' names.map | iconv -f UTF-8 -t UTF-16 >saved.map
	expect_eq "$(ask --node-name-map saved.map nodedesc 6)" "$(ask --node-name-map names.map nodedesc 6)"
}

test_flaws_in_a_map_are_named() {
	write_map
	start_tree
	printf '%s\n' '0xzz "a"' "$H5 other" 0x77 >>names.map
	expect_eq "$(ask --node-name-map names.map --json nodedesc 6 2>said | jq -r .name)" 'gpu05 HCA-1'
	expect_match "$(<said)" 'names.map:5: expected a GUID and a name.*; 3 lines are left out$'
	expect_exit 1 'absent.map.*No such file' --node-name-map absent.map nodedesc 6
	echo '[gsa]' >other.conf
	expect_exit 1 'other.conf:1: .*this is no node name map' --node-name-map other.conf nodedesc 6
	printf '%s twin\n' $H5 $LEAF2 >twins.map
	expect_exit 2 '2 nodes are called "twin"' -t 20000 --node-name-map twins.map nodedesc twin
}

test_a_sites_own_map() {
	local map=$TOP/../shared/formats/node-name-map/psmn-x5.map

	real_topology psmn-x5
	[[ -e $map ]] || skip "no ../shared/formats/node-name-map"
	expect_eq "$(gsad --topology psmn-x5.topo -- ibquery -t 20000 --node-name-map "$map" --json discover |
		jq '[.nodes[].name // empty] | length')" 86
}

test_the_default_map_is_that_of_the_stock_tools() {
	local default

	default=$(ibquery --help | grep -oE '/etc/[a-z/-]*name-map')
	grep -qF "$default" "$PEERS/usr/sbin/smpquery"
	unshare -rm true || skip "no mount namespace, in which to replace /etc"
	write_map
	mkdir -p "$(dirname ".$default")"
	cp names.map ".$default"
	cp /etc/ld.so.cache etc
	expect_match "$(unshare -rm sh -c 'mount --bind etc /etc &&
		gsad --topology fat-tree:2,4 -- gsactl exec --node gpu05 ibquery -t 20000 nodedesc rack3-leaf')" \
		'^description +leaf2$'
}

run_tests "$@"
