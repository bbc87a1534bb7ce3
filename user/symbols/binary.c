#include "symbols/binary.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/proc.h"
#include "base/rehearsal.h"
#include "base/util.h"
#include "symbols/debug_files.h"
#include "symbols/eh_frame.h"
#include "symbols/elf_sections.h"
#include "symbols/mini_debug_info.h"
#include "symbols/packed_section.h"

#if defined(__x86_64__)
#define NATIVE_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define NATIVE_MACHINE EM_AARCH64
#endif

#define MAX_UNWIND_TABLE_BYTES (128 * MIB)

static int read_headers(struct binary *binary)
{
	const uint8_t *id;
	ssize_t id_size;
	size_t count;

	if (!binary->elf || !gelf_getehdr(binary->elf, &binary->header) ||
	    elf_getphdrnum(binary->elf, &count))
		return -ENOEXEC;
	for (size_t i = 0; i < count; i++) {
		GElf_Phdr segment;

		if (!gelf_getphdr(binary->elf, (int)i, &segment))
			return -ENOEXEC;
		if (segment.p_type == PT_LOAD && vector__append(&binary->segments, segment))
			return -ENOMEM;
	}
	id_size = dwelf_elf_gnu_build_id(binary->elf, (const void **)&id);
	if (id_size > 0)
		debug_files__spell_build_id(id, (size_t)id_size, binary->build_id);
	return 0;
}

static struct binary *create(const char *path, const char *root)
{
	struct binary *binary = calloc(1, sizeof(*binary));

	elf_version(EV_CURRENT);
	if (binary)
		*binary = (struct binary){
			.fd = -1, .path = strdup(path), .root = strdup(root), .reader.fd = -1
		};
	if (binary && binary->path && binary->root)
		return binary;
	binary__close(binary);
	return NULL;
}

static int finish_opening(struct binary *binary, int error, struct binary **opened)
{
	binary->reader.elf = binary->elf;
	binary->reader.place = binary->fd;
	binary->reader.root = binary->root;
	binary->reader.path = binary->path;
	if (!error)
		error = read_headers(binary);
	if (error)
		binary__close(binary);
	else
		*opened = binary;
	return error;
}

/* The file is read, never mapped: if its owner truncated it, a mapping would raise SIGBUS. */
int binary__open(const char *file, const char *path, const char *root, struct binary **opened)
{
	AUTO_CLOSE int place = proc__find("", file, 0);
	struct binary *binary;

	if (place < 0)
		return place;
	binary = create(path, root);
	if (!binary)
		return -ENOMEM;
	binary->fd = proc__open_found(place, root, path);
	if (binary->fd < 0)
		return finish_opening(binary, binary->fd, opened);
	if (fstat(binary->fd, &binary->status))
		return finish_opening(binary, -errno, opened);
	binary->reader.size = (uint64_t)binary->status.st_size;
	binary->reader.is_on_fuse = rehearsal__is_on_fuse(root, proc__path_inside(root, path));
	binary->elf = elf_begin(binary->fd, ELF_C_READ, NULL);
	return finish_opening(binary, 0, opened);
}

int binary__open_in(const char *root, const char *path, struct binary **opened)
{
	AUTO_CLOSE int place = proc__find(root, path, 0);
	char real[PATH_MAX] = "";
	int error;

	if (place < 0)
		return place;
	if (readlink(proc__fd_path(place).text, real, sizeof(real) - 1) < 0)
		return -errno;
	proc__drop_deleted_suffix(real);
	error = binary__open(proc__fd_path(place).text, real, root, opened);
	if (!error && strcmp(path, real) != 0)
		(*opened)->sought = strdup(path);
	return error;
}

/* It takes `content` over. */
static int open_in_memory(const char *path, struct buffer *content, struct binary **opened)
{
	struct binary *binary = create(path, "");

	if (!binary) {
		buffer__free(content);
		return -ENOMEM;
	}
	binary->reader.content = *content;
	binary->reader.size = content->size;
	binary->elf = elf_memory((char *)content->data, content->size);
	return finish_opening(binary, 0, opened);
}

