# make              the programs and the preload library, under build/
# make run          a small soft subnet answering stock tools
# make shell        a shell on such a subnet
# make guest        a root shell in a QEMU guest with the kernel module; SCRIPT=FILE runs that
# make test         the test suite; TESTS=WORD runs the files whose path has WORD
# make test-vm      the tests on a real kernel, in QEMU
# make lint         formatting, static analysis and the direction of includes
#
# SANITIZE=1 builds with ASan and UBSan under build/sanitize. WERROR=1 makes warnings errors.

VERSION := 0.1.0
BUILD ?= $(if $(SANITIZE),build/sanitize,build)
JOBS ?= $(shell nproc)

LIBRARIES := libibumad libibverbs librdmacm libevent_core libevent_extra inih jansson libsystemd \
	libnl-3.0 libpcap zlib
TEST_LIBRARIES := cmocka libibmad

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2 -Wundef -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)

# A sanitizer's report needs only line numbers.
CFLAGS ?= $(if $(SANITIZE),-O1 -g1 -fno-omit-frame-pointer,-O2 -g)
ALL_CPPFLAGS := -D_GNU_SOURCE -DGSAD_VERSION='"$(VERSION)"' -Iinclude \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(LIBRARIES) 2>/dev/null)) \
	$(CPPFLAGS)
# On x86, gcc clears and copies a MAD with "rep", which takes a seventh of a path query's time.
STRING_CALLS := $(shell $(CC) -mstringop-strategy=libcall -E -xc /dev/null >/dev/null 2>&1 && \
	echo -mstringop-strategy=libcall)
# Envelopes of several types are laid over one buffer.
ALL_CFLAGS = -std=c11 -fno-strict-aliasing $(STRING_CALLS) $(WARNINGS) $(SANITIZERS) $(CFLAGS)
ALL_LDFLAGS = $(SANITIZERS) -pthread -Wl,--as-needed $(LDFLAGS)
# libunistring has no file for pkg-config.
LDLIBS := $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null) -lcsv -lunistring -lm -ldl

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(1)))
quiet = $(if $(V),,@printf '  %-5s %s\n' $(1) $(2);)

# Everything but the programs' entry points, so that tests link what the programs do.
ARCHIVE := $(BUILD)/obj/libgsad.a
ARCHIVE_OBJECTS := $(filter-out %/main.o $(call objects,src/preload/*.c),$(call objects,src/*/*.c))
PRELOAD := $(BUILD)/lib/libgsad-umad.so
PROGRAMS := $(patsubst src/%/main.c,$(BUILD)/bin/%,$(subst /daemon/,/gsad/,$(wildcard src/*/main.c)))

.PHONY: all run shell test test-programs lint format clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(ARCHIVE) $(PROGRAMS) $(if $(wildcard src/preload/*.c),$(PRELOAD))

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(call quiet,CC,$<)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(ARCHIVE): $(ARCHIVE_OBJECTS)
	$(call quiet,AR,$@)rm -f $@ && $(AR) qcs $@ $^

link = $(call quiet,LD,$@)mkdir -p $(@D) && $(CC) $(ALL_LDFLAGS) -o $@ $^

$(BUILD)/bin/gsad: $(BUILD)/obj/src/daemon/main.o $(ARCHIVE)
	$(link) $(LDLIBS)

$(BUILD)/bin/%: $(BUILD)/obj/src/%/main.o $(ARCHIVE)
	$(link) $(LDLIBS)

# ASan cannot be preloaded into programs that were built without it.
$(PRELOAD) $(BUILD)/obj/src/preload/%.o: SANITIZERS := $(filter-out %=address,$(SANITIZERS))
$(BUILD)/obj/src/preload/%.o: ALL_CFLAGS += -fPIC

$(PRELOAD): $(call objects,src/preload/*.c) | src/preload/libgsad-umad.map
	$(link) -shared -Wl,-z,defs,--version-script=$| -ldl

# The packages come first and in a make of their own, since the flags above depend on them.
run shell:
	@tests/support/packages install build
	@$(MAKE) --no-print-directory -j$(JOBS) all
	@BUILD=$(BUILD) tests/demo $@

# Three files to a processor, since most of them spend most of their time waiting.
test:
	@tests/support/packages install build test
	@$(MAKE) --no-print-directory -j$(JOBS) all test-programs
	@BUILD=$(BUILD) JOBS=$$((3 * $(JOBS))) tests/run $(TESTS)

lint:
	@tests/support/packages install build test lint
	@$(MAKE) --no-print-directory -j$(JOBS) -k lint-all

clean:
	rm -rf build

-include $(wildcard tests/*.mk tests/*/*.mk guest/*.mk packaging/*.mk)
-include $(wildcard $(BUILD)/obj/*/*/*.d)
