#!/bin/bash
# The Debian package and the RPM, each installed by its own tool, under systemd and udev.
# shellcheck source=tests/vm/harness.sh
. "$(dirname "$0")/harness.sh"
needs_iwarp

[[ -n ${GUEST-} ]] || make -sC "$TOP" deb rpm >/dev/null || exit

PATH=/usr/bin:/usr/sbin:$PATH
CONFIG=/etc/gsad/gsa.conf
DROP_INS=/etc/systemd/system/gsad.service.d

# The guest has the host's libraries, but no record of them.
install_package() {
	mkdir -p /var/lib/dpkg
	touch /var/lib/dpkg/status
	rm -f /usr/sbin/policy-rc.d
	dpkg --force-depends --install "$TOP"/build/package/gsad_*.deb 2>&1 |
		sed '/depend\|is not installed/d'
}

follow_journal() {
	spawn journal.log journalctl --follow --no-tail --since "@$EPOCHREALTIME" -o cat \
		-t gsad -t gsactl -t systemd
}

# set_up [SETTING...]: the package installed, with these lines in gsa.conf, and nothing running.
set_up() {
	[[ -e $CONFIG ]] || install_package
	systemctl stop 'gsad*'
	if [[ -e $DROP_INS ]]; then
		rm -r "$DROP_INS"
		systemctl daemon-reload
	fi
	configure "$@"
	follow_journal
}

configure() {
	printf '%s\n' "$@" >"$CONFIG"
}

logs() {
	wait_for grep -Eq -- "$1" journal.log
}

# property NAME [UNIT]
property() {
	systemctl show --value --property "$1" "${2-gsad}"
}

has_changed() {
	[[ $(property "$1") != "$2" ]]
}

process_status() {
	sed -n "s/^$1:\s*//p" "/proc/$(property MainPID)/status"
}

as_nobody() {
	setpriv --reuid nobody --regid nogroup --clear-groups "$@"
}

answers() {
	prints ' 1 received' ibping -C gsad0 -t 5000 -f -c 1 "$(lid_of gsad1)"
}

start_on_a_fabric() {
	add_infiniband
	systemctl start gsad
	wait_for answers
}

# Installing is slow, so the names put this test first and the one that uninstalls last.
test_a_fresh_installation_serves_without_privileges() {
	follow_journal
	add_infiniband
	wait_for systemctl is-active rdma-hw.target

	install_package
	expect_eq "$(property ActiveState)" active
	wait_for answers
	expect_match "$(ibsysstat -C gsad0 -t 5000 "$(lid_of gsad1)" host)" '^alpha'
	expect_match "$(ibsysstat -C gsad0 -t 5000 "$(lid_of gsad1)" cpu)" '^cpu 0: model .*QEMU'
	expect_eq "$(stat -c '%U:%G %a' /dev/infiniband/{umad1,issm1})" $'root:gsad 660\nroot:root 600'
	expect_eq "$(stat -c %U "/proc/$(property MainPID)")" gsad
	expect_eq "$(process_status CapEff) $(process_status CapBnd)" "0000000000000000 0000000000000000"
	expect_eq "$(journalctl -q -p warning "_SYSTEMD_INVOCATION_ID=$(property InvocationID)")" ""
}

test_hardware_starts_the_service_and_ports_may_come_and_go() {
	set_up
	wait_for prints inactive property ActiveState rdma-hw.target
	expect_eq "$(property ActiveState)" inactive

	add_infiniband
	wait_for prints 'Serving 2 ports' property StatusText
	pid=$(property MainPID)
	# By their LIDs, since rdma-ndd has renamed them.
	subnet kernel remove 1,2
	wait_for prints 'Waiting for an RDMA port' property StatusText
	# These devices belong to root until udev has seen them.
	subnet kernel add 1,2
	wait_for answers
	expect_eq "$(property MainPID)" "$pid"

	systemctl stop gsad
	expect_eq "$(property Result) $(property ExecMainStatus)" "success 0"
}

test_a_reload_applies_what_it_can_and_a_bad_file_changes_nothing() {
	set_up
	start_on_a_fabric
	expect_match "$(ibsysstat -C gsad0 -t 5000 "$(lid_of gsad1)" host)" alpha

	configure '[gsa]' 'MaxRecvBuffers = 9000' '[vendor]' 'Sysstat = no'
	systemctl reload gsad
	expect_eq "$(ibsysstat -C gsad0 "$(lid_of gsad1)" host)" ""
	logs '^\[gsa\] MaxRecvBuffers needs a restart'

	configure '[vendor]' 'Ping = no' 'Sistat = yes'
	expect_failure failed systemctl reload gsad
	wait_for prints 'gsa.conf:3: unknown key' journalctl -p err "_PID=$(property MainPID)"
	answers
	expect_eq "$(ibsysstat -C gsad0 "$(lid_of gsad1)" host)" ""
	expect_eq "$(property NRestarts)" 0
}

