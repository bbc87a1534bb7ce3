#include "formats/perfetto/write/bundle_drafts.h"

#include "base/log.h"
#include "formats/perfetto/kernel_events.h"
#include "formats/perfetto/native_sources.h"
#include "formats/perfetto/varint.h"

/* Upper bounds on encoded sizes, without names and a row's time and priority. */
#define REASONS_BYTES 192
#define BUNDLE_BYTES 96
#define ROW_BYTES 20
#define NAME_FIELD_BYTES 2
#define FULL_EVENT_BYTES 72

/* From here to add_any, each gives 0 or -ENOMEM. */

static int add_message(struct draft *draft, const struct drafted_cpu *cpu,
		       const Pf__KernelEvent *message, const char *name)
{
	draft->promised += FULL_EVENT_BYTES + strlen(name);
	return message ? vector__append(
				 &draft->full_events,
				 (struct full_event){
					 message, cpu->bundle,
					 draft->bundles.items[cpu->bundle].counts[FULL_LIST]++ })
		       : -ENOMEM;
}

static int add_full(struct draft *draft, const struct drafted_cpu *cpu, const struct event *event,
		    const char *name, uint32_t resource)
{
	struct arena *arena = &draft->messages;

	if (event->kind == EVENT_WAKING)
		return add_message(draft, cpu,
				   kernel_events__waking(arena, event, name, (int32_t)resource),
				   name);
	if (event->kind == EVENT_FORK)
		return add_message(draft, cpu, kernel_events__fork(arena, event, name), name);
	if (event->kind == EVENT_THREAD_END)
		return add_message(draft, cpu, kernel_events__thread_end(arena, event, name), name);
	return add_message(draft, cpu, native_sources__encode(arena, event),
			   event->source->name ? event->source->name->text : "");
}

/* A bundle has each name once. This may count it again for a thread that comes back to a CPU. */
static inline size_t name_bytes(struct name_memo *memo, enum compact_kind kind, uint16_t cpu)
{
	bool is_counted = memo->cpus[kind] == cpu + 1 || memo->cpus[!kind] == cpu + 1;

	memo->cpus[kind] = cpu + 1;
	return is_counted ? 0 : NAME_FIELD_BYTES + memo->size;
}

static ALWAYS_INLINE int add_row(struct draft *draft, struct drafted_cpu *cpu,
				 const struct event *event, enum compact_kind kind,
				 const char *name, struct name_memo *memo, uint32_t resource)
{
	static const uint8_t flags[] = {
		[WAKE_BY_HARDIRQ] = PERFETTO_HARDIRQ_FLAG, [WAKE_BY_SOFTIRQ] = PERFETTO_SOFTIRQ_FLAG
	};
	struct compact_row *row = vector__add(&draft->rows);

	if (!row || draft__keep_name(draft, name, memo))
		return -ENOMEM;
	prefetch_for_append(row);
	row->delta_ns = event->ts - cpu->last_ts[kind];
	row->name = memo->offset;
	row->resource = (uint16_t)resource;
	row->index = draft->bundles.items[cpu->bundle].counts[kind]++;
	row->bundle = cpu->bundle;
	row->kind = kind;
	cpu->last_ts[kind] = event->ts;
	if (kind == COMPACT_SWITCH) {
		row->tid = cpu->running_tid = event->switched.next_tid;
		row->prio = event->switched.next_prio;
		row->place = (uint16_t)schema__kernel_state(event->switched.prev.state);
		row->extra =
			(uint8_t)schema__detail(&event->switched.prev, event->switched.vacancy);
		row->culprit = event->switched.prev.holder_tid;
	} else {
		row->tid = event->tid;
		row->prio = event->waking.prio;
		row->place = event->waking.target_cpu;
		row->extra = flags[event->waking.context];
		row->culprit = event->waking.cause;
	}
	draft->promised += ROW_BYTES + varint__size(row->delta_ns) +
			   (row->prio < 0 ? MAX_VARINT_SIZE : 3) +
			   name_bytes(memo, kind, event->cpu);
	return 0;
}

static int open_bundle(struct draft *draft, struct drafted_cpu *cpu, uint16_t number)
{
	draft->promised += BUNDLE_BYTES + (draft->bundles.count ? 0 : REASONS_BYTES);
	cpu->draft = draft->number;
	cpu->bundle = (uint16_t)draft->bundles.count;
	memset(cpu->last_ts, 0, sizeof(cpu->last_ts));
	return vector__append(
		&draft->bundles,
		(struct drafted_bundle){ .running_tid = cpu->running_tid, .cpu = number });
}

/* A compact waking has no waker of its own: it is whoever runs on the CPU. */
static inline bool is_compact_waking(const struct drafted_cpu *cpu, const struct event *event)
{
	return event->kind == EVENT_WAKING && event->waking.waker_tid == cpu->running_tid;
}

static NEVER_INLINE int add_any(struct bundle_drafts *bundles, struct draft *draft,
				const struct event *event, const char *name, struct name_memo *memo,
				uint32_t resource)
{
	struct drafted_cpu *cpu = vector__reach(&bundles->cpus, event->cpu);
	struct arena *arena = &draft->messages;

	if (!cpu || (cpu->draft != draft->number && open_bundle(draft, cpu, event->cpu)))
		return -ENOMEM;
	if (event->kind == EVENT_GAP_BEGIN) {
		draft->bundles.items[cpu->bundle].has_lost_events = true;
		return 0;
	}
	if (event->kind != EVENT_SWITCH && !is_compact_waking(cpu, event))
		return add_full(draft, cpu, event, name, resource);
	if (!cpu->is_primed &&
	    add_message(draft, cpu, kernel_events__primer(arena, event->ts - 1), ""))
		return -ENOMEM;
	cpu->is_primed = true;
	if (kernel_events__has_blocked_reason(event) &&
	    add_message(draft, cpu, kernel_events__blocked_reason(arena, event), ""))
		return -ENOMEM;
	return add_row(draft, cpu, event,
		       event->kind == EVENT_SWITCH ? COMPACT_SWITCH : COMPACT_WAKING, name, memo,
		       resource);
}

/* Mostly the bundle is open, and the event needs only a row. */
int bundle_drafts__add(struct bundle_drafts *bundles, struct draft *draft,
		       const struct event *event, const char name[THREAD_NAME_SIZE],
		       struct name_memo *memo, uint32_t resource)
{
	bool is_known = event->cpu < bundles->cpus.count;
	struct drafted_cpu *cpu = is_known ? &bundles->cpus.items[event->cpu] : NULL;
	bool is_ready = is_known && cpu->draft == draft->number && cpu->is_primed;
	int error;

	if (is_ready && event->kind == EVENT_SWITCH && !kernel_events__has_blocked_reason(event))
		error = add_row(draft, cpu, event, COMPACT_SWITCH, name, memo, resource);
	else if (is_ready && is_compact_waking(cpu, event))
		error = add_row(draft, cpu, event, COMPACT_WAKING, name, memo, resource);
	else
		error = add_any(bundles, draft, event, name, memo, resource);
	return error ? log__out_of_memory() : 0;
}

void bundle_drafts__free(struct bundle_drafts *bundles)
{
	vector__free(&bundles->cpus);
}
