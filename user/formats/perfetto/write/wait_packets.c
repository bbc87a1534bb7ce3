#include "formats/perfetto/write/wait_packets.h"

#include "base/log.h"
#include "formats/perfetto/write/wait_encoder.h"
#include "model/joins.h"

/* The slot holds when the thread's last slice ended, or 0 while it has no track. */
struct state_slot wait_packets__claim(struct state *state)
{
	state__follow_waits(state);
	return state__claim(state, (struct slot_sizes){ .thread = sizeof(uint64_t) },
			    SLICES_IGNORED);
}

static int describe_track(uint64_t thread_track, uint64_t ts, struct buffer *out)
{
	Pf__TrackDescriptor descriptor = PF__TRACK_DESCRIPTOR__INIT;
	Pf__Packet packet = schema__plain_packet(ts);

	PB_SET(descriptor, uuid, TRACK_WAITS(thread_track));
	PB_SET(descriptor, parent, thread_track);
	descriptor.name = WAIT_TRACK_NAME;
	packet.track_descriptor = &descriptor;
	return schema__append_packet(out, &packet);
}

/* Leaves `*offset` alone for a thread that has no name. Gives 0 or -ENOMEM. */
static inline int keep_name(const struct task_packets *tasks, uint32_t tid, uint32_t *offset,
			    struct draft *draft)
{
	const struct live_thread *thread =
		tid ? state__thread(tasks->state, tasks->host, tid) : NULL;
	struct name_memo *memo;

	if (!thread || !thread->is_described)
		return 0;
	memo = &task_packets__of(tasks, thread)->memo;
	if (draft__keep_name(draft, thread->info.name, memo))
		return -ENOMEM;
	*offset = memo->offset;
	draft->promised += memo->size;
	return 0;
}

int wait_packets__add(struct wait_packets *waits, const struct live_thread *thread,
		      const struct wait *wait, uint64_t end_ns, struct draft *draft)
{
	const struct written_thread *written = task_packets__of(waits->tasks, thread);
	uint64_t *last_end_ns = slot_of(thread, waits->slot.thread), track = written->track;
	/* Perfetto orders by time alone, and must know of the thread first. */
	uint64_t begin_ns = MAX(wait->begin_ns, MAX(*last_end_ns, written->first_ts) + 1);
	union resource_space space;
	const char *name =
		joins__renamed(waits->tasks->state, thread->host, &wait->blocking, &space)->name;
	struct drafted_wait *drafted;
	int error = 0;

	if (!written->has_track)
		error = task_packets__thread_track(waits->tasks, thread->tid, begin_ns, &track,
						   &draft->packets);
	if (!error && begin_ns < end_ns && !*last_end_ns)
		error = describe_track(track, begin_ns, &draft->packets);
	if (error || begin_ns >= end_ns)
		return error;
	*last_end_ns = end_ns;
	drafted = vector__add(&draft->waits);
	if (!drafted)
		return log__out_of_memory();
	prefetch_for_append(drafted);
	*drafted = (struct drafted_wait){
		.begin_ns = begin_ns,
		.end_ns = end_ns,
		.track = TRACK_WAITS(track),
		.facts = wait_facts__of(waits->tasks->state, thread, wait),
		.holder_name = NO_DRAFTED_NAME,
		.waker_name = NO_DRAFTED_NAME,
		.name_size = (uint32_t)strlen(name),
	};
	draft->promised += wait_encoder__size(&drafted->facts) + drafted->name_size;
	if (buffer__append(&draft->wait_names, name, drafted->name_size + 1) ||
	    keep_name(waits->tasks, drafted->facts.holder_tid, &drafted->holder_name, draft) ||
	    keep_name(waits->tasks, drafted->facts.waker.tid, &drafted->waker_name, draft))
		return log__out_of_memory();
	prefetch_for_append(draft->wait_names.data + draft->wait_names.size);
	return 0;
}
