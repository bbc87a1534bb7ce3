#include "live/stacks/jit/dump.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"

#define DUMP_MAGIC 0x4A695444
#define TIMES_ARE_CPU_COUNTS 1
#define MAX_UNREAD_BYTES GIB
#define MAX_RECORD_BYTES (256 * MIB)
#define BLOCK_BYTES (64 * KIB)
#define MAX_LABEL_BYTES (4 * KIB)

enum dump_record_kind {
	CODE_LOAD,
	CODE_MOVE,
};

struct dump_header {
	uint32_t magic, version, size, machine, padding, pid;
	uint64_t time, flags;
};

struct dump_record {
	uint32_t kind, size;
	uint64_t time;
};

/* The label and the code follow. */
struct code_load {
	struct dump_record head;
	uint32_t pid, tid;
	uint64_t mapped_at, start, size, index;
};

struct code_move {
	struct dump_record head;
	uint32_t pid, tid;
	uint64_t mapped_at, from, to, size, index;
};

/* The start of a record, as far as it has been written. */
struct record_start {
	size_t size;
	union {
		struct dump_record head;
		struct code_load load;
		struct code_move move;
		char bytes[sizeof(struct code_load) + MAX_LABEL_BYTES + 1];
	};
};

struct window {
	uint64_t offset;
	size_t size;
	char bytes[BLOCK_BYTES];
};

static void read_header(struct jit_dump *dump, int fd)
{
	struct dump_header header;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header))
		return;
	dump->is_damaged = header.magic != DUMP_MAGIC || header.size < sizeof(header);
	dump->has_other_clock = header.flags & TIMES_ARE_CPU_COUNTS;
	dump->next_record = header.size;
}

/* Returns false if the next record has not been begun. */
static bool peek(const struct jit_dump *dump, const struct jit_reading *reading,
		 struct window *window, struct record_start *record)
{
	uint64_t at = dump->next_record;
	size_t wanted = MIN(sizeof(record->bytes) - 1,
			    reading->version.size - MIN(at, reading->version.size));

	if (wanted < sizeof(record->head))
		return false;
	if (at + wanted > window->offset + window->size) {
		ssize_t got = pread(reading->fd, window->bytes, sizeof(window->bytes), (off_t)at);

		if (got < (ssize_t)wanted)
			return false;
		window->offset = at;
		window->size = (size_t)got;
	}
	memcpy(&record->head, window->bytes + (at - window->offset), sizeof(record->head));
	record->size = MIN(wanted, record->head.size);
	memcpy(record->bytes, window->bytes + (at - window->offset), record->size);
	/* A writer that maps the file makes it longer in advance. */
	return record->head.size || record->head.time;
}

static size_t least_size(uint32_t kind)
{
	if (kind == CODE_LOAD)
		return sizeof(struct code_load) + 1;
	return kind == CODE_MOVE ? sizeof(struct code_move) : sizeof(struct dump_record);
}

/* A load is of use once its label is there, while its code may still be in the runtime's buffer. */
static bool is_legible(const struct record_start *record)
{
	if (record->size < least_size(record->head.kind))
		return false;
	return record->head.kind != CODE_LOAD || record->size == record->head.size ||
	       record->size == sizeof(record->bytes) - 1 ||
	       memchr(record->bytes + sizeof(record->load), '\0',
		      record->size - sizeof(record->load));
}

/* A time outside the process's life is on some other clock, as in another time namespace. */
static struct jit_birth birth_of(const struct jit_dump *dump, const struct jit_reading *reading,
				 const struct dump_record *record)
{
	uint64_t ts = record->time + reading->monotonic_to_trace_ns;

	if (dump->has_other_clock || ts + FILE_TIME_SLACK_NS < reading->process_start_ns ||
	    ts > reading->birth.by_ns + NS_PER_S)
		return reading->birth;
	return (struct jit_birth){ ts, ts };
}

static int take_record(struct jit_dump *dump, const struct jit_reading *reading,
		       struct record_start *record)
{
	struct jit_birth birth = birth_of(dump, reading, &record->head);
	struct jit_texts texts;
	struct jit_name name;

	if (record->head.kind != CODE_LOAD && record->head.kind != CODE_MOVE)
		return 0;
	dump->complete_until = MAX(dump->complete_until, birth.after_ns);
	if (record->head.kind == CODE_MOVE)
		return jit_history__move(&dump->history, record->move.from, record->move.to,
					 record->move.size, birth);
	record->bytes[record->size] = '\0';
	name = jit_name__parse(record->bytes + sizeof(record->load), reading->style, &texts);
	return jit_history__add(&dump->history, record->load.start, record->load.size, &name,
				birth);
}

int64_t jit_dump__read(struct jit_dump *dump, const struct jit_reading *reading)
{
	const uint64_t first = dump->next_record;
	struct window window = { 0 };
	struct record_start record;
	int error = 0;

	if (!dump->next_record && !dump->is_damaged)
		read_header(dump, reading->fd);
	if (!dump->next_record || dump->is_damaged)
		return 0;
	if (reading->version.size > dump->next_record + MAX_UNREAD_BYTES)
		return -EFBIG;
	dump->history.needed_from_ns = reading->needed_from_ns;
	while (!error && peek(dump, reading, &window, &record)) {
		dump->is_damaged = record.head.size < least_size(record.head.kind) ||
				   record.head.size > MAX_RECORD_BYTES;
		if (dump->is_damaged || !is_legible(&record))
			break;
		error = take_record(dump, reading, &record);
		dump->next_record += record.head.size;
	}
	return error ? error
		     : (int64_t)(MIN(dump->next_record, reading->version.size) -
				 MIN(first, reading->version.size));
}

/* What a damaged part hides may have replaced any code. */
struct jit_answer jit_dump__find(const struct jit_dump *dump, uint64_t address, uint64_t ts)
{
	if (dump->is_damaged && ts > dump->complete_until)
		return (struct jit_answer){ 0 };
	return jit_history__find(&dump->history, address, ts);
}

void jit_dump__free(struct jit_dump *dump)
{
	jit_history__free(&dump->history);
	*dump = (struct jit_dump){ 0 };
}
