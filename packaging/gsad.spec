# `make rpm` builds this, and gives it the version and the source archive.
Name:           gsad
Version:        %{gsad_version}
Release:        1%{?dist}
Summary:        InfiniBand management datagram daemon and soft subnet
License:        MIT
Source0:        gsad-%{version}.tar.gz

BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  libcsv-devel
BuildRequires:  libpcap-devel
BuildRequires:  libunistring-devel
BuildRequires:  pkgconfig(inih)
BuildRequires:  pkgconfig(jansson)
BuildRequires:  pkgconfig(libevent)
BuildRequires:  pkgconfig(libibumad)
BuildRequires:  pkgconfig(libibverbs)
BuildRequires:  pkgconfig(libnl-3.0)
BuildRequires:  pkgconfig(librdmacm)
BuildRequires:  pkgconfig(libsystemd)
BuildRequires:  pkgconfig(zlib)
# It has rdma-hw.target, which starts the service at boot.
Requires:       rdma-core
Requires(post): systemd
Recommends:     infiniband-diags

# The preload library is private.
%global __provides_exclude_from ^%{_prefix}/lib/gsad/

%description
On a fabric node, gsad answers ibping and ibsysstat, watches the health of
the links, and can cache the kernel's path lookups and echo connections.

Without any hardware, it serves a software subnet built from the output of
ibnetdiscover, to which unmodified programs such as OpenSM attach.

The package also has gsactl, which controls the daemon, and ibquery, a
probe for real and soft fabrics.

%prep
%autosetup

%build
%make_build CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}"

%install
%make_install PREFIX=%{_prefix}

# These do what the Debian package's scripts do, and so need none of the distribution's macros.
%post
systemd-sysusers gsad.conf
if [ "$1" -eq 1 ]; then
	systemctl --no-reload enable gsad.service || :
fi
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload || :
	# The devices that exist already were made before the rule and its group.
	udevadm control --reload && udevadm trigger --settle --subsystem-match=infiniband_mad || :
	if [ "$1" -eq 1 ] && systemctl --quiet is-active rdma-hw.target; then
		systemctl start gsad.service || :
	fi
fi

%preun
if [ "$1" -eq 0 ]; then
	systemctl --no-reload disable gsad.service || :
	[ ! -d /run/systemd/system ] || systemctl stop gsad.service 'gsad@*.service' || :
fi

%postun
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload || :
	[ "$1" -eq 0 ] || systemctl try-restart gsad.service || :
fi

%files
%license LICENSE
%doc %{_docdir}/gsad
%dir %{_sysconfdir}/gsad
%config(noreplace) %{_sysconfdir}/gsad/*
%{_bindir}/*
%{_prefix}/lib/gsad
%{_prefix}/lib/systemd/system/*
%{_prefix}/lib/sysusers.d/*
%{_prefix}/lib/udev/rules.d/*
%{_datadir}/bash-completion/completions/*
%{_datadir}/gsad
%{_mandir}/man[58]/*
