# make fuzz [DURATION=SECONDS] [TARGETS='NAME...'] runs each libFuzzer target, and prints its coverage.
# make test replays the corpus through the same targets, built without libFuzzer.
FUZZ_NAMES := $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_BUILD := build/fuzz
FUZZ_SANITIZERS := -fsanitize=fuzzer-no-link -fsanitize=address -fsanitize=undefined \
	-fno-sanitize-recover=all -fprofile-instr-generate -fcoverage-mapping

.PHONY: fuzz

test-programs: $(FUZZ_NAMES:%=$(BUILD)/tests/fuzz/%_replay)

fuzz: TARGETS ?= $(FUZZ_NAMES)
fuzz: DURATION ?= 60
fuzz:
	@tests/support/packages install build test clang libclang-rt-dev llvm
	@$(MAKE) --no-print-directory -j$(JOBS) CC=clang BUILD=$(FUZZ_BUILD) \
		SANITIZERS='$(FUZZ_SANITIZERS)' CFLAGS='-w -O1 -gline-tables-only -fno-omit-frame-pointer' \
		$(TARGETS:%=$(FUZZ_BUILD)/tests/fuzz/%_fuzzer)
	@tests/fuzz/run $(FUZZ_BUILD) $(DURATION) $(TARGETS)

ALLOCATORS := malloc calloc realloc reallocarray aligned_alloc strdup strndup free json_loadb

# Code that several targets share is any other file here.
FUZZ_SHARED := $(BUILD)/obj/libfuzz.a

$(FUZZ_SHARED): $(filter-out %_fuzz.o %/replay.o %_mutator.o,$(call objects,tests/fuzz/*.c))
	$(call quiet,AR,$@)mkdir -p $(@D) && rm -f $@ && $(AR) qcs $@ $^

# tests.mk is read before this file, and names the support library.
$(BUILD)/tests/fuzz/%_replay: $(BUILD)/obj/tests/fuzz/%_fuzz.o $(BUILD)/obj/tests/fuzz/replay.o \
		$(FUZZ_SHARED) $(SUPPORT) $(ARCHIVE)
	$(link) $(ALLOCATORS:%=-Xlinker --wrap=%) $(FUZZ_LDFLAGS) $(TEST_LDLIBS) $(LDLIBS)

$(BUILD)/tests/fuzz/%_fuzzer: $(BUILD)/obj/tests/fuzz/%_fuzz.o $(FUZZ_SHARED) $(SUPPORT) $(ARCHIVE)
	$(link) -fsanitize=fuzzer $(FUZZ_LDFLAGS) $(TEST_LDLIBS) $(LDLIBS)

$(foreach name,control events health_state replies watch,$(BUILD)/tests/fuzz/$(name)_fuzzer): \
	$(BUILD)/obj/tests/fuzz/json_mutator.o

$(BUILD)/tests/fuzz/topology_%: FUZZ_LDFLAGS := -Wl,--wrap=textfile_open
$(BUILD)/tests/fuzz/control_%: FUZZ_LDFLAGS := -Wl,--wrap=loop_run,--wrap=kernel_open_device
$(BUILD)/tests/fuzz/kernel_%: FUZZ_LDFLAGS := -Wl,--wrap=write
$(BUILD)/tests/fuzz/ibquery_%: FUZZ_LDFLAGS := -Wl,--wrap=loop_run
$(BUILD)/tests/fuzz/trace_%: FUZZ_LDFLAGS := -Wl,--wrap=control_call,--wrap=stop_catch_signals
$(BUILD)/tests/fuzz/replies_%: FUZZ_LDFLAGS := \
	-Wl,--wrap=connect,--wrap=stop_catch_signals,--wrap=wait_unless_stopped
$(BUILD)/tests/fuzz/watch_%: FUZZ_LDFLAGS := -Wl,--wrap=worker_start,--wrap=worker_cancel
