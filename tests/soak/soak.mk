# make soak [DURATION=SECONDS] [SEED=NUMBER] keeps a soft subnet busy and broken; see tests/soak/run.
.PHONY: soak

soak: DURATION ?= 900
soak: SEED ?= 1
soak:
	@tests/support/packages install build test
	@$(MAKE) --no-print-directory -j$(JOBS) all
	@BUILD=$(BUILD) tests/soak/run $(DURATION) $(SEED)
