#include "formats/perfetto/write/bundle_encoder.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/arena.h"
#include "base/idmap.h"
#include "base/log.h"
#include "base/vector.h"
#include "formats/perfetto/kernel_events.h"
#include "formats/perfetto/native_sources.h"
#include "formats/perfetto/schema.h"
#include "formats/perfetto/varint.h"

/* Upper bounds on encoded sizes, without names and the compact forms' times and priorities. */
#define BUNDLE_BYTES 288
#define COMPACT_BYTES 18
#define NAME_FIELD_BYTES 2
#define FULL_EVENT_BYTES 72
#define COMPACT_SCHED_FIELD 4

struct cpu_events {
	uint32_t bundle; /* its number among all bundles, or 0 while it has no event */
	uint32_t running_tid, running_at_start;
	bool primed, has_lost_events;
	struct compact_sched sched;
	VECTOR(Pf__KernelEvent *) full_events;
};

struct bundle_encoder {
	uint32_t last_bundle;
	uint16_t highest_cpu;
	uint64_t last_serial;
	struct idmap name_indexes; /* plus one, by name and CPU */
	VECTOR(uint16_t) used_cpus;
	struct buffer columns;
	struct arena messages;
	struct cpu_events cpus[MAX_CPUS];
};

/* It is mapped, so that the CPUs that a host does not have take no memory. */
struct bundle_encoder *bundle_encoder__create(void)
{
	void *encoder = mmap(NULL, sizeof(struct bundle_encoder), PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (encoder == MAP_FAILED)
		return NULL;
	madvise(encoder, sizeof(struct bundle_encoder), MADV_NOHUGEPAGE);
	return encoder;
}

void bundle_encoder__rest(struct bundle_encoder *encoder)
{
	for (int cpu = 0; cpu <= encoder->highest_cpu; cpu++) {
		compact_sched__free(&encoder->cpus[cpu].sched);
		vector__free(&encoder->cpus[cpu].full_events);
	}
	vector__free(&encoder->used_cpus);
	buffer__free(&encoder->columns);
	arena__free(&encoder->messages);
}

void bundle_encoder__destroy(struct bundle_encoder *encoder)
{
	if (!encoder)
		return;
	bundle_encoder__rest(encoder);
	idmap__clear(&encoder->name_indexes, NULL);
	munmap(encoder, sizeof(*encoder));
}

/* From here to bundle_encoder__add, each returns its bound on the bytes added, or -ENOMEM. */

static int add_message(struct cpu_events *cpu, Pf__KernelEvent *message, const char *name)
{
	if (!message || vector__append(&cpu->full_events, message))
		return -ENOMEM;
	return FULL_EVENT_BYTES + (int)strlen(name);
}

static int add_full(struct bundle_encoder *encoder, struct cpu_events *cpu,
		    const struct event *event, const char *name, int32_t resource)
{
	struct arena *arena = &encoder->messages;

	if (event->kind == EVENT_WAKING)
		return add_message(cpu, kernel_events__waking(arena, event, name, resource), name);
	if (event->kind == EVENT_FORK)
		return add_message(cpu, kernel_events__fork(arena, event, name), name);
	if (event->kind == EVENT_THREAD_END)
		return add_message(cpu, kernel_events__thread_end(arena, event, name), name);
	return add_message(cpu, native_sources__encode(arena, event),
			   event->source->name ? event->source->name->text : "");
}

static bool is_in_this_chunk(const struct bundle_encoder *encoder, const struct name_place *place)
{
	return encoder->last_bundle - place->bundle < encoder->used_cpus.count;
}

/* The table is only for a thread that moves between CPUs within a chunk. */
static int place_name(struct bundle_encoder *encoder, struct cpu_events *cpu, const char *name,
		      struct name_memo *memo, enum compact_kind kind)
{
	struct name_place *place = &memo->places[kind];
	const struct name_place *other = &memo->places[!kind];
	uintptr_t found = other->bundle == cpu->bundle ? (uintptr_t)other->index + 1 : 0;

