#include "formats/perfetto/import/events.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "formats/perfetto/import/phases.h"
#include "formats/perfetto/import/tracks.h"

#define MAX_CATEGORIES_SIZE 256
/* Keeps a file's own flow ids clear of those that weft counts out for it. */
#define FLOW_ID_MASK (0x5bd1ULL << 48)
#define ANNOTATION_FIELD 4

enum table {
	CATEGORIES,
	EVENT_NAMES,
	ANNOTATION_NAMES,
	ANNOTATION_TEXTS,
	TABLES,
};

static void learn(struct foreign *foreign, struct foreign_sequence *sequence, enum table table,
		  Pf__InternedString **entries, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const char *text = entries[i]->text ? entries[i]->text : "";
		uint64_t key = entries[i]->iid * TABLES + table;
		size_t length = strnlen(text, MAX_APP_TEXT);
		char *copy;

		if (idmap__get(&sequence->interned, key))
			continue;
		copy = foreign_tables__add(foreign, &sequence->interned, key, length + 1);
		if (copy)
			memcpy(copy, text, length);
	}
}

void foreign_events__intern(struct foreign *foreign, struct foreign_sequence *sequence,
			    const Pf__InternedData *data)
{
	learn(foreign, sequence, CATEGORIES, data->categories, data->n_categories);
	learn(foreign, sequence, EVENT_NAMES, data->event_names, data->n_event_names);
	learn(foreign, sequence, ANNOTATION_NAMES, data->annotation_names,
	      data->n_annotation_names);
	learn(foreign, sequence, ANNOTATION_TEXTS, data->annotation_texts,
	      data->n_annotation_texts);
}

static const char *look_up(const struct foreign_sequence *sequence, enum table table, uint64_t iid)
{
	return idmap__get(&sequence->interned, iid * TABLES + table);
}

static void add_value(struct foreign *foreign, struct foreign_sequence *sequence, uint64_t uuid,
		      double value, struct app_item item)
{
	const struct foreign_track *track = foreign_tracks__find(foreign, uuid);
	double *sum;

	if (!track || app_trace__at(foreign->trace, track->node)->kind != NODE_COUNTER) {
		app_trace__skip(foreign->trace, "values of counters that are not described");
		return;
	}
	item.node = track->node;
	item.event = (struct app_event){ .type = APP_COUNTER, .value = value * track->multiplier };
	if (track->is_incremental) {
		sum = idmap__get(&sequence->sums, track->node);
		if (!sum)
			sum = foreign_tables__add(foreign, &sequence->sums, track->node,
						  sizeof(*sum));
		if (sum) {
			*sum += item.event.value;
			item.event.value = *sum;
		}
	}
	app_trace__add(foreign->trace, item);
}

/* An event that names no tracks for its values uses the defaults of its sequence. */
static void add_extra_values(struct foreign *foreign, struct foreign_sequence *sequence,
			     const Pf__TrackEvent *event, struct app_item item)
{
	const uint64_t *tracks = event->extra_tracks, *real_tracks = event->extra_real_tracks;
	size_t count = event->n_extra_tracks, real_count = event->n_extra_real_tracks;

	if (!count) {
		tracks = sequence->default_extra_tracks.items;
		count = sequence->default_extra_tracks.count;
	}
	if (!real_count) {
		real_tracks = sequence->default_extra_real_tracks.items;
		real_count = sequence->default_extra_real_tracks.count;
	}
	for (size_t i = 0; i < MIN(count, event->n_extra_values); i++)
		add_value(foreign, sequence, tracks[i], (double)event->extra_values[i], item);
	for (size_t i = 0; i < MIN(real_count, event->n_extra_real_values); i++)
		add_value(foreign, sequence, real_tracks[i], event->extra_real_values[i], item);
}

/* Returns false for one that has to stay native, such as a dictionary. */
static bool add_annotation(const struct foreign_sequence *sequence, const Pf__Annotation *given,
			   struct buffer *args)
{
	const char *text = given->has_text_iid
				   ? look_up(sequence, ANNOTATION_TEXTS, given->text_iid)
				   : given->text;
	struct app_arg arg = { .key = given->name ? given->name
						  : look_up(sequence, ANNOTATION_NAMES,
							    given->name_iid) };

