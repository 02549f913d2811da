# make guest        a root shell in a throw-away QEMU guest; SCRIPT=FILE runs that instead
# make guest-ready  builds and gets all that guest/run needs
.PHONY: guest guest-ready

# $(call option,NAME,VALUE)
option = $(if $(2),--$(1) '$(2)')

# The shell's PWD is where make was called, even with -C.
RUN_GUEST = cd '$(or $(PWD),.)' && GSAD_BUILD=$(BUILD) $(CURDIR)/guest/run \
	$(call option,kernel,$(KERNEL)) $(call option,packages,$(PACKAGES)) \
	$(call option,cpus,$(CPUS)) $(call option,memory,$(MEMORY)) \
	$(call option,timeout,$(TIMEOUT)) $(call option,results,$(RESULTS)) \
	$(if $(filter 1,$(DEBUG)),--debug) $(if $(filter 1,$(KVM)),--kvm)

guest: guest-ready
	@$(RUN_GUEST) $(if $(SCRIPT),'$(SCRIPT)')

guest-ready:
	@tests/support/packages install build >&2
	@$(MAKE) --no-print-directory -s -j$(JOBS) all >&2
	@$(RUN_GUEST) --prepare
