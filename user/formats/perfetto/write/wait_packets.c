#include "formats/perfetto/write/wait_packets.h"

#include "formats/perfetto/schema.h"
#include "model/wait_slice.h"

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

/* Without a slice it is an end. */
static int append_edge(const struct wait_slice *slice, uint64_t track, uint64_t ts,
		       struct buffer *out)
{
	Pf__Annotation annotations[MAX_WAIT_NOTES], *list[MAX_WAIT_NOTES];
	Pf__TrackEvent message = PF__TRACK_EVENT__INIT;
	Pf__Packet packet = schema__plain_packet(ts);
	char *category = WAIT_CATEGORY;

	for (uint8_t i = 0; slice && i < slice->note_count; i++) {
		pf__annotation__init(&annotations[i]);
		annotations[i].name = (char *)slice->notes[i].key;
		annotations[i].text = (char *)slice->notes[i].text;
		list[message.n_annotations++] = &annotations[i];
	}
	message.annotations = list;
	message.categories = &category;
	message.n_categories = slice != NULL;
	message.name = slice ? (char *)slice->name : NULL;
	PB_SET(message, type, slice ? TRACK_SLICE_BEGIN : TRACK_SLICE_END);
	PB_SET(message, track, track);
	packet.track_event = &message;
	return schema__append_packet(out, &packet);
}

int wait_packets__add(struct wait_packets *waits, const struct live_thread *thread,
		      const struct wait *wait, uint64_t end_ns, struct buffer *out)
{
	uint64_t *last_end_ns = slot_of(thread, waits->slot.thread), track;
	uint64_t described_ns = task_packets__of(waits->tasks, thread)->first_ts;
	/* Perfetto orders by time alone, and must know of the thread first. */
	uint64_t begin_ns = MAX(wait->begin_ns, MAX(*last_end_ns, described_ns) + 1);
	int error = task_packets__thread_track(waits->tasks, thread->tid, begin_ns, &track, out);
	struct wait_slice slice;

	if (error || begin_ns >= end_ns)
		return error;
	if (!*last_end_ns)
		error = describe_track(track, begin_ns, out);
	*last_end_ns = end_ns;
	wait_slice__describe(&slice, waits->tasks->state, thread->host, wait,
			     wait != &thread->waits.current);
	if (!error)
		error = append_edge(&slice, TRACK_WAITS(track), begin_ns, out);
	return error ? error : append_edge(NULL, TRACK_WAITS(track), end_ns, out);
}
