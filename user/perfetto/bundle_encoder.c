#include "perfetto/bundle_encoder.h"

#include <errno.h>
#include <string.h>

#include "base/arena.h"
#include "base/log.h"
#include "perfetto/kernel_events.h"
#include "perfetto/schema.h"
#include "perfetto/varint.h"

/* Upper bounds on encoded sizes, without names and the compact forms' times. */
#define BUNDLE_BYTES 256
#define COMPACT_BYTES 22
#define FULL_EVENT_BYTES 64

#define NO_ENTRY UINT32_MAX

struct entry {
	struct event event;
	uint32_t name;
	uint32_t next; /* on the same CPU */
	bool compact;
};

struct chunk_name {
	const char *text;
	uint32_t bundle_cpu; /* plus one: the bundle in which bundle_index holds */
	uint32_t bundle_index;
};

struct cpu_events {
	uint32_t first, last, count;
	uint32_t running_tid, running_at_start;
	uint64_t last_ts[2]; /* of a switch and of a waking */
	bool primed;
};

struct bundle_encoder {
	uint64_t chunk;
	size_t size;
	struct buffer entries, names, used_cpus;
	struct arena name_texts, messages;
	struct buffer columns;
	struct cpu_events cpus[MAX_CPUS];
};

struct bundle_encoder *bundle_encoder__create(void)
{
	struct bundle_encoder *encoder = calloc(1, sizeof(*encoder));

	if (encoder)
		encoder->chunk = 1;
	return encoder;
}

void bundle_encoder__destroy(struct bundle_encoder *encoder)
{
	if (!encoder)
		return;
	buffer__free(&encoder->entries);
	buffer__free(&encoder->names);
	buffer__free(&encoder->used_cpus);
	buffer__free(&encoder->columns);
	arena__free(&encoder->name_texts);
	arena__free(&encoder->messages);
	free(encoder);
}

static int remember_name(struct bundle_encoder *encoder, const char *text, struct name_memo *memo)
{
	struct chunk_name name = { .text = arena__strdup(&encoder->name_texts, text) };

	*memo = (struct name_memo){ encoder->chunk,
				    (uint32_t)BUFFER_COUNT(&encoder->names, struct chunk_name),
				    MAX_CPUS };
	return name.text ? buffer__append(&encoder->names, &name, sizeof(name)) : -ENOMEM;
}

/* A compact waking has no waker of its own: it is whoever runs on the CPU. */
static bool fits_compact_form(const struct event *event, const struct cpu_events *cpu)
{
	return event->kind == EVENT_SWITCH ||
	       (event->kind == EVENT_WAKING && event->waking.waker_tid == cpu->running_tid);
}

static size_t size_bound(const struct entry *entry, struct cpu_events *cpu)
{
	const struct event *event = &entry->event;
	uint64_t *last_ts = &cpu->last_ts[event->kind == EVENT_WAKING];
	size_t size = COMPACT_BYTES + varint__size(event->ts - *last_ts);

	if (event->kind == EVENT_IRQ_BEGIN && event->irq.name)
		return FULL_EVENT_BYTES + strlen(event->irq.name->text);
	if (!entry->compact)
		return FULL_EVENT_BYTES + THREAD_NAME_SIZE;
	*last_ts = event->ts;
	return size + (kernel_events__has_blocked_reason(event) ? FULL_EVENT_BYTES : 0);
}

int bundle_encoder__add(struct bundle_encoder *encoder, const struct event *event, const char *name,
			struct name_memo *memo)
{
	struct cpu_events *cpu = &encoder->cpus[event->cpu];
	uint32_t index = (uint32_t)BUFFER_COUNT(&encoder->entries, struct entry);
	struct entry *entry = buffer__extend(&encoder->entries, sizeof(*entry));

	if (!entry || (memo->chunk != encoder->chunk && remember_name(encoder, name, memo)))
		return log__out_of_memory();
	if (cpu->count++) {
		BUFFER_ITEMS(&encoder->entries, struct entry)[cpu->last].next = index;
	} else {
		if (buffer__append(&encoder->used_cpus, &event->cpu, sizeof(event->cpu)))
			return log__out_of_memory();
		cpu->first = index;
		cpu->running_at_start = cpu->running_tid;
		cpu->last_ts[0] = cpu->last_ts[1] = 0;
		encoder->size += BUNDLE_BYTES;
	}
	cpu->last = index;
	*entry = (struct entry){ *event, memo->index, NO_ENTRY, fits_compact_form(event, cpu) };
	if (event->kind == EVENT_SWITCH)
		cpu->running_tid = event->switched.next_tid;
	encoder->size += size_bound(entry, cpu);
	if (memo->cpu != event->cpu)
		encoder->size += strlen(name) + 2;
	memo->cpu = event->cpu;
	return 0;
}

size_t bundle_encoder__size(const struct bundle_encoder *encoder)
{
	return encoder->size;
}

#define TAKE_COLUMN(column) ((column) = (void *)next, next += count * sizeof(*(column)))

/* Points every array of the message into one block, with room for `count` items each. */
static int lay_out_columns(struct bundle_encoder *encoder, size_t count, Pf__Bundle *bundle)
{
	Pf__CompactSched *sched = bundle->compact_sched;
	uint8_t *next = buffer__reserve(&encoder->columns, (count + 1) * 14 * sizeof(uint64_t));

	if (!next)
		return -ENOMEM;
	TAKE_COLUMN(sched->switch_timestamp);
	TAKE_COLUMN(sched->switch_prev_state);
	TAKE_COLUMN(sched->waking_timestamp);
	TAKE_COLUMN(sched->names);
	/* Each event gives at most one full event, and the CPU's first switch another. */
	bundle->events = (void *)next;
	next += (count + 1) * sizeof(void *);
	TAKE_COLUMN(sched->switch_next_tid);
	TAKE_COLUMN(sched->switch_next_prio);
	TAKE_COLUMN(sched->switch_next_name);
	TAKE_COLUMN(sched->switch_detail);
	TAKE_COLUMN(sched->waking_tid);
	TAKE_COLUMN(sched->waking_target_cpu);
	TAKE_COLUMN(sched->waking_prio);
	TAKE_COLUMN(sched->waking_name);
	sched->waking_flags = (void *)next;
	return 0;
}

