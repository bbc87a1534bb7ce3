#include "formats/perfetto/write/lane_tracks.h"

#include <errno.h>

#include "base/log.h"
#include "formats/perfetto/schema.h"

/* A track may be described twice, so the list of them can simply start again. */
#define MAX_DESCRIBED 65536

static int describe(const struct event *event, const char *suffix, uint64_t track, uint64_t parent,
		    struct buffer *out)
{
	const char *kind = event->kind == EVENT_COUNTER
				   ? event->counter.name->text
				   : lane_names[slice_kind__lanes(event->slice.kind)];
	char name[MAX_NAME_LENGTH + TRACK_SUFFIX_SIZE];
	Pf__CounterDescriptor counter = PF__COUNTER_DESCRIPTOR__INIT;
	Pf__TrackDescriptor descriptor = PF__TRACK_DESCRIPTOR__INIT;
	Pf__Packet packet = schema__plain_packet(event->ts);

	PB_SET(descriptor, uuid, track);
	if (parent)
		PB_SET(descriptor, parent, parent);
	snprintf(name, sizeof(name), "%s%s", kind ? kind : "", parent ? "" : suffix);
	descriptor.name = name;
	descriptor.counter = event->kind == EVENT_COUNTER ? &counter : NULL;
	packet.track_descriptor = &descriptor;
	return schema__append_packet(out, &packet);
}

int lane_tracks__track(struct idmap *described, struct task_packets *tasks,
		       const struct event *event, const char *suffix, uint64_t *track,
		       struct buffer *out)
{
	uint64_t parent = 0;
	int error = 0;

	if (event->kind == EVENT_COUNTER) {
		*track = TRACK_COUNTER(event->counter.name->id);
	} else {
		const struct live_thread *thread =
			state__thread(tasks->state, event->host, event->tid);

		if (event->slice.kind == SLICE_FUNCTION && thread)
			error = task_packets__process_track(tasks, thread->info.pid, &parent, out);
		*track = TRACK_LANE(slice_kind__lanes(event->slice.kind), (uint32_t)parent,
				    event->slice.lane);
	}
	if (error || idmap__get(described, *track))
		return error;
	if (described->count == MAX_DESCRIBED)
		idmap__clear(described, NULL);
	return idmap__put(described, *track, described)
		       ? log__out_of_memory()
		       : describe(event, suffix, *track, parent, out);
}

int lane_tracks__counter(const struct event *event, uint64_t track, struct buffer *out)
{
	Pf__TrackEvent value = PF__TRACK_EVENT__INIT;
	Pf__Packet packet = schema__plain_packet(event->ts);

	PB_SET(value, type, TRACK_COUNTER_VALUE);
	PB_SET(value, track, track);
	PB_SET(value, counter_value, event->counter.value);
	PB_SET(packet, marked_by, event->tid);
	packet.counter_name = (char *)event->counter.name->text;
	packet.track_event = &value;
	return schema__append_packet(out, &packet);
}
