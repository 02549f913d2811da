#!/bin/bash
# IP over kernel adapters, and what is built on it.
# shellcheck source=tests/vm/harness.sh
. "$(dirname "$0")/harness.sh"
# shellcheck source=tests/vm/kernel.sh
. "$TOP/tests/vm/kernel.sh"

test_ipv4_ipv6_and_librdmacm() {
	start_soft_subnet
	add_ipoib
	wait_for reaches "$B" -s 2000
	ip -n a address add fd00::1/64 dev ib0 nodad
	ip -n b address add fd00::2/64 dev ib1 nodad
	wait_for reaches fd00::2

	spawn server.log ip netns exec b rping -s -V -C 3 -p 7174
	wait_for prints LISTEN in_b rdma resource show cm_id
	expect_match "$(in_a rping -c -a "$B" -V -v -C 3 -p 7174)" 'rdma-ping-2'
	wait "$SPAWNED"
}

test_the_manuals_example_runs_as_printed() {
	modprobe -a ib_gsad ib_ipoib
	awk '/^```/ { code = !code; next } code' "$TOP/docs/kernel-adapters.md" >example.sh
	echo 'kill %1; wait' >>example.sh
	bash -e example.sh >example.log
	expect_match "$(<example.log)" ' 1 received'
	expect_eq "$(tail -n 1 example.log)" cut
}

test_connected_mode() {
	start_soft_subnet
	add_ipoib connected
	ip -n a link set ib0 mtu 65520
	ip -n b link set ib1 mtu 65520
	wait_for reaches "$B" -s 65000 -M "do"
	expect_match "$(rdma resource show qp)" 'type RC state RTS'
}

test_a_cut_stops_a_ping_and_a_reroute_brings_it_back() {
	local uplink

	start_soft_subnet --cold
	manage gsad0 --sweep 0
	add_ipoib
	wait_for reaches "$B"
	uplink=$(ibtracert -C gsad0 "$(lid_of gsad0)" "$(lid_of gsad1)" | sed -n '3s/^\[\([0-9]*\)\].*/\1/p')

	kill -STOP "$SPAWNED"
	gsactl link down "leaf0:$uplink"
	failing reaches "$B"
	(($(drops link_down) > 0))
	kill -CONT "$SPAWNED"
	wait_for reaches "$B"
}

test_a_partition_has_its_own_network() {
	start_soft_subnet --cold
	cat >partitions.conf <<-EOT
		Default=0x7fff, ipoib : ALL=full;
		Both=0x0001, ipoib : $(guid_of gsad0)=full, $(guid_of gsad1)=full;
		Limited=0x0002, ipoib : $(guid_of gsad0)=limited, $(guid_of gsad1)=limited;
	EOT
	manage gsad0 --sweep 0
	add_ipoib
	for pkey in 1 2; do
		ip -n a link add link ib0 name child$pkey type ipoib pkey $pkey
		ip -n b link add link ib1 name child$pkey type ipoib pkey $pkey
		bring_up a child$pkey 10.0.$pkey.1
		bring_up b child$pkey 10.0.$pkey.2
	done
	wait_for reaches 10.0.1.2

	# Two limited members may join, but not talk.
	wait_for prints LOWER_UP ip -n a link show child2
	wait_for prints LOWER_UP ip -n b link show child2
	failing reaches 10.0.2.2
	(($(drops bad_pkey) > 0))
}

test_a_lossy_link_loses_multicast_too() {
	start_soft_subnet
	add_ipoib
	in_b sysctl -q net.ipv4.icmp_echo_ignore_broadcasts=0
	wait_for reaches 10.0.0.255 -b
	gsactl link loss h14:1 100%
	failing reaches 10.0.0.255 -b
	(($(port gsad1 counters/port_rcv_errors) > 0))
}

# RFC 4390 has a client ask for a broadcast reply, and leave its 20-byte address out. Of Debian 12's
# clients only systemd-networkd does so; dhclient, dhcpcd and udhcpc send nothing.
test_dhcp() {
	start_soft_subnet
	add_ipoib
	ip -n b address flush dev ib1
	spawn server.log ip netns exec a dnsmasq --no-daemon --port 0 --no-ping --leasefile-ro \
		--dhcp-range 10.0.0.50,10.0.0.50

	echo 'systemd-network:x:998:998::/:/usr/sbin/nologin' >>/etc/passwd
	echo 0123456789abcdef0123456789abcdef >/etc/machine-id
	mkdir -p /run/systemd/network
	printf '%s\n' '[Match]' Name=ib1 '[Network]' DHCP=ipv4 >/run/systemd/network/ib.network
	# A read-only /sys tells it not to wait for udev.
	spawn client.log ip netns exec b \
		sh -c 'mount -o remount,bind,ro /sys && exec /lib/systemd/systemd-networkd'
	wait_for reaches 10.0.0.50
	expect_failure 'Unsupported device type 32' in_b dhclient -1 -d ib1
}

run_in_guest "$@"
