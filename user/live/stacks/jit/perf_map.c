#include "live/stacks/jit/perf_map.h"

#include <ctype.h>
#include <string.h>
#include <zlib.h>

#include "base/util.h"

#define MAX_UNREAD_BYTES (256 * MIB)
#define BLOCK_BYTES (64 * KIB)
#define MAX_EDITIONS 8
/* Node's map only grows, and changes too often to be checked whole. */
#define NODE_CHECKED_BYTES (4 * KIB)

static uint64_t checked_from(const struct perf_map *map, const struct jit_reading *reading)
{
	if (reading->style.runtime != RUNTIME_NODE)
		return 0;
	return map->read_up_to - MIN(map->read_up_to, NODE_CHECKED_BYTES);
}

static uint32_t sum_what_was_read(const struct perf_map *map, const struct jit_reading *reading)
{
	uint8_t block[BLOCK_BYTES];
	uLong sum = 0;

	for (uint64_t at = checked_from(map, reading); at < map->read_up_to;) {
		ssize_t got = pread(reading->fd, block, MIN(sizeof(block), map->read_up_to - at),
				    (off_t)at);

		if (got <= 0)
			break;
		sum = crc32(sum, block, (uInt)got);
		at += (uint64_t)got;
	}
	return (uint32_t)sum;
}

static bool has_only_grown(const struct perf_map *map, const struct jit_reading *reading)
{
	const struct file_version *now = &reading->version;
	/* A write moves the file's time a moment before it moves its end. */
	bool may_be_mid_write = reading->style.runtime == RUNTIME_NODE || !now->size;

	return file_version__same_file(&map->version, now) &&
	       (now->size > map->version.size ||
		(may_be_mid_write && now->size == map->version.size)) &&
	       sum_what_was_read(map, reading) == map->checksum;
}

static void drop_oldest_edition(struct perf_map *map)
{
	jit_history__free(&map->editions.items[0].history);
	vector__remove(&map->editions, map->editions.items);
}

static int begin_edition(struct perf_map *map, const struct jit_reading *reading)
{
	while (map->editions.count > 1 &&
	       map->editions.items[1].written_ns <= reading->needed_from_ns)
		drop_oldest_edition(map);
	if (map->editions.count == MAX_EDITIONS) {
		drop_oldest_edition(map);
		map->editions.items[0].history.known_from_ns = map->editions.items[0].written_ns;
	}
	map->read_up_to = 0;
	map->is_in_long_line = false;
	return vector__append(&map->editions,
			      (struct map_edition){ .written_ns = reading->birth.by_ns });
}

/* Takes a hexadecimal number and the blanks after it. */
static bool take_number(char **at, uint64_t *number)
{
	if (!isxdigit((unsigned char)**at))
		return false;
	*number = strtoull(*at, at, 16);
	if (!isblank((unsigned char)**at))
		return false;
	*at += strspn(*at, " \t");
	return true;
}

static int take_line(struct jit_history *history, const struct jit_reading *reading, char *line)
{
	struct jit_texts texts;
	struct jit_name name;
	uint64_t start, size;

	line[strcspn(line, "\r")] = '\0';
	line += strspn(line, " \t");
	if (!take_number(&line, &start) || !take_number(&line, &size))
		return 0;
	name = jit_name__parse(line, reading->style, &texts);
	return jit_history__add(history, start, size, &name, reading->birth);
}

/* A line is taken only whole and from one read, since the file may be rewritten meanwhile. */
static int take_lines(struct perf_map *map, const struct jit_reading *reading)
{
	struct jit_history *history = &vector__last(&map->editions)->history;
	char block[BLOCK_BYTES];
	int error = 0;

	history->needed_from_ns = reading->needed_from_ns;
	while (!error && map->read_up_to < reading->version.size) {
		ssize_t got = pread(reading->fd, block,
				    MIN(sizeof(block), reading->version.size - map->read_up_to),
				    (off_t)map->read_up_to);
		char *line = block, *end = block + MAX(got, 0), *newline;

		for (; !error && (newline = memchr(line, '\n', (size_t)(end - line)));
		     line = newline + 1) {
			*newline = '\0';
			if (!map->is_in_long_line)
				error = take_line(history, reading, line);
			map->is_in_long_line = false;
		}
		if (line == block && got < (ssize_t)sizeof(block))
			break;
		map->is_in_long_line = line == block;
		map->read_up_to += map->is_in_long_line ? sizeof(block) : (size_t)(line - block);
	}
	return error;
}

int64_t perf_map__read(struct perf_map *map, const struct jit_reading *reading)
{
	/* It was left by an earlier process with this pid. */
	bool is_stale = reading->birth.by_ns < reading->process_start_ns;
	uint64_t first_checked;
	int error;

	if (file_version__same_content(&map->version, &reading->version))
		return 0;
	error = has_only_grown(map, reading) ? 0 : begin_edition(map, reading);
	if (error)
		return error;
	if (reading->version.size - map->read_up_to > MAX_UNREAD_BYTES)
		return -EFBIG;
	first_checked = checked_from(map, reading);
	if (is_stale)
		map->read_up_to = reading->version.size;
	error = take_lines(map, reading);
	map->version = reading->version;
	map->checksum = sum_what_was_read(map, reading);
	return error ? error : (int64_t)(map->read_up_to - first_checked);
}

struct jit_answer perf_map__find(const struct perf_map *map, uint64_t address, uint64_t ts)
{
	const struct map_edition *editions = map->editions.items;
	struct jit_answer before = { 0 }, after = { 0 };
	size_t next = 0;

	while (next < map->editions.count && editions[next].written_ns <= ts)
		next++;
	if (next)
		before = jit_history__find(&editions[next - 1].history, address, ts);
	if (next < map->editions.count)
		after = jit_history__find(&editions[next].history, address, ts);
	return jit_answer__join(before, after);
}

void perf_map__free(struct perf_map *map)
{
	vector__for_each (&map->editions, edition)
		jit_history__free(&edition->history);
	vector__free(&map->editions);
	*map = (struct perf_map){ 0 };
}
