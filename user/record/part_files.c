#include "record/part_files.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"

#define EXTENSION ".pftrace"

static bool name_part(const struct part_files *files, uint64_t number, char path[PATH_MAX])
{
	const char *dot = strrchr(files->path, '.');
	size_t stem = dot && strcmp(dot, EXTENSION) == 0 ? (size_t)(dot - files->path)
							 : strlen(files->path);

	return snprintf(path, PATH_MAX, "%.*s.%04" PRIu64 EXTENSION, (int)stem, files->path,
			number) < PATH_MAX;
}

int part_files__open(struct part_files *files)
{
	char path[PATH_MAX];

	if (!name_part(files, files->count + 1, path))
		return log__fail(ENAMETOOLONG, "-o: the path is too long");
	return output__open_file(&files->output, path, files->owner);
}

static int remove_as_owner(void *path)
{
	return unlink(path) && errno != ENOENT
		       ? log__errno("--keep: cannot remove %s", (char *)path)
		       : 0;
}

int part_files__commit(struct part_files *files)
{
	int error = output__commit(&files->output);
	char path[PATH_MAX];

	files->count += !error;
	if (error || !files->keep || files->count <= files->keep)
		return error;
	name_part(files, files->count - files->keep, path);
	return account__act(files->owner, remove_as_owner, path);
}

void part_files__describe(const struct part_files *files, char *text, size_t size)
{
	uint64_t first =
		files->keep && files->count > files->keep ? files->count - files->keep + 1 : 1;
	char oldest[PATH_MAX], newest[PATH_MAX];

	name_part(files, first, oldest);
	name_part(files, files->count, newest);
	snprintf(text, size, "%s%s%s", oldest, first < files->count ? " to " : "",
		 first < files->count ? newest : "");
}
