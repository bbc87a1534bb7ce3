# One file with no dependencies, for this architecture and for arm64. Included by the Makefile.

# yajl's archive has a name of its own, which pkg-config does not know.
STATIC_LIBS = $(patsubst -lyajl,-lyajl_s,$(shell $(PKG_CONFIG) --static --libs $(PACKAGES))) \
	$(OTHER_LIBS)
ACCOUNT_LOOKUPS := -Wl,--wrap=getpwnam,--wrap=getpwuid,--wrap=getgrouplist
STATIC_FLAGS := -static -Wl,--strip-debug $(ACCOUNT_LOOKUPS)
STATIC_ACCOUNTS := $(BUILD)/tools/packaging/static_accounts.o

ARM64_CC ?= aarch64-linux-gnu-gcc
ARM64_PACKAGES := libbpf-dev libelf-dev libdw-dev zlib1g-dev libzstd-dev liblzma-dev libbz2-dev \
	libprotobuf-c-dev libiberty-dev libcapstone-dev libyajl-dev libunistring-dev systemtap-sdt-dev

.PHONY: static static-arm64 relink-kit-arm64 guest-files-arm64

static: $(BUILD)/weft-static $(BUILD)/weft-static.notices

$(BUILD)/weft-static: $(USER_OBJECTS) $(STATIC_ACCOUNTS)
	$(call say,LINK,$@)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $(STATIC_FLAGS) -Wl,-Map=$@.map -o $@ $^ $(STATIC_LIBS)

# TARGET-arm64 makes TARGET in $(BUILD)/arm64, against Debian's libraries in the user's cache.
static-arm64 relink-kit-arm64 guest-files-arm64: %-arm64:
	$(Q)root=$$(tools/debian-unpack bookworm arm64 $(ARM64_PACKAGES)) && \
	PKG_CONFIG_SYSROOT_DIR=$$root PKG_CONFIG_LIBDIR=$$root/usr/lib/aarch64-linux-gnu/pkgconfig \
	$(MAKE) --no-print-directory BUILD=$(BUILD)/arm64 CC=$(ARM64_CC) UNPACKED=$$root \
		CPPFLAGS="-isystem $$root/usr/include -isystem $$root/usr/include/aarch64-linux-gnu" \
		LDFLAGS="-L$$root/usr/lib/aarch64-linux-gnu" $*