# ibping would hide a loss by retrying, so the adapter counts: one request and one reply each.
test_reloads_lose_no_mad() {
	local settings=('[health]' 'Interval = 1h' '[gsa]' 'AnswersPerSecond = 0'
		'AnswerBytesPerSecond = 0')

	set_up "${settings[@]}"
	start_on_a_fabric
	pid=$(property MainPID)
	received=$(packets rcv) sent=$(packets xmit)

	spawn ping.log ibping -C gsad0 -t 20000 -f "$(lid_of gsad1)"
	for depth in 1000 2000 3000 4000 5000; do
		wait_for has_received $(($(packets rcv) + 20))
		configure "${settings[@]}" "RecvQDepth = $depth"
		gsactl reload
		kill -HUP "$pid"
	done
	stop "$SPAWNED"
	wait_for all_were_answered $((received - sent))
}

# packets rcv|xmit
packets() {
	port gsad1 "counters/port_$1_packets"
}

has_received() {
	(($(packets rcv) >= $1))
}

all_were_answered() {
	(($(packets rcv) - $(packets xmit) == $1))
}

test_the_journal_has_priorities_and_a_flood_is_cut() {
	set_up
	systemctl start gsad
	pid=$(property MainPID)
	wait_for prints 'no RDMA port yet' journalctl -p notice..notice "_PID=$pid"

	start_subnet
	configure junk
	# shellcheck disable=SC2016
	spawn flood.log bash -c 'while kill -HUP $0; do read -rt 0.005 <>/dev/ptmx; done' "$pid"
	logs 'gsa.conf:1: .*too many like this'
	logs 'gsa.conf:1: .*\([0-9]+ like this were left out\)'
	subnet kernel add h0
	logs 'gsad0/1: serving'
}

test_the_watchdog_restarts_a_stuck_daemon() {
	# shellcheck disable=SC2034 # wait_for reads it, and these waits are long
	local PAUSE=2

	set_up
	mkdir "$DROP_INS"
	printf '%s\n' '[Service]' WatchdogSec=16 RestartSec=0 >"$DROP_INS"/watchdog.conf
	systemctl daemon-reload
	systemctl start gsad
	pid=$(property MainPID)
	wait_for has_changed WatchdogTimestampMonotonic "$(property WatchdogTimestampMonotonic)"
	wait_for has_changed WatchdogTimestampMonotonic "$(property WatchdogTimestampMonotonic)"
	expect_eq "$(property MainPID)" "$pid"

	kill -STOP "$pid"
	logs 'Watchdog timeout'
	wait_for has_changed NRestarts 0
	wait_for gsactl status
}

test_openibd_restarts_without_gsad_in_its_way() {
	set_up
	printf '%s\n' '[Service]' Type=oneshot RemainAfterExit=yes ExecStart=/bin/true \
		'ExecStop=/bin/sh -c "ls -l /proc/*/fd/ >/run/held.txt 2>&1; true"' \
		>/run/systemd/system/openibd.service
	systemctl daemon-reload
	add_infiniband
	systemctl start openibd gsad
	wait_for prints 'Serving 2 ports' property StatusText
	systemctl restart openibd
	expect_no_match "$(</run/held.txt)" /dev/infiniband
	wait_for prints 'Serving 2 ports' property StatusText
	systemctl stop openibd
}

role_of() {
	gsactl status --json | jq -r ".ports[] | select(.name == \"$1\") | .role"
}

test_udev_marks_management_functions_and_lets_the_site_choose_the_mode() {
	set_up
	mkdir -p /run/udev/rules.d
	echo 'KERNEL=="umad0", MODE="0666"' >/run/udev/rules.d/10-site.rules
	udevadm control --reload
	systemctl start gsad
	start_subnet
	subnet kernel add h0
	subnet kernel add h1 --quirks management
	wait_for prints '^management$' role_of gsad1/1
	wait_for prints '^fabric$' role_of gsad0/1
	expect_eq "$(stat -c %a /dev/infiniband/umad{0,1} | xargs)" "666 660"
	rm /run/udev/rules.d/10-site.rules
}

test_other_users_and_second_instances_are_refused() {
	set_up
	systemctl start gsad
	expect_failure 'Permission denied' as_nobody gsactl status
	expect_failure "another gsad \(process $(property MainPID)\) .* /run/gsad/gsad.sock" gsad
	gsactl status
}

