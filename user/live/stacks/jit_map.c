#include "live/stacks/jit_map.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/stat.h>

#include "base/errand.h"
#include "base/proc.h"
#include "base/util.h"
#include "live/left_out.h"

#define MAX_MAP_BYTES (32 * MIB)
#define LOOK_PERIOD_NS (50 * NS_PER_MS)

struct look {
	struct jit_map map;
	struct sampled_process process;
};

static int find_in_tmp(const char *root, uint32_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%u.map", pid);
	return proc__find(root, path, O_NOFOLLOW);
}

/* /tmp is anyone's, so the file must be a plain one, and root's or the process's own. */
static int find_map(const struct sampled_process *process)
{
	struct stat file, owner;
	bool lives = stat(proc__path(process->pid, "").text, &owner) == 0;
	AUTO_CLOSE int fd = find_in_tmp(proc__path(process->pid, "root").text, process->own_pid);

	if (fd < 0)
		fd = find_in_tmp("", process->pid);
	if (fd < 0 || fstat(fd, &file) || !S_ISREG(file.st_mode) ||
	    (lives && file.st_uid && owner.st_uid && file.st_uid != owner.st_uid))
		return -1;
	return take_fd(&fd);
}

void jit_map__read(struct jit_map *map, FILE *file)
{
	size_t before = map->symbols.bytes;
	char line[1024];

	if (fseek(file, map->read_up_to, SEEK_SET))
		return;
	while (map->read_up_to < (long)MAX_MAP_BYTES && fgets(line, sizeof(line), file)) {
		struct symbol symbol = { 0 };
		int name_at = 0;

		/* The rest of this line is still to be written. */
		if (feof(file) && !strchr(line, '\n'))
			break;
		map->read_up_to = ftell(file);
		if (sscanf(line, "%" SCNx64 " %" SCNx64 " %n", &symbol.address, &symbol.size,
			   &name_at) != 2 ||
		    !symbol.size)
			continue;
		symbol.name = line + name_at;
		symbol_table__add(&map->symbols, symbol, strcspn(symbol.name, "\r\n"));
	}
	if (map->symbols.bytes != before)
		symbol_table__sort(&map->symbols, true);
}

static void run_look(void *data)
{
	struct look *look = data;
	AUTO_FCLOSE FILE *file = NULL;
	AUTO_CLOSE int fd = -1;

	if (!look->map.was_found)
		look->map.place = find_map(&look->process);
	look->map.was_found = look->map.place >= 0;
	if (look->map.was_found)
		fd = proc__open_found(look->map.place, proc__path(look->process.pid, "root").text,
				      "/tmp");
	if (fd >= 0)
		file = fdopen(take_fd(&fd), "r");
	if (!file)
		return;
	/* exit waits for the lock of every stream, which a stuck read would hold. */
	__fsetlocking(file, FSETLOCKING_BYCALLER);
	jit_map__read(&look->map, file);
}

static void discard_look(void *data)
{
	jit_map__free(&((struct look *)data)->map);
}

static void look_again(struct jit_map *map, const struct sampled_process *process)
{
	static const struct errand_kind kind = { run_look, discard_look, FILE_PATIENCE_NS };
	struct look look = { *map, *process };

	if (errand__run(&kind, process->pid, &look, sizeof(look)) == ERRAND_STUCK) {
		left_out__stuck_read("the JIT map of process %u", process->pid);
		look.map = (struct jit_map){ 0 };
	}
	*map = look.map;
}

const char *jit_map__find(struct jit_map *map, const struct sampled_process *process,
			  uint64_t address, uint64_t now_ns)
{
	const struct symbol *symbol = symbol_table__find(&map->symbols, address);

	if (!symbol && now_ns >= map->next_look_ns) {
		map->next_look_ns = now_ns + LOOK_PERIOD_NS;
		look_again(map, process);
		symbol = symbol_table__find(&map->symbols, address);
	}
	return symbol ? symbol->name : NULL;
}

void jit_map__free(struct jit_map *map)
{
	if (map->was_found)
		close_fd(&map->place);
	symbol_table__free(&map->symbols);
}
