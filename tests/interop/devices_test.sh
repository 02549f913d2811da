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

test_vendstat() {
	start_devices
	expect_match "$(on h0 vendstat -N "$LEAF")" "^fw_psid: +'gsad'$"
	expect_match "$(on h0 vendstat -i "$LEAF" 2)" '^group1 mask 0x106$'
	expect_no_match "$(on h0 vendstat -c 2,8 "$LEAF" 2 2>&1)" failure
	expect_match "$(on h0 vendstat -c 8,2 "$LEAF" 2 2>&1)" 'set failure'
	expect_match "$(on h0 vendstat -i "$LEAF" 5 2>&1)" 'query failure'
	on h0 vendstat -W f0010,12345678 8
	on h0 vendstat -W f0010,abcd,ff00 8
	expect_match "$(on h0 vendstat -R f0010 8)" 'at 0xf0010: 0x1234ab78$'
	expect_match "$(on h0 vendstat -R f0010 7)" 'at 0xf0010: 0x0$'
}

test_vendstat_reads_waiting_on_an_infiniscale3() {
	printf '%s\n' 'Ca 1 "h0"' '[1] "s"[1] # lid 1' '' vendid=0x2c9 devid=0xb924 \
		'Switch 24 "s" # "s" base port 0 lid 2' '[1] "h0"[1]' >net
	start_gsad --topology net
	gsactl counter set s:2 PortXmitWait 2
	gsactl counter set s:19 PortXmitWait 0x19
	gsactl counter set s:24 PortXmitWait 0x24
	expect_eq "$(on h0 vendstat -w 2 | xargs)" \
		'Port 19: PortXmitWait 0x19 Port 24: PortXmitWait 0x24 Port 2: PortXmitWait 0x2'
}

test_firmware_is_set_and_replayed() {
	start_devices
	expect_failure '"20.39" is not a version' gsactl node firmware h7 20.39
	gsactl node firmware h7 20.39.1002
	gsactl node reboot h7
	expect_match "$(on h0 vendstat -N 8)" '^fw_version: +20.39.1002$'
	on h0 ibquery snapshot saved
	expect_match "$(gsad --topology saved -- vendstat -t 20000 -N 8)" '^fw_version: +20.39.1002$'
	expect_no_match "$(gsad --topology saved -- vendstat -t 20000 -N 7)" '20.39'
}

test_ibccconfig_sets_what_ibccquery_reads() {
	local mask

	start_devices
	mask=0x$(printf %064d 6)
	on h0 ibccconfig SS "$LEAF" 0x1f "$mask" "$mask" 7 8 9 1:2 10
	on h0 ibccconfig SS "$LEAF" 0x10 "$mask" "$mask" 1 1 1 1:1 33
	expect_eq "$(on h0 ibccquery SS "$LEAF" | field Threshold)" 0x07
	expect_eq "$(on h0 ibccquery SS "$LEAF" | field Marking_Rate)" 33
	expect_eq "$(on h0 ibccquery SS "$LEAF" | field Victim_Mask)" "${mask#0x}"
	on h0 ibccconfig SP "$LEAF" 3 1 0 5 6 7
	expect_eq "$(on h0 ibccquery SP "$LEAF" 3 | field Packet_Size)" 6
	expect_eq "$(on h0 ibccquery SP "$LEAF" 2 | field Valid)" 0
	on h0 ibccconfig CS 8 1 0x2 150 1 2 3
	on h0 ibccconfig CS 8 1 0x1 75 1 2 3
	expect_eq "$(on h0 ibccquery CS 8 | field CCTI_Timer | head -3 | xargs)" '75 150 0'
	on h0 ibccconfig CT 8 2 0 0:1 1:20 2:300
	expect_eq "$(on h0 ibccquery CT 8 | field CCT_Multiplier | xargs)" '1 20 300'

	expect_eq "$(on h0 ibccquery CP 8 | field ClassVersion)" 2
	expect_eq "$(on h0 ibccquery CI 8 | field ControlTableCap)" 2
	expect_eq "$(on h0 ibccquery CL "$LEAF" | field LogType)" 1
	expect_eq "$(on h0 ibccquery CL 8 | field LogType)" 2
	expect_match "$(on h0 ibccquery TI 8 | field Timestamp)" '^[1-9]'
	expect_failure failed on h0 ibccquery SS 8
	expect_failure failed on h0 ibccconfig CT 8 128 0 0:1
	gsactl node reboot h7
	expect_eq "$(on h0 ibccquery CT 8 | field CCTI_Limit)" 0
}

test_the_congestion_key_guards_and_is_masked() {
	local key=0x6b65792121212121

	start_devices
	spawn capture.log gsactl capture cc.pcap
	wait_for test -s cc.pcap
	on h0 ibccconfig CK 8 $key 0 0 0
	expect_failure failed on h0 ibccconfig -t 20 CS 8 1 1 1 1 1 1
	expect_eq "$(on h0 ibccquery CS 8 | field Port_Control)" 0x0000
	expect_match "$(on h0 ibccquery CK 8 | field CC_KeyViolations)" '^[1-9]'
	on h0 ibccconfig -c $key CK 8 $key 1 0 0
	expect_failure failed on h0 ibccquery -t 20 CK 8
	expect_eq "$(on h0 ibccquery -c $key CK 8 | field CC_Key)" $key
	expect_match "$(gsactl stats)" bad_cc_key
	# The first violation starts the lease.
	on h0 ibccconfig -c $key CK 8 $key 1 1 0
	wait_for on h0 ibccquery -t 50 CI 8
	stop "$SPAWNED"
	(($(stat -c %s cc.pcap) > 4000)) || fail 'the capture lacks the MADs'
	expect_eq "$(matching -ac 'key!!!!!' cc.pcap)" 0
}

test_opensm_sets_up_congestion_control() {
	start_gsad --topology fat-tree:2,4 --cold
	cat >cc.conf <<-END
		congestion_control TRUE
		cc_sw_cong_setting_control_map 0x14
		cc_sw_cong_setting_threshold 0x0f
		cc_sw_cong_setting_marking_rate 10
		cc_ca_cong_setting_control_map 0x0001
		cc_ca_cong_setting_ccti_timer 0 150
		cc_cct $(seq -s, -f 0:%g 1 100)
	END
	manage h0 -F cc.conf
	for node in h0 h7; do
		wait_for prints 'Multiplier:\.+100$' on "$node" ibccquery CT "$(on "$node" ibstat | awk '/Base lid/ { print $3 }')"
	done
	LEAF=$(gsactl nodes --json | jq '.[] | select(.node == "leaf3").lid')
	wait_for prints 'Marking_Rate:\.+10$' on h0 ibccquery SS "$LEAF"
	expect_no_match "$(cat opensm-h0.log)" 'ERR [0-9A-F]{4}'
}

run_tests "$@"
