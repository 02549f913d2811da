C_FILES := $(shell find include kernel packaging src tests -name '*.[ch]')
SCRIPTS := $(shell grep -rlE '^\#(!.*\b(ba)?sh\b| shellcheck shell=)' .ci guest packaging tests)

# Kernel modules compile against the kernel's headers only; tests/vm checks those.
TIDY_FILES := $(filter-out kernel/% tests/vm/%,$(filter %.c,$(C_FILES)))

.PHONY: lint-all lint-format lint-scripts lint-layers

lint-all: lint-format lint-scripts lint-layers $(TIDY_FILES:%.c=$(BUILD)/tidy/%.ok)

lint-format:
	$(call quiet,CHECK,formatting)clang-format --dry-run --Werror $(C_FILES)

lint-scripts:
	$(call quiet,CHECK,scripts)shellcheck --external-sources $(SCRIPTS)

lint-layers:
	$(call quiet,CHECK,includes)tests/support/check-layers

# Most of the time goes to the analyzer, whose graphs are quicker to walk in huge pages.
# It gets a third of its usual steps for a function, so that CI stays under 20 minutes.
TIDY_STEPS ?= 75000
TIDY := GLIBC_TUNABLES=glibc.malloc.hugetlb=1 clang-tidy --quiet \
	$(addprefix --extra-arg=,-Xclang -analyzer-config -Xclang max-nodes=$(TIDY_STEPS))

# The object stands in for the headers that the file includes.
$(BUILD)/tidy/%.ok: %.c $(BUILD)/obj/%.o .clang-tidy
	@mkdir -p $(@D)
	$(call quiet,TIDY,$<)$(TIDY) $< -- -std=c11 $(ALL_CPPFLAGS) -Itests >$@ 2>&1 || \
		{ cat $@; exit 1; }

format:
	clang-format -i $(C_FILES)
