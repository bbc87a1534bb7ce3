#include "formats/perfetto/write/bundle_encoder.h"

#include "base/log.h"
#include "formats/perfetto/kernel_events.h"
#include "formats/perfetto/slice_tags.h"
#include "formats/perfetto/write/compact_sched.h"
#include "formats/perfetto/write/fields.h"

#define TAG_PACKET_BUNDLE BYTES_TAG(1)
#define TAG_BUNDLE_CPU VARINT_TAG(1)
#define TAG_BUNDLE_EVENT BYTES_TAG(2)
#define TAG_BUNDLE_LOST_EVENTS VARINT_TAG(3)
#define TAG_BUNDLE_COMPACT_SCHED BYTES_TAG(4)
#define TAG_BUNDLE_RUNNING_TID VARINT_TAG(2001)

static int sort_into_lists(struct bundle_encoder *encoder, const struct draft *draft)
{
	const struct compact_row *rows = draft->rows.items;
	uint32_t *starts, *order, total = 0, row_count = (uint32_t)draft->rows.count;

	if (vector__reserve(&encoder->starts, draft->bundles.count * BUNDLE_LISTS) ||
	    vector__reserve(&encoder->order, row_count + draft->full_events.count + 1))
		return -ENOMEM;
	starts = encoder->starts.items;
	order = encoder->order.items;
	for (size_t list = 0; list < draft->bundles.count * BUNDLE_LISTS; list++) {
		starts[list] = total;
		total += draft->bundles.items[list / BUNDLE_LISTS].counts[list % BUNDLE_LISTS];
	}
	for (uint32_t i = 0; i < row_count; i++)
		order[starts[rows[i].bundle * BUNDLE_LISTS + rows[i].kind] + rows[i].index] = i;
	for (uint32_t i = 0; i < draft->full_events.count; i++) {
		const struct full_event *event = &draft->full_events.items[i];

		order[starts[event->bundle * BUNDLE_LISTS + FULL_LIST] + event->index] = i;
	}
	return 0;
}

static struct row_list list_of(const struct bundle_encoder *encoder, const struct draft *draft,
			       size_t bundle, size_t list)
{
	return (struct row_list){
		encoder->order.items + encoder->starts.items[bundle * BUNDLE_LISTS + list],
		draft->bundles.items[bundle].counts[list],
	};
}

static uint8_t *put_full_events(uint8_t *out, const struct draft *draft, struct row_list list)
{
	for (size_t i = 0; i < list.count; i++) {
		uint8_t *body = begin_message(out, TAG_BUNDLE_EVENT);

		out = body + pf__kernel_event__pack(
				     draft->full_events.items[list.places[i]].message, body);
		out = end_message(body, out);
	}
	return out;
}

static uint8_t *put_bundle(uint8_t *out, struct bundle_encoder *encoder, struct draft *draft,
			   size_t index)
{
	const struct drafted_bundle *bundle = &draft->bundles.items[index];
	const struct row_list rows[] = { list_of(encoder, draft, index, COMPACT_SWITCH),
					 list_of(encoder, draft, index, COMPACT_WAKING) };
	uint8_t *packet = begin_message(out, PACKET_TAG);
	uint8_t *body = begin_message(packet, TAG_PACKET_BUNDLE);

	out = put_field(body, TAG_BUNDLE_CPU, bundle->cpu);
	out = put_full_events(out, draft, list_of(encoder, draft, index, FULL_LIST));
	if (bundle->has_lost_events)
		out = put_field(out, TAG_BUNDLE_LOST_EVENTS, true);
	if (rows[COMPACT_SWITCH].count || rows[COMPACT_WAKING].count) {
		uint8_t *sched = begin_message(out, TAG_BUNDLE_COMPACT_SCHED);

		out = end_message(sched,
				  compact_sched__put(sched, draft, rows, encoder->columns.data));
	}
	out = end_message(body, put_field(out, TAG_BUNDLE_RUNNING_TID, bundle->running_tid));
	return end_message(packet, put_field(out, TAG_PACKET_SEQUENCE, SEQUENCE_BUNDLES));
}

int bundle_encoder__encode(struct bundle_encoder *encoder, struct draft *draft)
{
	struct buffer *packets = &draft->packets;
	uint8_t *out;
	int error;

	if (!draft->bundles.count)
		return 0;
	error = kernel_events__append_reasons(packets);
	if (error)
		return error;
	out = buffer__reserve(packets, draft->promised + SHORT_COLUMN);
	if (!out || sort_into_lists(encoder, draft) ||
	    !buffer__reserve(&encoder->columns, compact_sched__space(draft->rows.count)))
		return log__out_of_memory();
	for (size_t i = 0; i < draft->bundles.count; i++)
		out = put_bundle(out, encoder, draft, i);
	packets->size = (size_t)(out - packets->data);
	return 0;
}

void bundle_encoder__free(struct bundle_encoder *encoder)
{
	vector__free(&encoder->starts);
	vector__free(&encoder->order);
	buffer__free(&encoder->columns);
}