	if (!found && memo->serial)
		found = (uintptr_t)idmap__get(&encoder->name_indexes,
					      memo->serial << 32 | cpu->bundle);
	if (place->bundle && is_in_this_chunk(encoder, place)) {
		memo->serial = memo->serial ? memo->serial : ++encoder->last_serial;
		if (idmap__put(&encoder->name_indexes, memo->serial << 32 | place->bundle,
			       (void *)((uintptr_t)place->index + 1)))
			return -ENOMEM;
	}
	*place = (struct name_place){ cpu->bundle,
				      found ? (int32_t)found - 1
					    : compact_sched__add_name(&cpu->sched, name) };
	if (place->index < 0)
		return -ENOMEM;
	return found ? 0 : NAME_FIELD_BYTES + (int)strlen(name);
}

/* A name is placed only in a bundle that is open and primed. */
static inline bool is_ready(const struct cpu_events *cpu, const struct name_memo *memo,
			    enum compact_kind kind)
{
	const struct compact_rows *rows = &cpu->sched.rows[kind];

	return cpu->bundle && memo->places[kind].bundle == cpu->bundle &&
	       rows->count < rows->capacity;
}

static inline int fill_row(struct cpu_events *cpu, const struct event *event,
			   const struct name_memo *memo, enum compact_kind kind, int32_t resource)
{
	static const int32_t flags[] = {
		[WAKE_BY_HARDIRQ] = PERFETTO_HARDIRQ_FLAG, [WAKE_BY_SOFTIRQ] = PERFETTO_SOFTIRQ_FLAG
	};
	struct compact_rows *rows = &cpu->sched.rows[kind];
	struct compact_row *row = &rows->items[rows->count++];

	row->delta_ns = event->ts - cpu->sched.last_ts[kind];
	row->name = memo->places[kind].index;
	row->resource = resource;
	cpu->sched.last_ts[kind] = event->ts;
	if (kind == COMPACT_SWITCH) {
		cpu->running_tid = event->switched.next_tid;
		row->tid = (int32_t)cpu->running_tid;
		row->prio = event->switched.next_prio;
		row->place = (int32_t)schema__kernel_state(event->switched.prev.state);
		row->extra =
			(int32_t)schema__detail(&event->switched.prev, event->switched.vacancy);
		row->culprit = (int32_t)event->switched.prev.holder_tid;
	} else {
		row->tid = (int32_t)event->tid;
		row->prio = event->waking.prio;
		row->place = event->waking.target_cpu;
		row->extra = flags[event->waking.context];
		row->culprit = event->waking.cause;
	}
	return COMPACT_BYTES + (int)varint__size(row->delta_ns) +
	       (row->prio < 0 ? MAX_VARINT_SIZE : 3);
}

static int add_compact(struct bundle_encoder *encoder, struct cpu_events *cpu,
		       const struct event *event, const char *name, struct name_memo *memo,
		       int32_t resource)
{
	enum compact_kind kind = event->kind == EVENT_SWITCH ? COMPACT_SWITCH : COMPACT_WAKING;
	int size = vector__reserve(&cpu->sched.rows[kind], 1);

	if (!size && memo->places[kind].bundle != cpu->bundle)
		size = place_name(encoder, cpu, name, memo, kind);
	return size < 0 ? size : size + fill_row(cpu, event, memo, kind, resource);
}

static int open_bundle(struct bundle_encoder *encoder, struct cpu_events *cpu, uint16_t number)
{
	/* The count may wrap, and 0 is for none. */
	if (!++encoder->last_bundle)
		encoder->last_bundle++;
	cpu->bundle = encoder->last_bundle;
	cpu->running_at_start = cpu->running_tid;
	encoder->highest_cpu = MAX(encoder->highest_cpu, number);
	return vector__append(&encoder->used_cpus, number) ? -ENOMEM : BUNDLE_BYTES;
}

static inline int sum(int size, int more)
{
	return size < 0 || more < 0 ? -ENOMEM : size + more;
}

static NEVER_INLINE int add_any(struct bundle_encoder *encoder, const struct event *event,
				const char *name, struct name_memo *memo, int32_t resource)
{
	struct cpu_events *cpu = &encoder->cpus[event->cpu];
	int size = cpu->bundle ? 0 : open_bundle(encoder, cpu, event->cpu);

	/* A compact waking has no waker of its own: it is whoever runs on the CPU. */
	if (event->kind == EVENT_SWITCH ||
	    (event->kind == EVENT_WAKING && event->waking.waker_tid == cpu->running_tid)) {
		if (!cpu->primed)
			size = sum(size, add_message(cpu,
						     kernel_events__primer(&encoder->messages,
									   event->ts - 1),
						     ""));
		cpu->primed = true;
		size = sum(size, add_compact(encoder, cpu, event, name, memo, resource));
		if (kernel_events__has_blocked_reason(event))
			size = sum(size, add_message(cpu,
						     kernel_events__blocked_reason(
							     &encoder->messages, event),
						     ""));
	} else if (event->kind == EVENT_GAP_BEGIN) {
		cpu->has_lost_events = true;
	} else {
		size = sum(size, add_full(encoder, cpu, event, name, resource));
	}
	return size < 0 ? log__out_of_memory() : size;
}

/* Mostly the bundle is open, has the name, and has room for the row. */
int bundle_encoder__add(struct bundle_encoder *encoder, const struct event *event, const char *name,
			struct name_memo *memo, int32_t resource)
{
	struct cpu_events *cpu = &encoder->cpus[event->cpu];

