# shellcheck shell=bash
# Writes the files that a guest has outside /usr, under the current directory.

# write_files HOSTNAME ROOT...: with /etc and /var of the unpacked packages in each root.
write_files() {
	local root

	for root in "${@:2}"; do
		cp -a "$root"/{etc,var} .
	done
	cp -a /etc/alternatives etc
	ln -sf ../usr/lib/os-release etc
	ln -sf ../proc/self/mounts etc/mtab
	echo "$1" >etc/hostname
	printf '%s\n' "127.0.0.1 localhost $1" '::1 localhost' >etc/hosts
	printf '%s\n' root:x:0:0::/root:/bin/bash tcpdump:x:100:65534::/:/usr/sbin/nologin \
		nobody:x:65534:65534::/:/usr/sbin/nologin >etc/passwd
	printf '%s\n' root:x:0: nogroup:x:65534: >etc/group
	touch etc/fstab etc/resolv.conf var/lib/dhcp/dhcpd.leases
}

# write_units ROOT: has systemd run the job, and little else.
write_units() {
	local units=etc/systemd/system unit

	mkdir -p "$units/job.target.wants" "$units-generators"
	# Without one, systemd takes this for a first boot and enables every service that it finds.
	printf '%032x\n' 1 >etc/machine-id
	# The job loads the modules.
	truncate -s 0 etc/rdma/modules/{rdma,infiniband}.conf
	printf '%s\n' '[Unit]' 'Requires=basic.target' >"$units/job.target"
	printf '%s\n' '[Service]' 'ExecStart=/bin/bash /job/run' 'IgnoreSIGPIPE=no' \
		>"$units/job.service"
	ln -s ../job.service "$units/job.target.wants/"
	# It would empty /tmp, where the script may be.
	ln -s /dev/null etc/tmpfiles.d/tmp.conf
	# Slow, and of no use to a guest that lives for a minute.
	for unit in ldconfig.service systemd-{udev-trigger,hwdb-update,journal-catalog-update}.service \
		systemd-binfmt.service timers.target; do
		ln -s /dev/null "$units/$unit"
	done
	for unit in {,"$1"}/usr/lib/systemd/system-generators/*; do
		ln -sf /dev/null "$units-generators/${unit##*/}"
	done
}