int binary__open_vdso(struct binary **opened)
{
	const Elf64_Ehdr *image = (Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	struct buffer copy = { 0 };

	if (!image || buffer__append(&copy, image,
				     image->e_shoff + (size_t)image->e_shnum * image->e_shentsize))
		return -ENOENT;
	return open_in_memory("[vdso]", &copy, opened);
}

static size_t own_memory(const struct binary *binary)
{
	GElf_Shdr table;

	if (!binary)
		return 0;
	if (!binary->cfi || !elf_reader__find(&binary->reader, ".eh_frame", &table))
		table.sh_size = 0;
	return table.sh_size + binary->reader.content.size + go_table__memory(binary->go_table) +
	       dwarf_source__memory(binary->source) + dwarf_image__memory(binary->debug_frame) +
	       binary->functions.functions.count * sizeof(struct indexed_function);
}

size_t binary__memory(const struct binary *binary)
{
	return own_memory(binary) + own_memory(binary->debug_file) +
	       own_memory(binary->mini_debug_info);
}

static void stop_reading_file(struct binary *binary)
{
	int place;

	elf_reader__rest(&binary->reader);
	if (binary->has_stopped || binary->fd < 0)
		return;
	place = proc__find("", proc__fd_path(binary->fd).text, 0);
	if (place < 0)
		return;
	/* A search in vain has libelf read every section's header and name while it can. */
	elf_sections__has(binary->elf, "\n");
	elf_cntl(binary->elf, ELF_C_FDDONE);
	close(binary->fd);
	binary->fd = binary->reader.place = place;
	binary->has_stopped = true;
}

void binary__stop_reading(struct binary *binary)
{
	stop_reading_file(binary);
	if (binary->debug_file)
		stop_reading_file(binary->debug_file);
}

static void close_file(struct binary *binary)
{
	if (!binary)
		return;
	if (binary->cfi)
		dwarf_cfi_end(binary->cfi);
	symbol_table__free(&binary->symbols);
	function_index__free(&binary->functions);
	go_table__destroy(binary->go_table);
	dwarf_source__destroy(binary->source);
	dwarf_image__destroy(binary->debug_frame);
	elf_end(binary->elf);
	elf_reader__free(&binary->reader);
	close_fd(&binary->fd);
	vector__free(&binary->segments);
	free(binary->path);
	free(binary->root);
	free(binary->sought);
	free(binary);
}

void binary__close(struct binary *binary)
{
	if (!binary)
		return;
	close_file(binary->debug_file);
	close_file(binary->mini_debug_info);
	close_file(binary);
}

static bool is_debug_file_of(const struct binary *debug, const struct binary *binary,
			     uint32_t checksum)
{
	if (debug->status.st_ino == binary->status.st_ino &&
	    debug->status.st_dev == binary->status.st_dev)
		return false;
	if (binary->build_id[0])
		return strcmp(binary->build_id, debug->build_id) == 0;
	return debug_files__checksum(debug->fd) == checksum;
}

static struct binary *find_debug_file(struct binary *binary, const char *root)
{
	struct debug_files files;

	debug_files__list(binary->elf, binary->build_id, proc__path_inside(root, binary->path),
			  &files);
	for (size_t i = 0; i < files.count; i++) {
		struct binary *debug = NULL;

		binary__open_in(root, files.paths[i], &debug);
		if (debug && is_debug_file_of(debug, binary, files.checksum))
			return debug;
		binary__close(debug);
	}
	return NULL;
}

static bool has_section(struct binary *binary, const char *name)
{
	struct packed_section packed;
	GElf_Shdr header;

	return binary && (elf_reader__find(&binary->reader, name, &header) ||
			  packed_section__find(&binary->reader, name, &packed));
}

struct binary *binary__with_section(struct binary *binary, const char *name)
{
	if (has_section(binary, name))
		return binary;
	if (!binary->has_debug_file) {
		binary->debug_file = find_debug_file(binary, binary->root);
		if (!binary->debug_file && binary->root[0])
			binary->debug_file = find_debug_file(binary, "");
		binary->has_debug_file = true;
	}
	return has_section(binary->debug_file, name) ? binary->debug_file : NULL;
}

static struct binary *find_shared_dwarf(const struct debug_files *files, const char *root)
{
	for (size_t i = 0; i < files->count; i++) {
		struct binary *shared = NULL;

		binary__open_in(root, files->paths[i], &shared);
		if (shared && strcmp(shared->build_id, files->build_id) == 0)
			return shared;
		binary__close(shared);
	}
	return NULL;
}

struct binary *binary__open_shared_dwarf(struct binary *binary)
{
	struct debug_files files;

	debug_files__list_shared(&binary->reader, proc__path_inside(binary->root, binary->path),
				 &files);
	return find_shared_dwarf(&files, binary->root) ?: find_shared_dwarf(&files, "");
}

const struct go_table *binary__go_table(struct binary *binary)
{
	if (!binary->has_go_table && binary__is_native(binary))
		binary->go_table = go_table__create(&binary->reader);
	binary->has_go_table = true;
	return binary->go_table;
}

struct binary *binary__full_symbols(struct binary *binary)
{
	struct binary *found = binary__with_section(binary, ".symtab");
	struct buffer content = { 0 };

	if (found)
		return found;
	if (!binary->has_mini_debug_info && mini_debug_info__unpack(&binary->reader, &content))
		open_in_memory(binary->path, &content, &binary->mini_debug_info);
	binary->has_mini_debug_info = true;
	return binary->mini_debug_info;
}

/* Takes whatever can be read. */
static void load_symbols(struct binary *binary)
{
	struct binary *names = binary__full_symbols(binary);

	if (names)
		elf_symbols__add_table(names->elf, ".symtab", &binary->symbols, &binary->traits);
	else
		go_table__add_symbols(binary__go_table(binary), &binary->symbols);
	elf_symbols__add_table(binary->elf, ".dynsym", &binary->symbols, &binary->traits);
	elf_symbols__add_unwind_ranges(binary->elf, &binary->header, &binary->symbols);
	symbol_table__sort(&binary->symbols);
	elf_symbols__add_section_traits(binary->elf, &binary->traits);
}

const struct symbol_table *binary__symbols(struct binary *binary)
{
	if (!binary->has_symbols)
		load_symbols(binary);
	binary->has_symbols = true;
	return &binary->symbols;
}

struct binary_traits binary__traits(struct binary *binary)
{
	binary__symbols(binary);
	return binary->traits;
}

Dwarf_CFI *binary__cfi(struct binary *binary)
{
	GElf_Shdr table;

	/* With no such section, libdw would read the whole file to look for it. */
	if (!binary->has_cfi && !eh_frame__has_index(&binary->reader) &&
	    elf_reader__find(&binary->reader, ".eh_frame", &table) &&
	    table.sh_size <= MAX_UNWIND_TABLE_BYTES)
		binary->cfi = dwarf_getcfi_elf(binary->elf);
	binary->has_cfi = true;
	return binary->cfi;
}

bool binary__offset_of(const struct binary *binary, uint64_t address, uint64_t *offset)
{
	for (size_t i = 0; i < binary->segments.count; i++) {
		const GElf_Phdr *segment = &binary->segments.items[i];
		uint64_t inside = address - segment->p_vaddr;

		if (inside < segment->p_filesz) {
			*offset = segment->p_offset + inside;
			return true;
		}
	}
	return false;
}

bool binary__address_of(const struct binary *binary, uint64_t offset, uint64_t *address)
{
	for (size_t i = 0; i < binary->segments.count; i++) {
		const GElf_Phdr *segment = &binary->segments.items[i];
		uint64_t inside = offset - segment->p_offset;

		if (inside < segment->p_filesz) {
			*address = segment->p_vaddr + inside;
			return true;
		}
	}
	return false;
}

bool binary__is_native(const struct binary *binary)
{
	return binary->header.e_machine == NATIVE_MACHINE &&
	       binary->header.e_ident[EI_CLASS] == ELFCLASS64;
}