static uint32_t index_in_bundle(struct chunk_name *name, uint32_t cpu, Pf__CompactSched *sched)
{
	if (name->bundle_cpu != cpu + 1) {
		name->bundle_cpu = cpu + 1;
		name->bundle_index = (uint32_t)sched->n_names;
		sched->names[sched->n_names++] = (char *)name->text;
	}
	return name->bundle_index;
}

static void add_compact(Pf__CompactSched *sched, const struct event *event, uint32_t name,
			uint64_t *last_ts)
{
	static const uint32_t flags[] = {
		[WAKE_BY_HARDIRQ] = PERFETTO_HARDIRQ_FLAG, [WAKE_BY_SOFTIRQ] = PERFETTO_SOFTIRQ_FLAG
	};
	uint64_t delta = event->ts - *last_ts;

	*last_ts = event->ts;
	if (event->kind == EVENT_SWITCH) {
		sched->switch_timestamp[sched->n_switch_timestamp++] = delta;
		sched->switch_prev_state[sched->n_switch_prev_state++] =
			schema__kernel_state(event->switched.prev.state);
		sched->switch_next_tid[sched->n_switch_next_tid++] =
			(int32_t)event->switched.next_tid;
		sched->switch_next_prio[sched->n_switch_next_prio++] = event->switched.next_prio;
		sched->switch_next_name[sched->n_switch_next_name++] = name;
		sched->switch_detail[sched->n_switch_detail++] =
			schema__detail(event->switched.prev, event->switched.vacancy);
	} else {
		sched->waking_timestamp[sched->n_waking_timestamp++] = delta;
		sched->waking_tid[sched->n_waking_tid++] = (int32_t)event->tid;
		sched->waking_target_cpu[sched->n_waking_target_cpu++] = event->waking.target_cpu;
		sched->waking_prio[sched->n_waking_prio++] = event->waking.prio;
		sched->waking_name[sched->n_waking_name++] = name;
		sched->waking_flags[sched->n_waking_flags++] = flags[event->waking.context];
	}
}

static int add_full(Pf__Bundle *bundle, Pf__KernelEvent *event)
{
	bundle->events[bundle->n_events++] = event;
	return event ? 0 : -ENOMEM;
}

static int fill_bundle(struct bundle_encoder *encoder, struct cpu_events *cpu, Pf__Bundle *bundle)
{
	const struct entry *entries = BUFFER_ITEMS(&encoder->entries, struct entry);
	struct arena *arena = &encoder->messages;
	uint64_t last_ts[2] = { 0, 0 };
	int error = lay_out_columns(encoder, cpu->count, bundle);

	for (uint32_t i = cpu->first; i != NO_ENTRY && !error; i = entries[i].next) {
		const struct event *event = &entries[i].event;
		struct chunk_name *name =
			&BUFFER_ITEMS(&encoder->names, struct chunk_name)[entries[i].name];

		if (event->kind == EVENT_GAP_BEGIN) {
			PB_SET(*bundle, lost_events, true);
			continue;
		}
		if (!entries[i].compact) {
			error = add_full(bundle, kernel_events__encode(arena, event, name->text));
			continue;
		}
		if (!cpu->primed)
			error = add_full(bundle, kernel_events__primer(arena, event->ts - 1));
		cpu->primed = true;
		add_compact(bundle->compact_sched, event,
			    index_in_bundle(name, bundle->cpu, bundle->compact_sched),
			    &last_ts[event->kind == EVENT_WAKING]);
		if (!error && kernel_events__has_blocked_reason(event))
			error = add_full(bundle, kernel_events__encode(arena, event, NULL));
	}
	return error ? log__out_of_memory() : 0;
}

static int append_bundle(struct bundle_encoder *encoder, uint16_t index, struct buffer *out)
{
	struct cpu_events *cpu = &encoder->cpus[index];
	Pf__CompactSched sched = PF__COMPACT_SCHED__INIT;
	Pf__Bundle bundle = PF__BUNDLE__INIT;
	Pf__Packet packet = PF__PACKET__INIT;
	int error;

	PB_SET(bundle, cpu, index);
	PB_SET(bundle, running_tid, cpu->running_at_start);
	bundle.compact_sched = &sched;
	error = fill_bundle(encoder, cpu, &bundle);
	if (!sched.n_names)
		bundle.compact_sched = NULL;
	PB_SET(packet, sequence_id, SEQUENCE_BUNDLES);
	packet.ftrace_events = &bundle;
	if (!error)
		error = schema__append_packet(out, &packet);
	arena__reset(&encoder->messages);
	cpu->count = 0;
	return error;
}

int bundle_encoder__flush(struct bundle_encoder *encoder, struct buffer *out)
{
	int error = encoder->used_cpus.size ? kernel_events__append_reasons(out) : 0;

	for (size_t i = 0; i < BUFFER_COUNT(&encoder->used_cpus, uint16_t) && !error; i++)
		error = append_bundle(encoder, BUFFER_ITEMS(&encoder->used_cpus, uint16_t)[i], out);
	encoder->entries.size = encoder->names.size = encoder->used_cpus.size = encoder->size = 0;
	arena__reset(&encoder->name_texts);
	encoder->chunk++;
	return error;
}
