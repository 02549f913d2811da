# make test-vm      the tests that need a real kernel, in QEMU; TESTS=WORD as for make test
.PHONY: test-vm

test-vm:
	@tests/support/packages install build test
	@$(MAKE) --no-print-directory -j$(JOBS) all test-programs
	@$(MAKE) --no-print-directory deb rpm
	@BUILD=$(BUILD) JOBS=$(JOBS) SUITES=vm tests/run $(TESTS)
