#include "live/probes/locate.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/proc.h"
#include "base/text.h"
#include "base/util.h"
#include "live/probes/search_path.h"
#include "symbols/process_maps.h"

struct mapped_search {
	uint32_t pid;
	const char *name;
	struct binary *found;
};

/* Takes over `binary`. */
static int add(struct binary_vector *binaries, struct binary *binary)
{
	int error = 0;

	if (!binary__is_native(binary))
		error = log__fail(ENOEXEC,
				  "%s is 32-bit or for another architecture, and cannot be probed",
				  binary->path);
	else if (vector__append(binaries, binary))
		error = log__out_of_memory();
	if (error)
		binary__close(binary);
	return error;
}

/* In /proc/PID/root/PATH, the symbolic links along PATH are resolved inside that root. */
static int open_path(const char *path, struct binary **binary)
{
	struct proc_path root;
	int length = 0;

	sscanf(path, "/proc/%*[0-9]/root/%n", &length);
	if (!length)
		return binary__open_in("", path, binary);
	snprintf(root.text, sizeof(root.text), "%.*s", length - 1, path);
	return binary__open_in(root.text, path + length - 1, binary);
}

static int add_path(struct binary_vector *binaries, const char *path)
{
	struct binary *binary = NULL;
	int error = open_path(path, &binary);

	if (error == -ENOEXEC)
		return log__fail(
			ENOEXEC,
			"%s is not an ELF binary; for a script, name its interpreter as BINARY",
			path);
	return binary ? add(binaries, binary)
		      : log__fail(-error, "cannot read %s: %s", path, strerror(-error));
}

int locate__executables(const struct probe_targets *targets, struct binary_vector *binaries)
{
	int error = 0;

	for (uint32_t i = 0; i < targets->pid_count && !error; i++) {
		struct binary *binary;

		error = process_maps__open_executable(targets->pids[i], &binary);
		if (error)
			return log__fail(-error, "cannot read the executable of process %u: %s",
					 targets->pids[i], process_maps__explain(error));
		error = add(binaries, binary);
	}
	if (error || (targets->pid_count && !targets->command_path))
		return error;
	if (!targets->command_path)
		return log__fail(
			EINVAL,
			"there is no one executable to probe; name it, as in BINARY:FUNCTION");
	return add_path(binaries, targets->command_path);
}

/* libc and c both mean libc.so.6 or libc-2.31.so, and neither libcap.so. */
static bool is_short_for(const char *name, const char *file)
{
	size_t length = strlen(name);

	if (strncmp(file, name, length) == 0) {
		const char *rest = file + length;

		if (!*rest || text__starts_with(rest, ".so"))
			return true;
		if (strchr(".-", *rest) && rest[1] >= '0' && rest[1] <= '9')
			return true;
	}
	return text__starts_with(file, "lib") && is_short_for(name, file + 3);
}

static int open_if_named(void *context, const struct code_mapping *mapping)
{
	struct mapped_search *search = context;
	bool named = strchr(search->name, '/')
			     ? strcmp(mapping->path, search->name) == 0
			     : is_short_for(search->name, basename(mapping->path));

	return named && process_maps__open(search->pid, mapping, &search->found) == 0;
}

/* Returns why the process's mappings could not be read, or 0. */
static int find_in_process(uint32_t pid, const char *name, struct binary **found)
{
	AUTO_FREE char *real = strchr(name, '/') && name[0] != '/' ? realpath(name, NULL) : NULL;
	struct mapped_search search = { pid, real ? real : name, NULL };
	int result = process_maps__visit(pid, open_if_named, &search);
	struct proc_path root = proc__path(pid, "root");
	struct binary *program = NULL;

	*found = search.found;
	if (result)
		return MIN(result, 0);
	if (name[0] == '/') {
		binary__open_in(root.text, name, found);
	} else if (!strchr(name, '/')) {
		process_maps__open_executable(pid, &program);
		*found = search_path__find(root.text, program, name);
	}
	return 0;
}

static int add_from_processes(const uint32_t *pids, uint32_t count, const char *name,
			      struct binary_vector *binaries)
{
	int error = 0;

	for (uint32_t i = 0; i < count && !error; i++) {
		struct binary *found;
		int unreadable = find_in_process(pids[i], name, &found);

		/* Its mappings are locked. Setting a probe would wait for them uninterruptibly. */
		if (unreadable == -ETIMEDOUT)
			return log__fail(ETIMEDOUT, "cannot probe process %u: %s", pids[i],
					 process_maps__explain(unreadable));
		if (unreadable)
			log__warn("cannot see which %s process %u has: %s", name, pids[i],
				  process_maps__explain(unreadable));
		if (found)
			error = add(binaries, found);
	}
	return error;
}

/* What the name means to weft itself, and so to COMMAND. NULL if nothing. */
static struct binary *find_short_name(const char *command_path, const char *name)
{
	struct binary *program = NULL;

	if (command_path)
		open_path(command_path, &program);
	if (program && strcmp(basename(command_path), name) == 0)
		return program;
	return search_path__find("", program, name);
}

static int add_own(const struct probe_targets *targets, const char *name,
		   struct binary_vector *binaries)
{
	struct binary *found;

	if (strchr(name, '/'))
		return add_path(binaries, name);
	found = find_short_name(targets->command_path, name);
	return found ? add(binaries, found)
		     : log__fail(ENOENT,
				 "cannot find a program or library named '%s'; give its path",
				 name);
}

/* For a cgroup's tasks outside its containers. It is no failure if they lack the file. */
static int add_own_if_any(const struct probe_targets *targets, const char *name,
			  struct binary_vector *binaries)
{
	struct binary *found = NULL;

	if (strchr(name, '/'))
		open_path(name, &found);
	else
		found = find_short_name(targets->command_path, name);
	return found ? add(binaries, found) : 0;
}

int locate__named(const struct probe_targets *targets, const char *name,
		  struct binary_vector *binaries)
{
	bool means_own_file =
		strchr(name, '/') && (name[0] != '/' || text__starts_with(name, "/proc/"));
	bool wants_own =
		(!targets->pid_count || targets->command_path) && !targets->only_in_containers;
	size_t before = binaries->count;
	int error = add_from_processes(targets->pids, targets->pid_count, name, binaries);

	if (!error)
		error = add_from_processes(targets->container_pids, targets->container_count, name,
					   binaries);
	if (error)
		return error;
	if (binaries->count > before)
		return wants_own ? add_own_if_any(targets, name, binaries) : 0;
	error = add_own(targets, name, binaries);
	if (!error && !means_own_file && !wants_own)
		log__warn("%s was not found among the target's files, so weft probes the one that "
			  "it sees itself",
			  name);
	return error;
}

void locate__close_all(struct binary_vector *binaries)
{
	vector__for_each (binaries, binary)
		binary__close(*binary);
	vector__free(binaries);
}
