#include "formats/perfetto/import/passthrough.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "formats/perfetto/import/fields.h"
#include "formats/perfetto/varint.h"

static void add_packet(struct foreign *foreign, const struct foreign_sequence *sequence,
		       struct bytes native, struct app_item item)
{
	item.event = (struct app_event){ .type = APP_PACKET,
					 .sequence = sequence->generation,
					 .native = native };
	app_trace__add(foreign->trace, item);
}

void passthrough__add(struct foreign *foreign, struct foreign_sequence *sequence,
		      struct bytes native, int64_t stamp)
{
	static const uint8_t cleared[] = { VARINT_TAG(FIELD_FLAGS), SEQUENCE_STATE_CLEARED };
	bool has_time = sequence->last_ts != INT64_MIN;

	if (native.size > MAX_APP_NATIVE_BYTES) {
		app_trace__skip(foreign->trace, "packets over 64 KiB");
		return;
	}
	/* With no serial number, it sorts before all other packets. */
	if (!sequence->is_started)
		add_packet(foreign, sequence, (struct bytes){ cleared, sizeof(cleared) },
			   (struct app_item){ .kind = ITEM_SETUP });
	sequence->is_started = true;
	add_packet(foreign, sequence, native,
		   (struct app_item){ .kind = has_time ? ITEM_POINT : ITEM_SETUP,
				      .ts = has_time ? sequence->last_ts : 0,
				      .end = has_time ? stamp : 0,
				      .serial = foreign->serial });
}

void passthrough__add_interned(struct foreign *foreign, struct foreign_sequence *sequence,
			       struct bytes entries)
{
	while (entries.size) {
		struct bytes batch = { entries.data, 0 }, rest = entries;
		CLEANUP(buffer__free) struct buffer native = { 0 };
		struct wire_field entry;
		uint8_t *room;

		while (unpack__field(&rest, &entry) &&
		       (!batch.size || batch.size + entry.whole.size < MAX_APP_NATIVE_BYTES / 2)) {
			batch.size += entry.whole.size;
			entries = rest;
		}
		if (!batch.size)
			return;
		room = schema__start_packet(&native, batch.size);
		if (!room) {
			foreign->trace->error = log__out_of_memory();
			return;
		}
		memcpy(room, batch.data, batch.size);
		native.data[0] = BYTES_TAG(FIELD_INTERNED);
		passthrough__add(foreign, sequence, bytes__of(&native), 0);
	}
}

/* Left out are the fields about the input or its recorder, and those that weft writes itself. */
static bool passes_through(uint32_t id)
{
	static const uint32_t dropped[] = { FIELD_TRUSTED_UID,	     FIELD_CHROME_EVENTS,
					    FIELD_CHROME_METADATA,   FIELD_CONFIG,
					    FIELD_FTRACE_STATS,	     FIELD_SERVICE,
					    FIELD_TRUSTED_PID,	     FIELD_FIRST_ON_SEQUENCE,
					    FIELD_RANGE_OF_INTEREST, FIELD_REMOTE_CLOCK_SYNC,
					    FIELD_PROVENANCE,	     FIELD_NATIVE_SIZE };

	for (size_t i = 0; i < ARRAY_SIZE(dropped); i++)
		if (id == dropped[i])
			return false;
	return id == FIELD_PERF_SAMPLE ||
	       !protobuf_c_message_descriptor_get_field(&pf__packet__descriptor, id);
}

void passthrough__split(struct foreign *foreign, struct bytes body, struct bytes *event,
			struct buffer *native)
{
	struct wire_field field;

	while (!foreign->trace->error && unpack__field(&body, &field)) {
		if (field.id == FIELD_TRACK_EVENT)
			*event = field.content;
		/* Its thread and times come from state that does not pass through. */
		else if (field.id == FIELD_STREAMING_PROFILE)
			app_trace__skip(foreign->trace, "packets of Chrome's stack samples");
		else if (passes_through(field.id) &&
			 buffer__append(native, field.whole.data, field.whole.size))
			foreign->trace->error = log__out_of_memory();
	}
}
