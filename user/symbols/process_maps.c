#include "symbols/process_maps.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/util.h"

#define DELETED " (deleted)"

static void drop_deleted_suffix(char *path)
{
	size_t length = strlen(path);

	if (length > strlen(DELETED) && strcmp(path + length - strlen(DELETED), DELETED) == 0)
		path[length - strlen(DELETED)] = '\0';
}

int process_maps__parse(FILE *file, int (*visit)(void *context, const struct code_mapping *mapping),
			void *context)
{
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	char rights[5];
	int result = 0;

	while (!result && getline(&line, &capacity, file) > 0) {
		struct code_mapping mapping;
		int path_at = 0;

		line[strcspn(line, "\n")] = '\0';
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
			   &mapping.start, &mapping.size, rights, &mapping.file_offset,
			   &mapping.inode, &path_at) != 5 ||
		    !strchr(rights, 'x'))
			continue;
		drop_deleted_suffix(line + path_at);
		mapping.size -= mapping.start;
		mapping.path = line + path_at;
		result = visit(context, &mapping);
	}
	return result;
}

int process_maps__visit(uint32_t pid,
			int (*visit)(void *context, const struct code_mapping *mapping),
			void *context)
{
	AUTO_FCLOSE FILE *file = NULL;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u/maps", pid);
	file = fopen(path, "re");
	return file ? process_maps__parse(file, visit, context) : -errno;
}

int process_maps__open(uint32_t pid, const struct code_mapping *mapping, struct binary **binary)
{
	char root[32], files[3][PATH_MAX + 32];
	int error = -ENOENT;

	snprintf(root, sizeof(root), "/proc/%u/root", pid);
	snprintf(files[0], sizeof(files[0]), "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid,
		 mapping->start, mapping->start + mapping->size);
	snprintf(files[1], sizeof(files[1]), "%s%s", root, mapping->path);
	snprintf(files[2], sizeof(files[2]), "%s", mapping->path);
	for (size_t i = 0; i < ARRAY_SIZE(files) && error; i++) {
		struct stat status;

		/* The place may hold another file by now. */
		if (stat(files[i], &status) == 0 && status.st_ino == mapping->inode)
			error = binary__open(files[i], mapping->path, root, binary);
	}
	return error;
}

int process_maps__open_executable(uint32_t pid, struct binary **binary)
{
	char root[32], link[32], path[PATH_MAX] = "";

	snprintf(root, sizeof(root), "/proc/%u/root", pid);
	snprintf(link, sizeof(link), "/proc/%u/exe", pid);
	if (readlink(link, path, sizeof(path) - 1) < 0)
		return -errno;
	drop_deleted_suffix(path);
	return binary__open(link, path, root, binary);
}
