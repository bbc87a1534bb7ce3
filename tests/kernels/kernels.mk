# The tests on other kernels, included by the Makefile. KERNELS is `all`, `ci` or a list of names.

KERNELS ?= all
GUEST_WORKLOADS := blockers brood burst connections decoded disk_load exec_chain family \
	few_capabilities filtered hangs mapped marked odd_calls ping_pong resumed stuck waits
GUEST_PROBED := calls contend dozers open_calls profile usdt
GUEST_LIBRARIES := libc.so.6 libm.so.6 $(if $(filter arm64,$(BPF_ARCH)),ld-linux-aarch64.so.1,ld-linux-x86-64.so.2)
PROBED_CC = $(if $(findstring clang,$(CC)),gcc,$(CC))
PROBED_FLAGS = -D_GNU_SOURCE -Wall -Wextra -Werror $(CPPFLAGS)
GUEST := $(BUILD)/guest

.PHONY: test-kernels guest-files

test-kernels:
	$(Q)env -u MAKEFLAGS -u MAKELEVEL tools/test-kernels $(KERNELS)

guest-files: $(addprefix $(GUEST)/bin/,weft $(GUEST_WORKLOADS) $(GUEST_PROBED) profile-O0 deep) \
	$(addprefix $(GUEST)/lib/,$(GUEST_LIBRARIES))

$(GUEST)/bin/weft: $(BUILD)/weft-static
	$(Q)install -D $< $@

$(GUEST)/bin/%: $(BUILD)/tests/programs/workloads/%
	$(Q)install -D $< $@

# The tests expect what gcc makes of these, whatever builds weft. clang clones probed functions.
$(addprefix $(GUEST)/bin/,$(GUEST_PROBED)): $(GUEST)/bin/%: tests/programs/probed/%.c tests/programs/workloads/workload.h
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(PROBED_CC) -O2 $(PROBED_FLAGS) -o $@ $<

$(GUEST)/bin/%-O0: tests/programs/probed/%.c tests/programs/workloads/workload.h
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(PROBED_CC) -O0 $(PROBED_FLAGS) -o $@ $<

$(GUEST)/bin/%: tests/programs/probed/%.go
	$(call say,GO,$<)
	$(Q)CGO_ENABLED=0 GOARCH=$(if $(filter arm64,$(BPF_ARCH)),arm64,amd64) go build -o $@ $<

$(GUEST)/lib/%:
	$(Q)install -D "$$($(CC) -print-file-name=$*)" $@
