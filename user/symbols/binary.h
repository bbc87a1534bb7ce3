/* An ELF executable or library, held open so that it may be deleted or replaced. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>
#include <sys/stat.h>

#include "base/vector.h"
#include "symbols/debug_files.h"
#include "symbols/dwarf_image.h"
#include "symbols/dwarf_source.h"
#include "symbols/elf_reader.h"
#include "symbols/elf_symbols.h"
#include "symbols/function_index.h"
#include "symbols/go_table.h"
#include "symbols/symbol_table.h"

struct binary {
	int fd; /* -1 for one in memory */
	struct stat status;
	char *path;   /* as its process knows it */
	char *root;   /* where that process's / is, or "" */
	char *sought; /* the path in `root` that led to it, if that was not `path` */
	Elf *elf;
	GElf_Ehdr header;
	char build_id[BUILD_ID_TEXT_SIZE];
	VECTOR(GElf_Phdr) segments; /* the loaded ones */
	struct elf_reader reader;
	bool has_stopped;
	/* Read on first use. */
	bool has_symbols, has_functions, has_cfi, has_debug_file, has_mini_debug_info;
	bool has_go_table, has_source, has_debug_frame;
	struct binary *debug_file, *mini_debug_info; /* or NULL */
	struct symbol_table symbols;
	struct function_index functions;
	struct binary_traits traits;
	Dwarf_CFI *cfi;
	struct go_table *go_table;
	struct dwarf_source *source;
	struct dwarf_image *debug_frame;
};

/* Opens `file`, which holds what the process knows as `path`. Gives -ENOEXEC if it is not ELF. */
int binary__open(const char *file, const char *path, const char *root, struct binary **binary);

/* Opens what a process whose / is at `root` would find at `path`. */
int binary__open_in(const char *root, const char *path, struct binary **binary);

/* The kernel's own library, which is the same in every 64-bit process. */
int binary__open_vdso(struct binary **binary);

void binary__close(struct binary *binary);

/* The binary if it has that section, or else its separate debug file if that has; or NULL. */
struct binary *binary__with_section(struct binary *binary, const char *name);

/* The same for .symtab, which may also be in MiniDebugInfo. */
struct binary *binary__full_symbols(struct binary *binary);

/* The file into which dwz moved part of this one's DWARF, for the caller to close; or NULL. */
struct binary *binary__open_shared_dwarf(struct binary *binary);

/* NULL if it has none. */
const struct go_table *binary__go_table(struct binary *binary);

/* All functions, from .symtab or Go's table, .dynsym and the unwind tables. symbols/code_lookup.h
 * finds one. */
const struct symbol_table *binary__symbols(struct binary *binary);
struct binary_traits binary__traits(struct binary *binary);

/*
 * Ends the reading. What was read stays, and `fd` becomes an O_PATH descriptor. Closing a file that
 * is open for reading waits for a FUSE server, even at exit, and no signal ends that wait. From
 * then on only `reader` can read, and each errand that uses it must end with this again.
 */
void binary__stop_reading(struct binary *binary);

/* Roughly what the symbols and tables take once read. */
size_t binary__memory(const struct binary *binary);

/* All of a .eh_frame that has no index, as in a static program; or NULL. Call it before the reading
 * is ended. */
Dwarf_CFI *binary__cfi(struct binary *binary);

/* Addresses are those in the file's own tables. These return whether the place is loaded. */
bool binary__offset_of(const struct binary *binary, uint64_t address, uint64_t *offset);
bool binary__address_of(const struct binary *binary, uint64_t offset, uint64_t *address);

bool binary__is_native(const struct binary *binary);
