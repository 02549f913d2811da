# make test-el8     builds and runs the programs with Enterprise Linux 8's compiler and libraries
.PHONY: test-el8

test-el8:
	@tests/support/packages install build test
	@JOBS=$(JOBS) SUITES=el8 tests/run
