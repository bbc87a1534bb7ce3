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

void debug_files__list(Elf *elf, const char *build_id, const char *own_path,
		       struct debug_files *files)
{
	const char *slash = strrchr(own_path, '/');
	int folder_length = slash ? (int)(slash + 1 - own_path) : 0;
	const char *link;

	files->count = 0;
	files->checksum = 0;
	link = dwelf_elf_gnu_debuglink(elf, &files->checksum);
	if (build_id[0])
		snprintf(files->paths[files->count++], PATH_MAX,
			 DEBUG_FOLDER "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
	for (size_t i = 0; link && i < ARRAY_SIZE(places); i++)
		snprintf(files->paths[files->count++], PATH_MAX, "%s%.*s%s%s", places[i].before,
			 folder_length, own_path, places[i].after, link);
}

uint32_t debug_files__checksum(int fd)
{
	uint8_t block[64 * KIB];
	uLong sum = 0;

	for (off_t at = 0, got; (got = pread(fd, block, sizeof(block), at)) > 0; at += got)
		sum = crc32(sum, block, (uInt)got);
	return (uint32_t)sum;
}
