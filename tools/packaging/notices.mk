# What the licences of other projects' code ask to go with a binary. Included by the Makefile.

# The folder from tools/debian-unpack that a cross build takes its libraries from.
UNPACKED :=
RELINK_KIT := $(BUILD)/weft-relink

.PHONY: relink-kit

$(BUILD)/weft.notices $(BUILD)/weft-static.notices: %.notices: % tools/packaging/notices.py
	$(call say,GEN,$@)
	$(Q)$(PYTHON) -B tools/packaging/notices.py $(addprefix --unpacked ,$(UNPACKED)) \
		--own . --own $(BUILD) --generator $(BPFTOOL) --generator $(PROTOC_C) \
		--embedded $(DYGRAPHS) $<.map $(USER_SOURCES:%.c=$(BUILD)/%.d) $(BPF_OBJECTS:.o=.d) >$@

relink-kit: $(RELINK_KIT).tar.gz

# The options leave out the build machine's library folders, which mean nothing elsewhere.
$(RELINK_KIT).tar.gz: $(USER_OBJECTS) $(STATIC_ACCOUNTS) $(BUILD)/weft-static.notices
	$(call say,PACK,$@)
	$(Q)rm -rf $(RELINK_KIT) && mkdir $(RELINK_KIT)
	$(Q)$(CC) -r -nostdlib -Wl,--strip-debug -o $(RELINK_KIT)/weft.o $(USER_OBJECTS)
	$(Q)cp $(STATIC_ACCOUNTS) $(BUILD)/weft-static.notices $(RELINK_KIT)
	$(Q)echo weft.o $(filter-out -L%,$(LIBS)) >$(RELINK_KIT)/dynamic.options
	$(Q)echo $(STATIC_FLAGS) weft.o $(notdir $(STATIC_ACCOUNTS)) $(filter-out -L%,$(STATIC_LIBS)) \
		>$(RELINK_KIT)/static.options
	$(Q)tar -czf $@ --owner=0 --group=0 -C $(BUILD) $(notdir $(RELINK_KIT))
