#include "formats/perfetto/write/drawn_packets.h"

#include "formats/perfetto/schema.h"
#include "formats/perfetto/write/app_packets.h"

int drawn_packets__track(uint64_t uuid, uint64_t parent, const char *name, uint64_t ts,
			 struct buffer *out)
{
	Pf__TrackDescriptor descriptor = PF__TRACK_DESCRIPTOR__INIT;
	Pf__Packet packet = schema__plain_packet(ts);

	PB_SET(descriptor, uuid, uuid);
	descriptor.has_parent = parent != 0;
	descriptor.parent = parent;
	descriptor.name = (char *)name;
	packet.track_descriptor = &descriptor;
	return schema__append_packet(out, &packet);
}

static int append_edge(Pf__TrackEvent edge, enum track_event_type type, uint64_t track, uint64_t ts,
		       struct buffer *out)
{
	Pf__Packet packet = schema__plain_packet(ts);

	PB_SET(edge, type, type);
	PB_SET(edge, track, track);
	packet.track_event = &edge;
	return schema__append_packet(out, &packet);
}

int drawn_packets__slice(const struct drawn_slice *slice, uint64_t track, struct buffer *out)
{
	Pf__Annotation notes[MAX_DRAWN_NOTES], *list[MAX_DRAWN_NOTES];
	Pf__TrackEvent begin = PF__TRACK_EVENT__INIT, end = PF__TRACK_EVENT__INIT;
	int error;

	for (uint8_t i = 0; i < slice->note_count; i++) {
		app_packets__annotate(&notes[i], &slice->notes[i]);
		list[i] = &notes[i];
	}
	begin.n_annotations = slice->note_count;
	begin.annotations = list;
	begin.n_categories = 1;
	begin.categories = (char **)&slice->category;
	begin.name = (char *)slice->name;
	error = append_edge(begin, TRACK_SLICE_BEGIN, track, slice->begin_ns, out);
	if (error || slice->end_ns == STILL_OPEN)
		return error;
	return append_edge(end, TRACK_SLICE_END, track, slice->end_ns, out);
}