test_the_path_cache_needs_its_drop_in() {
	set_up '[sa]' 'Cache = yes'
	start_on_a_fabric
	logs 'not caching paths: .*CAP_NET_ADMIN'

	install -Dm644 -t "$DROP_INS" /usr/share/gsad/path-cache.conf
	systemctl daemon-reload
	systemctl restart gsad
	expect_eq "$(process_status CapEff)" 0000000000001000
	wait_for resolves_from_the_cache
}

resolves_from_the_cache() {
	[[ $(resolve_routes "$(port gsad1 gids/0)" "$(port gsad0 gids/0)" 1) == "$(lid_of gsad0)" ]] &&
		gsactl status --json | jq -e '.ports[1].path_cache.hits > 0'
}

test_the_sandbox_admits_the_echo_service_health_and_metrics() {
	set_up '[cm]' 'Echo = yes' '[metrics]' 'Enable = yes'
	systemctl start gsad
	add_iwarp
	wait_for prints 'Serving 1 port$' property StatusText
	rdma link delete siw0
	wait_for prints 'siw0/1: the device has gone' gsactl health
	gsactl health forget

	add_roce
	wait_for is_listening 18507
	ibquery connect -t 20000 "$IP"
	gsactl health
	wait_for test -s /var/lib/gsad/health.json
	expect_match "$(busybox wget -qO- http://127.0.0.1:9790/metrics)" \
		'^gsad_link_errors_total\{port="rxe0/1",counter="rx_errors"\} 0'
}

test_the_units_are_sound_and_well_confined() {
	set_up
	expect_eq "$(systemd-analyze verify --man=no gsad.service gsad@x.service 2>&1 | matching gsad)" ""
	systemd-analyze security --threshold=25 gsad.service gsad@x.service
}

test_the_template_runs_soft_subnets_side_by_side() {
	set_up
	mkdir -p /etc/gsad/subnets
	echo 'TOPOLOGY=fat-tree:2,4' >/etc/gsad/subnets/shape.env
	systemctl start gsad@shape
	GSAD_SOCKET=/run/gsad-shape/gsad.sock on h0 ibnetdiscover >/etc/gsad/subnets/copy.topo
	echo 'OPTIONS=--cold' >/etc/gsad/subnets/copy.env
	systemctl start gsad@copy
	systemctl reload gsad@shape

	expect_match "$(GSAD_SOCKET=/run/gsad-shape/gsad.sock on h3 ibstat)" 'State: Active'
	expect_match "$(GSAD_SOCKET=/run/gsad-copy/gsad.sock on h3 ibstat)" 'State: Init'
	expect_failure 'failed' systemctl start gsad@absent
	logs '/etc/gsad/subnets/absent.topo'
	systemctl stop 'gsad@*'
	rm -r /etc/gsad/subnets
}

test_an_unpacked_package_works_with_the_checkout_gone() {
	dpkg-deb --extract "$TOP"/build/package/gsad_*.deb elsewhere
	cp /usr/sbin/smpquery .
	chmod -R a+rX .
	# shellcheck disable=SC2016
	output=$(unshare --mount sh -ec 'for d in "$0" /usr/lib/gsad /etc/gsad; do
			[ ! -e "$d" ] || mount -t tmpfs none "$d"
		done; exec "$@"' "$TOP" \
		setpriv --reuid nobody --regid nogroup --clear-groups env -i \
		elsewhere/usr/bin/gsad --topology fat-tree:2,4 -- ./smpquery -D nodeinfo 0)
	expect_eq "$(field NodeType <<<"$output")" "Channel Adapter"
}

test_uninstalling_stops_it_and_leaves_nothing() {
	set_up
	systemctl start gsad
	pid=$(property MainPID)
	dpkg --purge gsad
	[[ ! -e /proc/$pid ]]
	expect_eq "$(find /etc /run /usr/{bin,lib/systemd/system} -path '/run/*/*' -prune -o \
		-name 'gsad*' -print)" ""
}

# After the last, on what is then a machine without gsad.
test_with_rpm_the_service_is_the_same() {
	rm -rf /etc/gsad
	userdel gsad 2>/dev/null || true
	add_infiniband
	rpm --install --nodeps "$TOP"/build/package/gsad-*.rpm
	systemctl is-enabled gsad
	systemctl start gsad
	wait_for answers
	expect_match "$(process_status Uid)" "^$(id -u gsad)\s"

	pid=$(property MainPID)
	configure '# mine'
	rpm --upgrade --force --nodeps "$TOP"/build/package/gsad-*.rpm
	expect_eq "$(<"$CONFIG")" '# mine'
	rpm --erase --nodeps gsad
	[[ ! -e /proc/$pid ]]
	expect_eq "$(find /etc/systemd /usr/{bin,lib/systemd/system} -name 'gsad*')" ""
}

run_under_systemd "$@"
