# Lists the sources by their files, so that nothing else has to name one. Included by the Makefile.

SOURCE_NAMES := $(sort $(patsubst bpf/sources/%.bpf.c,%,$(wildcard bpf/sources/*.bpf.c)))
SOURCE_LIST := $(BUILD)/gen/source_list.h
BPF_FLAGS += -isystem $(BUILD)/gen

$(BPF_OBJECTS): | $(SOURCE_LIST)
$(filter $(BUILD)/bpf/sources/%,$(BPF_OBJECTS)): $(SOURCE_LIST)

# It is written only if it would change, so that nothing is rebuilt in vain.
$(SOURCE_LIST): FORCE
	@mkdir -p $(@D)
	@set -- '#pragma once' 'enum { $(SOURCE_NAMES:%=SOURCE_ID_%,) };' \
		'#define EACH_SOURCE(X) $(foreach name,$(SOURCE_NAMES),X($(name)))'; \
	printf '%s\n' "$$@" | cmp -s - $@ || printf '%s\n' "$$@" >$@
