#include "symbols/debug_files.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <zlib.h>

#include "base/util.h"

#define DEBUG_FOLDER "/usr/lib/debug"

/* What goes before and after the binary's own folder. */
static const struct {
	const char *before, *after;
} places[] = { { "", "" }, { "", ".debug/" }, { DEBUG_FOLDER, "" } };

_Static_assert(ARRAY_SIZE(places) + 1 == MAX_DEBUG_FILES, "one more is named by the build id");

static int folder_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? (int)(slash + 1 - path) : 0;
}

static void add_by_build_id(struct debug_files *files, const char *build_id)
{
	if (build_id[0])
		snprintf(files->paths[files->count++], PATH_MAX,
			 DEBUG_FOLDER "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
}

void debug_files__list(Elf *elf, const char *build_id, const char *own_path,
		       struct debug_files *files)
{
	const char *link;

	files->count = 0;
	files->checksum = 0;
	link = dwelf_elf_gnu_debuglink(elf, &files->checksum);
	add_by_build_id(files, build_id);
	for (size_t i = 0; link && i < ARRAY_SIZE(places); i++)
		snprintf(files->paths[files->count++], PATH_MAX, "%s%.*s%s%s", places[i].before,
			 folder_length(own_path), own_path, places[i].after, link);
}

/* The section holds a path, a NUL and a build id. */
void debug_files__list_shared(struct elf_reader *reader, const char *own_path,
			      struct debug_files *files)
{
	AUTO_FREE char *link = NULL;
	GElf_Shdr header;
	size_t id_at;

	files->count = 0;
	if (elf_reader__find(reader, ".gnu_debugaltlink", &header))
		link = (char *)elf_reader__load(reader, &header, PATH_MAX);
	id_at = link ? strlen(link) + 1 : 0;
	if (!link || id_at >= header.sh_size)
		return;
	debug_files__spell_build_id((uint8_t *)link + id_at, header.sh_size - id_at,
				    files->build_id);
	add_by_build_id(files, files->build_id);
	snprintf(files->paths[files->count++], PATH_MAX, "%.*s%s",
		 link[0] == '/' ? 0 : folder_length(own_path), own_path, link);
}

void debug_files__spell_build_id(const uint8_t *id, size_t size, char text[BUILD_ID_TEXT_SIZE])
{
	for (size_t i = 0; i < MIN(size, BUILD_ID_TEXT_SIZE / 2); i++)
		snprintf(text + 2 * i, 3, "%02x", id[i]);
}

uint32_t debug_files__checksum(int fd)
{
	uint8_t block[64 * KIB];
	uLong sum = 0;

	for (off_t at = 0, got; (got = pread(fd, block, sizeof(block), at)) > 0; at += got)
		sum = crc32(sum, block, (uInt)got);
	return (uint32_t)sum;
}
