# `make` builds build/weft. V=1 shows the commands.

BUILD ?= build
CLANG ?= clang
BPFTOOL ?= $(or $(shell tools/find-bpftool),bpftool)
PROTOC_C ?= protoc-c
PKG_CONFIG ?= pkg-config
PYTHON ?= python3
DYGRAPHS ?= /usr/share/javascript/dygraphs/dygraph.min.js
CFLAGS ?= -O2 -g

Q := $(if $(V),,@)
say = $(if $(V),,@printf '  %-6s %s\n' $(1) $(2))

VERSION := $(shell tools/version)
MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
BPF_ARCH := $(if $(filter aarch64,$(MACHINE)),arm64,x86)
PACKAGES := libbpf libprotobuf-c libzstd zlib liblzma libdw capstone yajl

WARNINGS := -Wall -Wextra -Werror -Wshadow -Wmissing-prototypes -Wno-psabi
BASE_FLAGS := -std=gnu11 -D_GNU_SOURCE -DWEFT_VERSION='"$(VERSION)"' -DDYGRAPHS='"$(DYGRAPHS)"' \
	-pthread $(WARNINGS)
INCLUDES := -Iuser -Ibpf -Iinclude -isystem $(BUILD)/gen \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES)))
# These have no pkg-config file.
OTHER_LIBS := -lunistring -liberty -lm -pthread
LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES)) $(OTHER_LIBS)
# libbpf's BPF_PROG macro declares a context that most programs never name.
BPF_FLAGS := -target bpf -mcpu=v2 -O2 -g -D__TARGET_ARCH_$(BPF_ARCH) -Ivmlinux -Ibpf \
	-Wall -Wextra -Werror -Wno-unused-parameter

BPF_SOURCES := $(wildcard bpf/*.bpf.c bpf/sources/*.bpf.c)
USER_SOURCES := $(sort $(shell find user -name '*.c'))
PROTOS := $(patsubst proto/%.proto,$(BUILD)/gen/%.pb-c,$(wildcard proto/*.proto))
SKELETON := $(BUILD)/gen/weft.skel.h $(BUILD)/gen/weft_direct.skel.h
BPF_OBJECTS := $(BPF_SOURCES:%.c=$(BUILD)/%.o) $(BPF_SOURCES:%.c=$(BUILD)/%.direct.o)
USER_OBJECTS := $(USER_SOURCES:%.c=$(BUILD)/%.o) $(PROTOS:=.o)

.DELETE_ON_ERROR:
.SECONDARY:
.SUFFIXES:
.PHONY: all clean FORCE

all: $(BUILD)/weft

$(BUILD)/weft: $(USER_OBJECTS)
	$(call say,LINK,$@)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -Wl,-Map=$@.map -o $@ $^ $(LIBS)

$(BUILD)/demo-workload: $(BUILD)/tools/demo-workload.o
	$(call say,LINK,$@)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -pthread

$(BUILD)/%.o: %.c | $(PROTOS:=.h) $(SKELETON)
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(BASE_FLAGS) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -MD -MP -c -o $@ $<

$(BUILD)/user/report/page.o: $(wildcard user/report/assets/*) $(DYGRAPHS)
$(BUILD)/user/formats/svg/export.o: user/formats/svg/zoom.js

# A new commit rebuilds only the files that name the version.
$(patsubst %.c,$(BUILD)/%.o,$(shell grep -l WEFT_VERSION $(USER_SOURCES))): $(BUILD)/gen/version

$(DYGRAPHS):
	$(error $@ is missing. Install libjs-dygraphs, or set DYGRAPHS to a dygraph.min.js)

$(BUILD)/gen/version: FORCE
	@mkdir -p $(@D)
	@echo '$(VERSION)' | cmp -s - $@ || echo '$(VERSION)' >$@

$(PROTOS:=.o): %.o: %.c
	$(call say,CC,$<)
	$(Q)$(CC) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/gen/%.pb-c.c $(BUILD)/gen/%.pb-c.h: proto/%.proto
	$(call say,PROTO,$<)
	@mkdir -p $(@D)
	$(Q)$(PROTOC_C) --proto_path=proto --c_out=$(@D) $<

$(BUILD)/bpf/%.o: bpf/%.c
	$(call say,BPF,$<)
	@mkdir -p $(@D)
	$(Q)$(CLANG) $(BPF_FLAGS) -MD -MP -c -o $@ $<

# bpf/reads.h says why there are two builds.
$(BUILD)/bpf/%.direct.o: bpf/%.c
	$(call say,BPF,$<)
	@mkdir -p $(@D)
	$(Q)$(CLANG) $(BPF_FLAGS) -DREADS_DIRECTLY -MD -MP -c -o $@ $<

$(BUILD)/weft.bpf.o: $(filter-out %.direct.o,$(BPF_OBJECTS))
$(BUILD)/weft_direct.bpf.o: $(filter %.direct.o,$(BPF_OBJECTS))
$(BUILD)/weft.bpf.o $(BUILD)/weft_direct.bpf.o:
	$(call say,LINK,$@)
	$(Q)$(BPFTOOL) gen object $@ $^

$(SKELETON): $(BUILD)/gen/%.skel.h: $(BUILD)/%.bpf.o
	$(call say,SKEL,$@)
	@mkdir -p $(@D)
	$(Q)$(BPFTOOL) gen skeleton $< name $(patsubst weft,weft_bpf,$*) >$@

clean:
	rm -rf $(BUILD)

include bpf/sources/sources.mk tools/packaging/static.mk tools/packaging/notices.mk tools/packaging/install.mk
include tests/tests.mk tests/kernels/kernels.mk tools/bench/bench.mk

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