	if (!arg.key || given->base.n_unknown_fields || given->unsigned_number > INT64_MAX)
		return false;
	if (text) {
		arg.type = APP_ARG_TEXT;
		arg.text = text;
	} else if (given->has_real) {
		arg.type = APP_ARG_REAL;
		arg.real = given->real;
	} else if (given->has_truth) {
		arg.type = APP_ARG_BOOL;
		arg.number = given->truth;
	} else {
		arg.type = APP_ARG_INT;
		arg.number = given->has_number ? given->number : (int64_t)given->unsigned_number;
	}
	return (!text || strlen(text) < MAX_APP_TEXT) && app_args__add(args, arg);
}

/* The flows that end come last. */
static int gather_flows(const Pf__TrackEvent *event, struct u64_vector *flows)
{
	const struct {
		const uint64_t *ids;
		size_t count;
	} lists[] = {
		{ event->flows, event->n_flows },
		{ event->old_flows, event->n_old_flows },
		{ event->ending_flows, event->n_ending_flows },
		{ event->old_ending_flows, event->n_old_ending_flows },
	};

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		for (size_t j = 0; j < lists[i].count; j++)
			if (vector__append(flows, lists[i].ids[j] ^ FLOW_ID_MASK))
				return -ENOMEM;
	return 0;
}

static int split_fields(const struct foreign_sequence *sequence, const Pf__TrackEvent *event,
			struct bytes fields, struct buffer *args, struct buffer *native)
{
	struct wire_field field;
	size_t annotation = 0;
	int error = 0;

	while (!error && unpack__field(&fields, &field)) {
		bool is_taken = false;

		if (field.id != ANNOTATION_FIELD)
			is_taken = protobuf_c_message_descriptor_get_field(
					   &pf__track_event__descriptor, field.id) != NULL;
		else if (annotation < event->n_annotations)
			is_taken = add_annotation(sequence, event->annotations[annotation++], args);
		if (!is_taken)
			error = buffer__append(native, field.whole.data, field.whole.size);
	}
	return error;
}

static const char *name_of(const struct foreign_sequence *sequence, const Pf__TrackEvent *message)
{
	uint64_t iid = message->name_iid;
	const char *name;

	if (!iid && message->legacy)
		iid = message->legacy->name_iid;
	name = iid ? look_up(sequence, EVENT_NAMES, iid) : message->name;
	return name ? name : "";
}

static void join_categories(const struct foreign_sequence *sequence, const Pf__TrackEvent *message,
			    char joined[MAX_CATEGORIES_SIZE])
{
	size_t interned = message->n_category_iids;

	*joined = '\0';
	for (size_t i = 0; i < interned + message->n_categories; i++) {
		const char *category =
			i < interned ? look_up(sequence, CATEGORIES, message->category_iids[i])
				     : message->categories[i - interned];
		size_t length = strlen(joined);

		if (category)
			snprintf(joined + length, MAX_CATEGORIES_SIZE - length, "%s%s",
				 length ? "," : "", category);
	}
}

void foreign_events__add(struct foreign *foreign, struct foreign_sequence *sequence,
			 const Pf__TrackEvent *message, struct bytes fields, int64_t ts)
{
	CLEANUP(buffer__free) struct buffer args = { 0 };
	AUTO_VECTOR struct u64_vector flows = { 0 };
	struct app_item item = {
		.kind = ITEM_POINT, .ts = ts, .end = ts, .serial = foreign->serial
	};
	struct foreign_event event = { foreign, sequence, message, .item = item };
	size_t ending_flows = message->n_ending_flows + message->n_old_ending_flows;
	char categories[MAX_CATEGORIES_SIZE];

	add_extra_values(foreign, sequence, message, item);
	if (message->type == APP_COUNTER) {
		add_value(foreign, sequence,
			  message->has_track ? message->track : sequence->default_track,
			  message->has_counter_value ? message->counter_value
						     : (double)message->whole_counter_value,
			  item);
		return;
	}
	if (split_fields(sequence, message, fields, &args, &event.native) ||
	    gather_flows(message, &flows))
		foreign->trace->error = log__out_of_memory();
	if (flows.count > MAX_APP_FLOWS) {
		app_trace__skip(foreign->trace, "the details of events that are too big");
		flows.count = 0;
		ending_flows = 0;
	}
	join_categories(sequence, message, categories);
	event.item.event = (struct app_event){ .sequence = sequence->generation,
					       .name = name_of(sequence, message),
					       .category = categories,
					       .args = bytes__of(&args),
					       .flows = { (const uint8_t *)flows.items,
							  flows.count * sizeof(*flows.items) },
					       .ending_flows = (uint16_t)ending_flows };
	foreign_phases__add(&event);
	buffer__free(&event.native);
}
