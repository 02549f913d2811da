# Each tests/*/*_test.c is a cmocka program. Each tests/tools/*.c is a program for shell tests.
SUPPORT := $(BUILD)/obj/libsupport.a
TEST_LDLIBS := $(shell pkg-config --libs $(TEST_LIBRARIES) 2>/dev/null)

test-programs: $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*/*_test.c tests/tools/*.c))

$(BUILD)/obj/tests/%.o: ALL_CPPFLAGS += -Itests

$(SUPPORT): $(call objects,tests/support/*.c)
	$(call quiet,AR,$@)mkdir -p $(@D) && rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(SUPPORT) $(ARCHIVE)
	$(link) $(TEST_LDLIBS) $(LDLIBS)
