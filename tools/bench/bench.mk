# `make bench` measures weft beside its peers. docs/performance.md has the method.

BENCH_PROGRAMS := $(addprefix $(BUILD)/tools/bench/,loop floor large_host floor.bpf.o)

.PHONY: bench bench-programs

bench: bench-programs
	$(Q)tools/bench/run $(BENCH)

bench-programs: all $(BENCH_PROGRAMS)

$(BUILD)/tools/bench/%.o: INCLUDES += -Itests/programs/workloads -Itests/support

$(BUILD)/tools/bench/floor.bpf.o: tools/bench/floor.bpf.c
	$(call say,BPF,$<)
	@mkdir -p $(@D)
	$(Q)$(CLANG) $(BPF_FLAGS) -c -o $@ $<

$(BUILD)/tools/bench/large_host: $(filter-out %/main.o,$(USER_OBJECTS))

$(filter-out %.o,$(BENCH_PROGRAMS)): %: %.o
	$(call say,LINK,$@)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)
