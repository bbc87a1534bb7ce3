#include "probes/locate.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"
#include "symbols/process_maps.h"

#if defined(__x86_64__)
#define MULTIARCH "x86_64-linux-gnu"
#elif defined(__aarch64__)
#define MULTIARCH "aarch64-linux-gnu"
#endif

#define SYSTEM_LIBRARIES                                                                    \
	"/usr/local/lib:/lib/" MULTIARCH ":/usr/lib/" MULTIARCH ":/usr/local/lib64:/lib64:" \
	"/usr/lib64:/lib:/usr/lib"

struct mapped_search {
	uint32_t pid;
	const char *name;
	struct binary *found;
};

/* Takes over `binary`. */
static int add(struct buffer *binaries, struct binary *binary)
{
	int error = 0;

	if (!binary__is_native(binary))
		error = log__fail(ENOEXEC,
				  "%s is 32-bit or for another architecture, and cannot be probed",
				  binary->path);
	else if (buffer__append(binaries, &binary, sizeof(binary)))
		error = log__out_of_memory();
	if (error)
		binary__close(binary);
	return error;
}

static int open_path(const char *path, struct binary **binary)
{
	AUTO_FREE char *real = realpath(path, NULL);

	return real ? binary__open(real, real, "", binary) : -errno;
}

static int add_path(struct buffer *binaries, const char *path)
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

int locate__executables(const struct probe_targets *targets, struct buffer *binaries)
{
	int error = 0;

	for (uint32_t i = 0; i < targets->pid_count && !error; i++) {
		struct binary *binary;

		error = process_maps__open_executable(targets->pids[i], &binary);
		if (error)
			return log__fail(-error, "cannot read the executable of process %u: %s",
					 targets->pids[i], strerror(-error));
		error = add(binaries, binary);
	}
	if (targets->pid_count)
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
	const char *rest = file + length;

	if (strncmp(file, name, length) == 0 &&
	    (!*rest || strncmp(rest, ".so", 3) == 0 ||
	     (strchr(".-", *rest) && rest[1] >= '0' && rest[1] <= '9')))
		return true;
	return strncmp(file, "lib", 3) == 0 && is_short_for(name, file + 3);
}

static int open_if_named(void *context, const struct code_mapping *mapping)
{
	struct mapped_search *search = context;
	bool named = strchr(search->name, '/')
			     ? strcmp(mapping->path, search->name) == 0
			     : is_short_for(search->name, basename(mapping->path));

	return named && process_maps__open(search->pid, mapping, &search->found) == 0;
}

static struct binary *find_in_process(uint32_t pid, const char *name)
{
	AUTO_FREE char *real = strchr(name, '/') && name[0] != '/' ? realpath(name, NULL) : NULL;
	struct mapped_search search = { pid, real ? real : name, NULL };
	char root[32], path[PATH_MAX];

	process_maps__visit(pid, open_if_named, &search);
	snprintf(root, sizeof(root), "/proc/%u/root", pid);
	snprintf(path, sizeof(path), "%s%s", root, name);
	if (!search.found && name[0] == '/')
		binary__open(path, name, root, &search.found);
	return search.found;
}

static struct binary *find_in_folder(const char *folder, const char *name)
{
	struct binary *found = NULL;
	char pattern[2 * PATH_MAX];
	glob_t files;

	snprintf(pattern, sizeof(pattern), "%s/{,lib}%s{,.so*,[.-][0-9]*}", folder, name);
	if (glob(pattern, GLOB_BRACE, NULL, &files) != 0)
		return NULL;
	for (size_t i = 0; i < files.gl_pathc && !found; i++) {
		if (open_path(files.gl_pathv[i], &found) == 0 && !binary__is_native(found)) {
			binary__close(found);
			found = NULL;
		}
	}
	globfree(&files);
	return found;
}

/* `origin` stands in for $ORIGIN. */
static struct binary *find_in_folders(const char *list, const char *origin, const char *name)
{
	AUTO_FREE char *copy = list ? strdup(list) : NULL;
	struct binary *found = NULL;

	for (char *rest = copy; rest && !found;) {
		const char *folder = strsep(&rest, ":");
		size_t skip = !strncmp(folder, "$ORIGIN", 7)	 ? 7
			      : !strncmp(folder, "${ORIGIN}", 9) ? 9
								 : 0;
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "%s%s",
			 skip	   ? origin
			 : *folder ? ""
				   : ".",
			 folder + skip);
		found = find_in_folder(path, name);
	}
	return found;
}

static const char *run_path_of(const struct binary *binary)
{
	GElf_Shdr header;
	Elf_Scn *section = binary__section(binary->elf, ".dynamic", &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH)
			return elf_strptr(binary->elf, header.sh_link, entry.d_un.d_val);
	return NULL;
}

/* Roughly where the loader would look, and then where a shell would. */
static struct binary *find_on_disk(const struct probe_targets *targets, const char *name)
{
	struct binary *found = find_in_folders(getenv("LD_LIBRARY_PATH"), "", name),
		      *program = NULL;

	if (targets->command_path)
		open_path(targets->command_path, &program);
	else if (targets->pid_count)
		process_maps__open_executable(targets->pids[0], &program);
	if (!found && targets->command_path && strcmp(basename(targets->command_path), name) == 0)
		open_path(targets->command_path, &found);
	if (!found && program && strrchr(program->path, '/')) {
		*strrchr(program->path, '/') = '\0';
		found = find_in_folders(run_path_of(program), program->path, name);
	}
	binary__close(program);
	if (!found)
		open_path(name, &found);
	if (!found && strncmp(name, "lib", 3) != 0)
		found = find_in_folders(getenv("PATH"), "", name);
	return found ? found : find_in_folders(SYSTEM_LIBRARIES, "", name);
}

int locate__named(const struct probe_targets *targets, const char *name, struct buffer *binaries)
{
	size_t before = binaries->size;
	struct binary *found;
	int error = 0;

	for (uint32_t i = 0; i < targets->pid_count && !error; i++)
		if ((found = find_in_process(targets->pids[i], name)))
			error = add(binaries, found);
	if (error || binaries->size > before)
		return error;
	if (strchr(name, '/'))
		return add_path(binaries, name);
	found = find_on_disk(targets, name);
	return found ? add(binaries, found)
		     : log__fail(ENOENT,
				 "cannot find a program or library named '%s'; give its path",
				 name);
}

void locate__close_all(struct buffer *binaries)
{
	for (size_t i = 0; i < BUFFER_COUNT(binaries, struct binary *); i++)
		binary__close(BUFFER_ITEMS(binaries, struct binary *)[i]);
	buffer__free(binaries);
}
