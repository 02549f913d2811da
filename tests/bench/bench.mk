# make bench [PARTS='NAME...'] measures gsad against ibsim and OpenSM; see docs/performance.md.
BENCH_PROGRAMS := $(addprefix $(BUILD)/tests/bench/,load ring_echo count_allocations.so)

.PHONY: bench

# A test uses them to show that a MAD allocates nothing.
test-programs: $(BENCH_PROGRAMS)

$(BUILD)/tests/bench/%.so: SANITIZERS :=
$(BUILD)/tests/bench/%.so: tests/bench/%.c
	$(link) $(ALL_CFLAGS) -fPIC -shared

bench:
	@tests/support/packages install build test
	@$(MAKE) --no-print-directory -j$(JOBS) all $(BENCH_PROGRAMS)
	@BUILD=$(BUILD) tests/bench/run $(PARTS)
