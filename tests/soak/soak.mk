# make soak [DURATION=SECONDS] [SEED=NUMBER] [SOAKS='NAME...'] keeps a soft subnet busy and broken.
.PHONY: soak

soak: DURATION ?= 900
soak: SEED ?= 1
soak: SOAKS ?= run watch
soak:
	@tests/support/packages install build test
	@$(MAKE) --no-print-directory -j$(JOBS) all
	@for soak in $(SOAKS); do BUILD=$(BUILD) tests/soak/$$soak $(DURATION) $(SEED) || exit; done
