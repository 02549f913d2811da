#!/bin/bash
# What real devices answer beside the SMA's attributes, as the stock tools see it.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
needs infiniband-diags opensm

# Hosts h0 to h7 have LIDs 1 to 8. This is leaf3's, whose port 2 leads to h7.
start_devices() {
	start_gsad --topology fat-tree:2,4
	LEAF=$(gsactl nodes --json | jq '.[] | select(.node == "leaf3").lid')
}

# Each group's last counter, which a wrong offset or width would move.
test_perfquery_reads_and_resets_every_group() {
	local option counter

	start_devices
	while read -r option counter; do
		gsactl counter set leaf3:2 "$counter" 3
		expect_eq "$(on h0 perfquery "--$option" -r "$LEAF" 2 | field "$counter")" 3
		expect_eq "$(on h0 perfquery "--$option" "$LEAF" 2 | field "$counter")" 0
	done <<-END
		oprcvcounters PortOpRcvData
		flowctlcounters PortRcvFlowPkts
		vloppackets PortVLOpPackets15
		vlopdata PortVLOpData15
		vlxmitflowctlerrors PortVLXmitFlowCtlUpdateErrors15
		vlxmitcounters PortVLXmitWait15
		swportvlcong SWPortVLCongestion15
		rcvcc PortPktRcvBECN
		slrcvfecn PortSLRcvFECN15
		slrcvbecn PortSLRcvBECN15
		xmitcc PortXmitTimeCong
		vlxmittimecc PortVLXmitTimeCong14
	END
	expect_eq "$(on h0 perfquery -c "$LEAF" 2 | field PortSelect)" 2
	expect_eq "$(on h0 perfquery -c 8 1 | field CounterWidth)" 4
}

test_the_groups_agree_with_the_basic_counters() {
	local option counter value

	start_devices
	on h0 smpquery nodeinfo 8
	gsactl counter add leaf3:2 PortXmitWait 500
	gsactl counter add leaf3:2 PortSwHOQLifetimeLimitDiscards 9
	while read -r option counter value; do
		expect_eq "$(on h0 perfquery "$option" "$LEAF" 2 | field "$counter")" "$value"
	done <<-END
		-x PortRcvData 72
		--oprcvcounters PortOpRcvData 72
		--vlopdata PortVLOpData0 72
		--vloppackets PortVLOpPackets0 1
		--flowctlcounters PortXmitFlowPkts 1
		--vlxmitcounters PortVLXmitWait0 500
		--xmitcc PortXmitTimeCong 500
		--swportvlcong SWPortVLCongestion0 9
	END
}

run_tests "$@"
