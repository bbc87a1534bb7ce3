#include "live/stacks/jit/history.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"

#define MAX_HISTORY_BYTES (128 * MIB)
/* It bounds the work of every call, whatever a file holds. */
#define MAX_IN_BUCKET 256
#define STILL_THERE UINT64_MAX

/*
 * Code is filed under its start, at the first level whose buckets are as large as it is. So
 * whatever holds an address is in that address's bucket or the one before, at one of the levels.
 */
static const int level_bits[] = { 10, 14, 20, 28 };

struct code {
	struct code *older; /* in its bucket */
	uint64_t start, size, order;
	struct jit_birth birth;
	uint64_t gone_by_ns;
	size_t bytes;
	struct jit_name name;
	char texts[];
};

struct holders {
	size_t count;
	struct code *items[2 * ARRAY_SIZE(level_bits) * MAX_IN_BUCKET];
};

static uint64_t key_of(size_t level, uint64_t bucket)
{
	return bucket * ARRAY_SIZE(level_bits) + level;
}

static void find_holders(const struct jit_history *history, uint64_t address,
			 struct holders *holders)
{
	holders->count = 0;
	for (size_t level = 0; level < ARRAY_SIZE(level_bits); level++) {
		for (uint64_t back = 0; back < 2; back++) {
			uint64_t key = key_of(level, (address >> level_bits[level]) - back);

			for (struct code *code = idmap__get(&history->buckets, key); code;
			     code = code->older)
				if (address - code->start < code->size)
					holders->items[holders->count++] = code;
		}
	}
}

static struct code *new_code(uint64_t start, uint64_t size, const struct jit_name *name)
{
	size_t function_size = strlen(name->function) + 1, file_size = strlen(name->file) + 1;
	size_t bytes = sizeof(struct code) + function_size + file_size;
	struct code *code = malloc(bytes);

	if (!code)
		return NULL;
	*code = (struct code){ .start = start,
			       .size = size,
			       .gone_by_ns = STILL_THERE,
			       .bytes = bytes,
			       .name = *name };
	code->name.function = memcpy(code->texts, name->function, function_size);
	code->name.file = memcpy(code->texts + function_size, name->file, file_size);
	return code;
}

/* Ends what the newest code of a bucket overlaps, and drops what is not needed or does not fit. */
static void make_way(struct jit_history *history, struct code *newest)
{
	bool is_short_of_room = history->bytes > MAX_HISTORY_BYTES / 2;
	size_t kept = 1;

	for (struct code **link = &newest->older, *code; (code = *link);) {
		bool is_gone;

		if (code->start - newest->start < newest->size ||
		    newest->start - code->start < code->size)
			code->gone_by_ns = MIN(code->gone_by_ns, newest->birth.by_ns);
		is_gone = code->gone_by_ns != STILL_THERE;
		if (kept < MAX_IN_BUCKET &&
		    !(is_gone &&
		      (is_short_of_room || code->gone_by_ns <= history->needed_from_ns))) {
			kept++;
			link = &code->older;
			continue;
		}
		if (is_gone)
			history->known_from_ns = MAX(history->known_from_ns, code->gone_by_ns);
		history->bytes -= code->bytes;
		*link = code->older;
		free(code);
	}
}

int jit_history__add(struct jit_history *history, uint64_t start, uint64_t size,
		     const struct jit_name *name, struct jit_birth birth)
{
	size_t level = 0;
	struct code *code;
	uint64_t key;

	while (level < ARRAY_SIZE(level_bits) && size > 1ULL << level_bits[level])
		level++;
	if (!size || level == ARRAY_SIZE(level_bits))
		return 0;
	code = history->bytes < MAX_HISTORY_BYTES ? new_code(start, size, name) : NULL;
	if (!code)
		return -ENOMEM;
	key = key_of(level, start >> level_bits[level]);
	code->older = idmap__get(&history->buckets, key);
	code->birth = birth;
	code->order = history->additions++;
	if (idmap__put(&history->buckets, key, code)) {
		free(code);
		return -ENOMEM;
	}
	history->bytes += code->bytes;
	make_way(history, code);
	return 0;
}

int jit_history__move(struct jit_history *history, uint64_t from, uint64_t to, uint64_t size,
		      struct jit_birth birth)
{
	struct code *moved = NULL;
	struct holders holders;

	find_holders(history, from, &holders);
	for (size_t i = 0; i < holders.count; i++)
		if (!moved || holders.items[i]->order > moved->order)
			moved = holders.items[i];
	if (!moved || moved->start != from || moved->gone_by_ns != STILL_THERE)
		return 0;
	moved->gone_by_ns = birth.by_ns;
	return jit_history__add(history, to, size, &moved->name, birth);
}

struct jit_answer jit_answer__join(struct jit_answer a, struct jit_answer b)
{
	if (a.is_doubtful || b.is_doubtful ||
	    (a.name && b.name && !jit_name__equals(a.name, b.name)))
		return (struct jit_answer){ .is_doubtful = true };
	return a.name ? a : b;
}

/* What is said by all code that may have come before `ts`, but not surely by `sure_ts`. */
static struct jit_answer join_newcomers(const struct holders *holders, uint64_t sure_ts,
					uint64_t ts)
{
	struct jit_answer answer = { 0 };

	for (size_t i = 0; i < holders->count; i++) {
		const struct code *code = holders->items[i];

		if (code->birth.by_ns > sure_ts && code->birth.after_ns <= ts)
			answer = jit_answer__join(answer,
						  (struct jit_answer){ .name = &code->name });
	}
	return answer;
}

struct jit_answer jit_history__find(const struct jit_history *history, uint64_t address,
				    uint64_t ts)
{
	const struct code *settled = NULL;
	uint64_t next_birth_ns = UINT64_MAX;
	struct holders holders;

	if (ts < history->known_from_ns)
		return (struct jit_answer){ .is_doubtful = true };
	find_holders(history, address, &holders);
	for (size_t i = 0; i < holders.count; i++) {
		const struct code *code = holders.items[i];

		if (code->birth.by_ns > ts)
			next_birth_ns = MIN(next_birth_ns, code->birth.after_ns);
		else if (!settled || code->order > settled->order)
			settled = code;
	}
	if (!settled || settled->gone_by_ns <= ts)
		return join_newcomers(&holders, ts, MAX(ts, next_birth_ns));
	return jit_answer__join((struct jit_answer){ .name = &settled->name },
				join_newcomers(&holders, ts, ts));
}

static void free_bucket(void *newest)
{
	for (struct code *code = newest, *older; code; code = older) {
		older = code->older;
		free(code);
	}
}

void jit_history__free(struct jit_history *history)
{
	idmap__clear(&history->buckets, free_bucket);
	*history = (struct jit_history){ 0 };
}
