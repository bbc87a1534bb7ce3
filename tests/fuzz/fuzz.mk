# The libFuzzer targets, included by tests.mk.

FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))

.PHONY: fuzzers fuzzer-programs

fuzzers:
	$(Q)$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC=$(CLANG) \
		CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' fuzzer-programs

fuzzer-programs: $(FUZZERS)

$(FUZZERS): %: %.o $(BUILD)/libtest.a
	$(call say,LINK,$@)
	$(Q)$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBS)
