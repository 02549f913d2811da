# make install      under PREFIX, staged in DESTDIR
# make deb          the Debian packages gsad and gsad-dkms, under build/package
# make rpm          gsad for Enterprise Linux, likewise
.PHONY: install deb rpm

PREFIX ?= /usr/local
# Where systemd and udev look for a package's files. Debian 12 wants /lib.
SYSTEM_LIB ?= $(PREFIX)/lib

# gsad reads /etc/gsad/gsa.conf wherever it is installed, but a private prefix stays out of /etc.
SYSTEM_WIDE := $(filter /usr /usr/ /usr/local /usr/local/,$(PREFIX))

# $(call put,FILES,DIRECTORY[,MODE])
put = install -D -m $(or $(3),644) -t "$(DESTDIR)$(2)" $(1)

# The commands and options in a man page come from the program's own tables.
MAN_PAGES := $(patsubst docs/man/%.in,$(BUILD)/man/%,$(wildcard docs/man/*.8.in))
FILL_MAN_PAGE := $(BUILD)/obj/packaging/fill_man_page

all: $(MAN_PAGES)

$(FILL_MAN_PAGE): $(FILL_MAN_PAGE).o $(ARCHIVE)
	$(link) $(LDLIBS)

$(BUILD)/man/%.8: docs/man/%.8.in $(FILL_MAN_PAGE)
	$(call quiet,MAN,$@)mkdir -p $(@D) && $(FILL_MAN_PAGE) $* <$< >$@

-include $(wildcard $(FILL_MAN_PAGE).d)

install: all
	$(call put,$(PROGRAMS),$(PREFIX)/bin,755)
	$(call put,$(PRELOAD),$(PREFIX)/lib/gsad)
	$(call put,conf/gsa.conf systemd/path-cache.conf,$(PREFIX)/share/gsad)
	$(call put,conf/scenarios/*.scenario,$(PREFIX)/share/gsad/scenarios)
	$(call put,packaging/hooks/gsad.nhc packaging/monitoring/*,$(PREFIX)/share/gsad)
	$(call put,packaging/hooks/slurm-health-check,$(PREFIX)/share/gsad,755)
	sed -i 's|^bindir=.*|bindir=$(PREFIX)/bin|; s|local bindir=.*|local bindir=$(PREFIX)/bin|' \
		"$(DESTDIR)$(PREFIX)"/share/gsad/gsad.nhc "$(DESTDIR)$(PREFIX)"/share/gsad/slurm-health-check
	$(call put,docs/man/*.5,$(PREFIX)/share/man/man5)
	$(call put,$(MAN_PAGES),$(PREFIX)/share/man/man8)
	$(call put,docs/*.*,$(PREFIX)/share/doc/gsad)
	for name in $(notdir $(PROGRAMS)); do \
		install -D -m 644 packaging/completion.bash \
			"$(DESTDIR)$(PREFIX)/share/bash-completion/completions/$$name" || exit; \
	done
	$(call put,systemd/*.rules,$(SYSTEM_LIB)/udev/rules.d)
	$(call put,systemd/*.service,$(SYSTEM_LIB)/systemd/system)
	sed -i 's|=/usr/bin/|=$(PREFIX)/bin/|' "$(DESTDIR)$(SYSTEM_LIB)"/systemd/system/gsad*.service
	install -D -m 644 systemd/gsad.sysusers "$(DESTDIR)$(PREFIX)/lib/sysusers.d/gsad.conf"
ifneq ($(SYSTEM_WIDE),)
	test -e "$(DESTDIR)/etc/gsad/gsa.conf" || $(call put,conf/gsa.conf,/etc/gsad)
endif

PACKAGE_SOURCES = Makefile LICENSE $(shell find conf docs include kernel packaging src systemd)

deb: build/package/deb.built
rpm: build/package/rpm.built

build/package/rpm.built: $(PACKAGE_SOURCES)
	@tests/support/packages install build rpm
	@packaging/build-rpm $(VERSION) $(JOBS)
	@touch $@

build/package/deb.built: $(PACKAGE_SOURCES)
	@tests/support/packages install build debhelper dh-dkms
	@packaging/build-deb $(VERSION) $(JOBS)
	@touch $@
