#include "live/probes/search_path.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <string.h>

#include "base/proc.h"
#include "base/text.h"
#include "base/util.h"
#include "symbols/elf_sections.h"

#if defined(__x86_64__)
#define MULTIARCH "x86_64-linux-gnu"
#elif defined(__aarch64__)
#define MULTIARCH "aarch64-linux-gnu"
#endif

#define SYSTEM_LIBRARIES                                                                    \
	"/usr/local/lib:/lib/" MULTIARCH ":/usr/lib/" MULTIARCH ":/usr/local/lib64:/lib64:" \
	"/usr/lib64:/lib:/usr/lib"

static struct binary *find_in_folder(const char *root, const char *folder, const char *name)
{
	AUTO_CLOSE int place = proc__find(root, folder, O_DIRECTORY);
	struct binary *found = NULL;
	char path[2 * PATH_MAX];
	glob_t files;

	snprintf(path, sizeof(path), "%s/{,lib}%s{,.so*,[.-][0-9]*}", proc__fd_path(place).text,
		 name);
	if (place < 0 || glob(path, GLOB_BRACE, NULL, &files) != 0)
		return NULL;
	for (size_t i = 0; i < files.gl_pathc && !found; i++) {
		snprintf(path, sizeof(path), "%s/%s", folder, basename(files.gl_pathv[i]));
		if (binary__open_in(root, path, &found) == 0 && !binary__is_native(found)) {
			binary__close(found);
			found = NULL;
		}
	}
	globfree(&files);
	return found;
}

/* What follows $ORIGIN, or NULL if the folder does not start with that. */
static const char *after_origin(const char *folder)
{
	static const char *const spellings[] = { "$ORIGIN", "${ORIGIN}" };

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		if (text__starts_with(folder, spellings[i]))
			return folder + strlen(spellings[i]);
	return NULL;
}

/* `origin` stands in for $ORIGIN. A relative folder starts from weft's own. */
static struct binary *find_in_folders(const char *root, const char *list, const char *origin,
				      const char *name)
{
	AUTO_FREE char *copy = list ? strdup(list) : NULL;
	struct binary *found = NULL;

	for (char *rest = copy; rest && !found;) {
		const char *folder = strsep(&rest, ":");
		const char *below_origin = after_origin(folder);
		char path[PATH_MAX];

		if (below_origin)
			snprintf(path, sizeof(path), "%s%s", origin, below_origin);
		else
			snprintf(path, sizeof(path), "%s", *folder ? folder : ".");
		found = find_in_folder(path[0] == '/' ? root : "", path, name);
	}
	return found;
}

static const char *run_path_of(const struct binary *binary)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_sections__find(binary->elf, ".dynamic", &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH)
			return elf_strptr(binary->elf, header.sh_link, entry.d_un.d_val);
	return NULL;
}

/* Takes over `program`, which may be NULL. */
static struct binary *find_in_run_path(const char *root, struct binary *program, const char *name)
{
	char *slash = program ? strrchr(program->path, '/') : NULL;
	struct binary *found = NULL;

	if (slash) {
		*slash = '\0';
		found = find_in_folders(root, run_path_of(program),
					proc__path_inside(root, program->path), name);
	}
	binary__close(program);
	return found;
}

struct binary *search_path__find(const char *root, struct binary *program, const char *name)
{
	struct binary *found = find_in_folders(root, getenv("LD_LIBRARY_PATH"), "", name);

	if (found)
		binary__close(program);
	else
		found = find_in_run_path(root, program, name);
	if (!found)
		found = find_in_folder("", ".", name);
	if (!found && !text__starts_with(name, "lib"))
		found = find_in_folders(root, getenv("PATH"), "", name);
	return found ? found : find_in_folders(root, SYSTEM_LIBRARIES, "", name);
}
