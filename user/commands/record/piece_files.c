#include "commands/record/piece_files.h"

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

static bool name_piece(const struct piece_files *files, uint64_t number, char path[PATH_MAX])
{
	return snprintf(path, PATH_MAX, "%.*s.%04" PRIu64 EXTENSION, (int)stem_length(files->path),
			files->path, number) < PATH_MAX;
}

struct piece_files piece_files__init(const char *path, const struct account *owner, uint64_t keep)
{
	return (struct piece_files){
		.path = path, .owner = owner, .keep = keep, .output = NO_OUTPUT
	};
}

int piece_files__open(struct piece_files *files)
{
	char path[PATH_MAX];

	if (!stem_length(basename(files->path)))
		return log__fail(EINVAL, "-o %s: pieces and dumps need a name, not only a folder",
				 files->path);
	if (!name_piece(files, files->count + 1, path))
		return log__fail(ENAMETOOLONG, "-o: the path is too long");
	return output__open_file(&files->output, path, files->owner);
}

/* Left in place, a longer run's later pieces would pass for this one's. */
static int set_earlier_run_aside(void *context)
{
	const struct piece_files *files = context;
	const char *name = basename(files->path);
	size_t stem = stem_length(name);
	char path[PATH_MAX];
	DIR *folder;

	snprintf(path, sizeof(path), "%.*s.", (int)(name - files->path), files->path);
	folder = opendir(path);
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		uint64_t number = 0;

		if (strncmp(entry->d_name, name, stem) == 0 && entry->d_name[stem])
			number = strtoull(entry->d_name + stem + 1, NULL, 10);
		if (number > 1 && name_piece(files, number, path) &&
		    strcmp(basename(path), entry->d_name) == 0 && !output__set_aside(path))
			log__warn("%s is not of this recording, and cannot be moved aside", path);
	}
	if (folder)
		closedir(folder);
	return 0;
}

int piece_files__commit(struct piece_files *files)
{
	int error = output__commit(&files->output);

	if (error)
		return error;
	files->count++;
	if (files->count == 1)
		return account__act(files->owner, set_earlier_run_aside, files);
	return 0;
}

static int remove_as_owner(void *path)
{
	if (unlink(path) && errno != ENOENT)
		return log__errno("--keep: cannot remove %s", (char *)path);
	return 0;
}

int piece_files__finish(struct piece_files *files)
{
	int error = output__close(&files->output);
	char path[PATH_MAX];

	while (!error && files->keep && files->count - files->removed > files->keep) {
		name_piece(files, ++files->removed, path);
		error = account__act(files->owner, remove_as_owner, path);
	}
	return error;
}

void piece_files__describe(const struct piece_files *files, char *text, size_t size)
{
	uint64_t first = files->removed + 1;
	char oldest[PATH_MAX], newest[PATH_MAX];

	name_piece(files, first, oldest);
	name_piece(files, files->count, newest);
	if (first < files->count)
		snprintf(text, size, "%s to %s", oldest, newest);
	else
		snprintf(text, size, "%s", oldest);
}
