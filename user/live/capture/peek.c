#include "live/capture/peek.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

#include "base/errand.h"
#include "base/proc.h"
#include "base/util.h"
#include "gil_layout.h"
#include "live/capture/titled_line.h"
#include "live/left_out.h"

#define SMALLEST_PAGE 4096

_Static_assert(RECORD_PATH_MAX <= RECORD_ARGS_MAX, "a command line is the longest");

struct peek {
	uint32_t tid;
	uint64_t address;
	size_t size; /* wanted, and then read */
	bool is_text;
	char bytes[RECORD_ARGS_MAX + 1];
};

/* A page at a time, so that text never touches the page after its end, which may never come. */
static void read_memory(void *data)
{
	struct peek *peek = data;
	size_t wanted = peek->size;

	for (peek->size = 0; peek->size < wanted;) {
		uint64_t at = peek->address + peek->size;
		size_t step = MIN(wanted - peek->size, SMALLEST_PAGE - at % SMALLEST_PAGE);
		char *bytes = peek->bytes + peek->size;

		if (!proc__read_memory(peek->tid, at, bytes, step))
			return;
		peek->size += step;
		if (peek->is_text && memchr(bytes, '\0', step))
			return;
	}
}

static void read_command_line(void *data)
{
	struct peek *peek = data;

	peek->size = titled_line__read(peek->tid, peek->bytes, peek->size + 1);
}

static size_t fetch(const struct errand_kind *kind, struct peek *peek, const char *what,
		    void *bytes)
{
	uint64_t subject = (uint64_t)peek->tid << 32 ^ peek->address;
	enum errand_outcome outcome = errand__run(kind, subject, peek, sizeof(*peek));

	if (outcome == ERRAND_STUCK)
		left_out__stuck_read("%s of task %u", what, peek->tid);
	if (outcome != ERRAND_DONE)
		return 0;
	memcpy(bytes, peek->bytes, peek->size);
	return peek->size;
}

static const struct errand_kind memory_errand = { read_memory, NULL, MEMORY_PATIENCE_NS };

size_t peek__path(uint32_t tid, uint64_t address, char path[RECORD_PATH_MAX])
{
	struct peek peek = { tid, address, RECORD_PATH_MAX, .is_text = true };
	size_t got = fetch(&memory_errand, &peek, "the path in a call", path);
	const char *end = memchr(path, '\0', got);

	return end ? (size_t)(end - path) + 1 : 0;
}

size_t peek__bytes(uint32_t tid, uint64_t address, void *bytes, size_t size)
{
	struct peek peek = { tid, address, .size = size };

	return fetch(&memory_errand, &peek, "an argument of a call", bytes);
}

struct wait_peeks {
	size_t count;
	struct wait_memory waits[MAX_PEEKED_WAITS];
};

static void read_gil_holder(struct wait_memory *wait)
{
	uint32_t lead = wait->ranges[2].size ? find_gil_lead(wait) : 0;

	if (lead)
		proc__read_memory(wait->visible_tid,
				  gil_head_at(wait, lead)->last_holder + THREAD_IDS_START,
				  wait->bytes + THREAD_IDS_AT, THREAD_IDS_SIZE);
}

static void read_waits(void *data)
{
	struct wait_peeks *peeks = data;

	for (struct wait_memory *wait = peeks->waits; wait < peeks->waits + peeks->count; wait++) {
		for (size_t i = 0; i < ARRAY_SIZE(wait->ranges); i++) {
			const struct memory_range *range = &wait->ranges[i];

			if (range->size)
				proc__read_memory(wait->visible_tid, range->address,
						  wait->bytes + range->offset, range->size);
		}
		read_gil_holder(wait);
	}
}

/* They go together, since a node may have tens of thousands. */
void peek__waits(struct wait_memory *waits, size_t count)
{
	static const struct errand_kind kind = { read_waits, NULL, MEMORY_PATIENCE_NS };
	struct wait_peeks peeks = { .count = count };
	enum errand_outcome outcome;

	memcpy(peeks.waits, waits, count * sizeof(*waits));
	outcome = errand__run(&kind, waits->tid, &peeks, sizeof(peeks));
	if (outcome == ERRAND_STUCK)
		left_out__stuck_read("the locks of task %u and those after it", waits->visible_tid);
	if (outcome == ERRAND_DONE)
		memcpy(waits, peeks.waits, count * sizeof(*waits));
}

size_t peek__command_line(uint32_t pid, char args[RECORD_ARGS_MAX])
{
	static const struct errand_kind kind = { read_command_line, NULL, MEMORY_PATIENCE_NS };
	struct peek peek = { pid, .size = RECORD_ARGS_MAX };

	return fetch(&kind, &peek, "the command line", args);
}

struct rank_peek {
	uint32_t pid;
	struct rank rank;
};

static void read_rank(void *data)
{
	struct rank_peek *peek = data;

	peek->rank = rank__of_process(peek->pid);
}

struct rank peek__rank(uint32_t pid)
{
	static const struct errand_kind kind = { read_rank, NULL, MEMORY_PATIENCE_NS };
	struct rank_peek peek = { .pid = pid };

	/* Most processes of a build have ended by now, and this costs less than an errand. */
	if (kill((pid_t)pid, 0) < 0 && errno == ESRCH)
		return peek.rank;
	if (errand__run(&kind, pid, &peek, sizeof(peek)) == ERRAND_STUCK)
		left_out__stuck_read("the rank of process %u", pid);
	return peek.rank;
}
