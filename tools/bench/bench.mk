# `make bench` measures weft beside its peers. docs/performance.md has the method.

FLOORS := floor.bpf.o timed_floor.bpf.o
BENCH_PROGRAMS := $(addprefix $(BUILD)/tools/bench/,loop floor run_times large_host $(FLOORS))

# Compilers differ in whether a function starts with endbr64, so the loop is built both ways.
ifeq ($(MACHINE),x86_64)
BENCH_PROGRAMS += $(BUILD)/tools/bench/loop_with_endbr
$(BUILD)/tools/bench/loop.o: BASE_FLAGS += -fcf-protection=none
endif

.PHONY: bench bench-programs

bench: bench-programs
	$(Q)tools/bench/run $(BENCH)

bench-programs: all $(BENCH_PROGRAMS)

$(BUILD)/tools/bench/%.o: INCLUDES += -Itests/programs/workloads -Itests/support

$(BUILD)/tools/bench/timed_floor.bpf.o: BPF_FLAGS += -DREADS_CLOCK
$(addprefix $(BUILD)/tools/bench/,$(FLOORS)): tools/bench/floor.bpf.c
	$(call say,BPF,$<)
	@mkdir -p $(@D)
	$(Q)$(CLANG) $(BPF_FLAGS) -c -o $@ $<

$(BUILD)/tools/bench/loop_with_endbr.o: tools/bench/loop.c
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(BASE_FLAGS) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -fcf-protection=branch -MD -MP -c -o $@ $<

$(BUILD)/tools/bench/large_host: $(BUILD)/tests/support/busy_host.o $(filter-out %/main.o,$(USER_OBJECTS))

$(filter-out %.o,$(BENCH_PROGRAMS)): %: %.o
	$(call say,LINK,$@)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)
