#include "formats/perfetto/write/wait_encoder.h"

#include "base/log.h"
#include "formats/perfetto/slice_tags.h"
#include "formats/perfetto/write/fields.h"

#define TAG_EVENT_CATEGORY_TEXT BYTES_TAG(22)
#define TAG_EVENT_NAME_TEXT BYTES_TAG(23)
#define TAG_ANNOTATION_NAME_TEXT BYTES_TAG(10)

/* Both packets, with the notes of the kind and the end; a holder's note; and those that are rare.
 */
#define WAIT_BYTES 136
#define HOLDER_BYTES 36
#define RARE_NOTES_BYTES 64

size_t wait_encoder__size(const struct wait_facts *facts)
{
	return WAIT_BYTES + (facts->holder_tid ? HOLDER_BYTES : 0) +
	       (facts->began_unseen || facts->is_in_doubt ? RARE_NOTES_BYTES : 0);
}

static const char *text_of(const struct draft *draft, uint32_t name)
{
	return name == NO_DRAFTED_NAME ? NULL : draft__name(draft, name)->text;
}

static uint8_t *put_notes(uint8_t *out, const struct draft *draft, const struct drafted_wait *wait)
{
	struct wait_slice slice;

	wait_slice__describe(&slice, &wait->facts, text_of(draft, wait->holder_name),
			     text_of(draft, wait->waker_name));
	for (const struct wait_note *note = slice.notes; note < slice.notes + slice.note_count;
	     note++) {
		uint8_t *body = begin_message(out, TAG_EVENT_ANNOTATION);

		out = put_bytes(body, TAG_ANNOTATION_TEXT, note->text, note->text_size);
		out = put_bytes(out, TAG_ANNOTATION_NAME_TEXT, note->key, note->key_size);
		out = end_message(body, out);
	}
	return out;
}

/* Without a name it is an end. */
static ALWAYS_INLINE uint8_t *put_edge(uint8_t *out, const struct draft *draft,
				       const struct drafted_wait *wait, const uint8_t *name)
{
	uint8_t *packet = begin_message(out, PACKET_TAG), *event;

	out = put_field(packet, TAG_PACKET_TIMESTAMP, name ? wait->begin_ns : wait->end_ns);
	out = put_field(out, TAG_PACKET_SEQUENCE, SEQUENCE_PLAIN);
	out = event = begin_message(out, TAG_PACKET_TRACK_EVENT);
	if (name)
		out = put_notes(out, draft, wait);
	out = put_field(out, TAG_EVENT_TYPE, name ? TRACK_SLICE_BEGIN : TRACK_SLICE_END);
	out = put_field(out, TAG_EVENT_TRACK, wait->track);
	if (name) {
		out = put_bytes(out, TAG_EVENT_CATEGORY_TEXT, WAIT_CATEGORY, strlen(WAIT_CATEGORY));
		out = put_bytes(out, TAG_EVENT_NAME_TEXT, name, wait->name_size);
	}
	return end_message(packet, end_message(event, out));
}

int wait_encoder__encode(struct draft *draft)
{
	uint8_t *out = buffer__reserve(&draft->packets, draft->promised);
	const uint8_t *name = draft->wait_names.data;

	if (!out)
		return log__out_of_memory();
	vector__for_each (&draft->waits, wait) {
		out = put_edge(put_edge(out, draft, wait, name), draft, wait, NULL);
		name += wait->name_size + 1;
	}
	draft->packets.size = (size_t)(out - draft->packets.data);
	return 0;
}
