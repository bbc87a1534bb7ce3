# The test programs and clang-tidy, included by the Makefile.

# The sanitizers' reports need only line numbers, and gcc is slow to describe variables.
SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
THREADED_TESTS := collector interleaver pipeline read_ahead relay
E2E_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/e2e/*.c))
WORKLOADS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/workloads/*.c))
SUPPORT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
TIDY_SOURCES := $(USER_SOURCES) $(wildcard tests/*/*.c tests/programs/*/*.c tools/*.c tools/packaging/*.c) \
	$(filter-out %.bpf.c,$(wildcard tools/bench/*.c))

MPI_INCLUDES = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I ompi-c))
PYTHON_INCLUDES = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags python3))

.PHONY: test-programs sanitized-programs test-pythons tidy

test-pythons:
	$(Q)env -u MAKEFLAGS -u MAKELEVEL PYTHONS=all tools/test $(wildcard tests/e2e/test_python*.py) tests/e2e/test_gil.py

# Where static libraries are not packaged, only the test of that binary should fail.
test-programs: all $(GENERATED) $(WORKLOADS) $(BUILD)/demo-workload
	-$(Q)$(MAKE) --no-print-directory static
	$(Q)$(MAKE) --no-print-directory BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' sanitized-programs
	$(Q)$(MAKE) --no-print-directory BUILD=$(BUILD)/threads CFLAGS='-O0 -g1 -fsanitize=thread' \
		$(THREADED_TESTS:%=$(BUILD)/threads/tests/unit/test_%)
	$(Q)$(MAKE) --no-print-directory fuzzers

sanitized-programs: all $(UNIT_TESTS) $(E2E_PROGRAMS)

$(BUILD)/tests/%.o: INCLUDES += -Itests/support

$(BUILD)/libtest.a: $(SUPPORT_OBJECTS) $(filter-out %/main.o,$(USER_OBJECTS))
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(UNIT_TESTS) $(E2E_PROGRAMS): %: %.o $(BUILD)/libtest.a
	$(call say,LINK,$@)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka

$(WORKLOADS): %: %.o
	$(call say,LINK,$@)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -pthread

# Most long functions use up any budget of paths, and the default takes CI three times as long.
TIDY_BUDGET := -Xclang -analyzer-config -Xclang max-nodes=75000

tidy: $(TIDY_SOURCES:%=tidy-user/%) $(BPF_SOURCES:%=tidy-bpf/%) tidy-bpf/tools/bench/floor.bpf.c

tidy-user/%: $(PROTOS:=.h) $(SKELETON)
	$(Q)clang-tidy --quiet $* -- $(BASE_FLAGS) $(INCLUDES) $(MPI_INCLUDES) $(PYTHON_INCLUDES) -Wno-missing-prototypes \
		-Itests/support -Itests/programs/workloads $(TIDY_BUDGET) -fno-caret-diagnostics

tidy-bpf/%: $(BUILD)/gen/source_list.h
	$(Q)clang-tidy --quiet $* -- $(BPF_FLAGS) $(TIDY_BUDGET) -fno-caret-diagnostics

include tests/fuzz/fuzz.mk
