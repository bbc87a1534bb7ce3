#include "stacks/jit_map.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/util.h"

#define MAX_MAP_BYTES (32 * MIB)
#define LOOK_PERIOD_NS (50 * NS_PER_MS)

/* /tmp is anyone's, so the file must be a plain one, and root's or the process's own. */
static FILE *open_map(const struct resolver_process *process)
{
	struct stat file, owner;
	AUTO_CLOSE int fd = -1;
	char path[64];
	bool lives;

	snprintf(path, sizeof(path), "/proc/%u", process->pid);
	lives = stat(path, &owner) == 0;
	snprintf(path, sizeof(path), "/proc/%u/root/tmp/perf-%u.map", process->pid,
		 process->own_pid);
	if (lstat(path, &file))
		snprintf(path, sizeof(path), "/tmp/perf-%u.map", process->pid);
	if (lstat(path, &file) || !S_ISREG(file.st_mode))
		return NULL;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (fd < 0 || fstat(fd, &file) || !S_ISREG(file.st_mode) ||
	    (lives && file.st_uid && owner.st_uid && file.st_uid != owner.st_uid))
		return NULL;
	return fdopen(take_fd(&fd), "r");
}

static void read_new_lines(struct jit_map *map)
{
	size_t before = map->symbols.bytes;
	char line[1024];

	clearerr(map->file);
	while (ftell(map->file) < (long)MAX_MAP_BYTES && fgets(line, sizeof(line), map->file)) {
		struct symbol symbol = { 0 };
		int name_at = 0;

		/* The rest of this line is still to be written. */
		if (feof(map->file) && !strchr(line, '\n')) {
			fseek(map->file, -(long)strlen(line), SEEK_CUR);
			break;
		}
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

const char *jit_map__find(struct jit_map *map, const struct resolver_process *process,
			  uint64_t address, uint64_t now_ns)
{
	const struct symbol *symbol = symbol_table__find(&map->symbols, address);

	if (!symbol && now_ns >= map->next_look_ns) {
		map->next_look_ns = now_ns + LOOK_PERIOD_NS;
		if (!map->file)
			map->file = open_map(process);
		if (map->file)
			read_new_lines(map);
		symbol = symbol_table__find(&map->symbols, address);
	}
	return symbol ? symbol->name : NULL;
}

void jit_map__free(struct jit_map *map)
{
	fclose_at_exit(&map->file);
	symbol_table__free(&map->symbols);
}
