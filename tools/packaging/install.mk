# Installing and packaging, included by the Makefile.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
DOCDIR ?= $(PREFIX)/share/doc/weft
BASHDIR ?= $(PREFIX)/share/bash-completion/completions
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions
DEBDIR ?= $(BUILD)

MANUAL := README.md $(wildcard docs/*)
GENERATED := $(addprefix $(BUILD)/gen/,man_page bash_completion zsh_completion)

# $(call each_installed,ACTION) calls ACTION with each file's mode, source and destination.
define each_installed
$(call $(1),755,$(BUILD)/weft,$(BINDIR)/weft)
$(call $(1),644,include/weft.h,$(INCLUDEDIR)/weft.h)
$(call $(1),644,$(BUILD)/gen/man_page,$(MANDIR)/man1/weft.1)
$(call $(1),644,$(BUILD)/gen/bash_completion,$(BASHDIR)/weft)
$(call $(1),644,$(BUILD)/gen/zsh_completion,$(ZSHDIR)/_weft)
$(foreach page,$(MANUAL),$(call $(1),644,$(page),$(DOCDIR)/$(page)) &&) true
endef
put = install -D -m $(1) $(2) "$(DESTDIR)$(3)"
remove = rm -f "$(DESTDIR)$(3)"

.PHONY: install uninstall deb
$(if $(V),,.SILENT: install uninstall)

install: $(BUILD)/weft $(GENERATED)
	$(call say,COPY,"$(DESTDIR)$(PREFIX)")
	$(call each_installed,put)

uninstall:
	$(call each_installed,remove)
	rmdir "$(DESTDIR)$(DOCDIR)/docs" "$(DESTDIR)$(DOCDIR)" 2>/dev/null || true

# Removed first, since `sudo make install` may have left one that belongs to root.
$(GENERATED): $(BUILD)/gen/%: tools/packaging/%.py tools/packaging/help_text.py tools/packaging/weft.1.in $(BUILD)/weft
	$(call say,GEN,$@)
	$(Q)rm -f $@ && $(PYTHON) -B $< $(BUILD)/weft >$@

deb: $(BUILD)/weft $(BUILD)/weft.notices $(GENERATED)
	$(Q)rm -rf $(DEBDIR)/deb
	$(Q)umask 022 && $(MAKE) --no-print-directory install DESTDIR=$(DEBDIR)/deb/debian/weft \
		PREFIX=/usr ZSHDIR=/usr/share/zsh/vendor-completions
	$(Q)tools/packaging/make-deb $(DEBDIR)/deb $(VERSION) $(DEBDIR) $(BUILD)/weft.notices
