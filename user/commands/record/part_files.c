#include "commands/record/part_files.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"

#define EXTENSION ".pftrace"

static size_t stem_length(const char *path)
{
	const char *dot = strrchr(path, '.');

	return dot && strcmp(dot, EXTENSION) == 0 ? (size_t)(dot - path) : strlen(path);
}

static bool name_part(const struct part_files *files, uint64_t number, char path[PATH_MAX])
{
	return snprintf(path, PATH_MAX, "%.*s.%04" PRIu64 EXTENSION, (int)stem_length(files->path),
			files->path, number) < PATH_MAX;
}

struct part_files part_files__init(const char *path, const struct account *owner, uint64_t keep)
{
	return (struct part_files){
		.path = path, .owner = owner, .keep = keep, .output = NO_OUTPUT
	};
}

int part_files__open(struct part_files *files)
{
	char path[PATH_MAX];

	if (!stem_length(basename(files->path)))
		return log__fail(EINVAL, "-o %s: parts and dumps need a name, not only a folder",
				 files->path);
	if (!name_part(files, files->count + 1, path))
		return log__fail(ENAMETOOLONG, "-o: the path is too long");
	return output__open_file(&files->output, path, files->owner);
}

/* Left in place, a longer run's later parts would pass for this one's. */
static int set_earlier_run_aside(void *context)
{
	const struct part_files *files = context;
	const char *name = basename(files->path);
	size_t stem = stem_length(name);
	char path[PATH_MAX];
	DIR *folder;

	snprintf(path, sizeof(path), "%.*s.", (int)(name - files->path), files->path);
	folder = opendir(path);
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		uint64_t number = strncmp(entry->d_name, name, stem) == 0 && entry->d_name[stem]
					  ? strtoull(entry->d_name + stem + 1, NULL, 10)
					  : 0;

		if (number > 1 && name_part(files, number, path) &&
		    strcmp(basename(path), entry->d_name) == 0 && !output__set_aside(path))
			log__warn("%s is not of this recording, and cannot be moved aside", path);
	}
	if (folder)
		closedir(folder);
	return 0;
}

int part_files__commit(struct part_files *files)
{
	int error = output__commit(&files->output);

	files->count += !error;
	return !error && files->count == 1
		       ? account__act(files->owner, set_earlier_run_aside, files)
		       : error;
}

static int remove_as_owner(void *path)
{
	return unlink(path) && errno != ENOENT
		       ? log__errno("--keep: cannot remove %s", (char *)path)
		       : 0;
}

int part_files__finish(struct part_files *files)
{
	int error = output__close(&files->output);
	char path[PATH_MAX];

	while (!error && files->keep && files->count - files->removed > files->keep) {
		name_part(files, ++files->removed, path);
		error = account__act(files->owner, remove_as_owner, path);
	}
	return error;
}

void part_files__describe(const struct part_files *files, char *text, size_t size)
{
	uint64_t first = files->removed + 1;
	char oldest[PATH_MAX], newest[PATH_MAX];

	name_part(files, first, oldest);
	name_part(files, files->count, newest);
	snprintf(text, size, "%s%s%s", oldest, first < files->count ? " to " : "",
		 first < files->count ? newest : "");
}