	if (event->kind == EVENT_SWITCH && is_ready(cpu, memo, COMPACT_SWITCH) &&
	    !kernel_events__has_blocked_reason(event))
		return fill_row(cpu, event, memo, COMPACT_SWITCH, resource);
	if (event->kind == EVENT_WAKING && is_ready(cpu, memo, COMPACT_WAKING) &&
	    event->waking.waker_tid == cpu->running_tid)
		return fill_row(cpu, event, memo, COMPACT_WAKING, resource);
	return add_any(encoder, event, name, memo, resource);
}

static int append_bundle(struct bundle_encoder *encoder, uint16_t number, struct buffer *out)
{
	struct cpu_events *cpu = &encoder->cpus[number];
	Pf__Bundle bundle = PF__BUNDLE__INIT;
	Pf__Packet packet = PF__PACKET__INIT;
	struct buffer *columns = &encoder->columns;
	uint8_t length[MAX_VARINT_SIZE];
	ProtobufCMessageUnknownField sched = { COMPACT_SCHED_FIELD,
					       PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED, 0, NULL };
	size_t length_size;

	/* protobuf-c takes the finished field, with its length, as one that it does not know. */
	columns->size = 0;
	if (!buffer__extend(columns, sizeof(length)) || compact_sched__take(&cpu->sched, columns))
		return log__out_of_memory();
	length_size = (size_t)(varint__put(length, columns->size - sizeof(length)) - length);
	sched.data = memcpy(columns->data + sizeof(length) - length_size, length, length_size);
	sched.len = columns->size - sizeof(length) + length_size;
	bundle.base.unknown_fields = &sched;
	bundle.base.n_unknown_fields = columns->size > sizeof(length);
	PB_SET(bundle, cpu, number);
	PB_SET(bundle, running_tid, cpu->running_at_start);
	bundle.has_lost_events = bundle.lost_events = cpu->has_lost_events;
	bundle.events = cpu->full_events.items;
	bundle.n_events = cpu->full_events.count;
	PB_SET(packet, sequence_id, SEQUENCE_BUNDLES);
	packet.ftrace_events = &bundle;
	cpu->bundle = 0;
	cpu->has_lost_events = false;
	cpu->full_events.count = 0;
	return schema__append_packet(out, &packet);
}

int bundle_encoder__flush(struct bundle_encoder *encoder, struct buffer *out)
{
	int error = encoder->used_cpus.count ? kernel_events__append_reasons(out) : 0;

	for (size_t i = 0; i < encoder->used_cpus.count && !error; i++)
		error = append_bundle(encoder, encoder->used_cpus.items[i], out);
	encoder->used_cpus.count = 0;
	idmap__clear(&encoder->name_indexes, NULL);
	arena__reset(&encoder->messages);
	return error;
}
