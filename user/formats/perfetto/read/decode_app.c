#include "formats/perfetto/read/decode_app.h"

#include <errno.h>

#include "formats/perfetto/unpack.h"

static const char *keep_short_text(struct decoder *decoder, const char *text)
{
	return text && strlen(text) >= MAX_APP_TEXT ? NULL
						    : decoder__keep_text(decoder, text ? text : "");
}

int decode_app_track(struct decoder *decoder, const Pf__Packet *packet)
{
	const Pf__TrackDescriptor *descriptor = packet->track_descriptor;
	struct app_track track = { .id = (uint32_t)descriptor->uuid,
				   .parent = packet->app_track->parent,
				   .pid = packet->app_track->pid,
				   .tid = packet->app_track->tid,
				   .name = keep_short_text(decoder, descriptor->name) };
	struct event *event;

	if (descriptor->counter)
		track.unit = keep_short_text(decoder, descriptor->counter->unit);
	if (!track.name || (descriptor->counter && !track.unit))
		return -EBADMSG;
	event = decoder__add(decoder, EVENT_APP_TRACK, packet->timestamp);
	if (event)
		event->track = arena__copy(&decoder->out->storage, &track, sizeof(track));
	return event && event->track ? 0 : -ENOMEM;
}

static struct bytes keep_bytes(struct decoder *decoder, const void *data, size_t size)
{
	return (struct bytes){ arena__copy(&decoder->out->storage, data, size), size };
}

static struct app_arg arg_of(const Pf__Annotation *annotation)
{
	struct app_arg arg = { .key = annotation->name ? annotation->name : "",
			       .type = annotation->has_truth ? APP_ARG_BOOL : APP_ARG_INT,
			       .number = annotation->has_truth ? annotation->truth
							       : annotation->number };

	if (annotation->text) {
		arg.type = APP_ARG_TEXT;
		arg.text = annotation->text;
	} else if (annotation->has_real) {
		arg.type = APP_ARG_REAL;
		arg.real = annotation->real;
	}
	return arg;
}

static int decode_track_event(struct decoder *decoder, struct bytes fields, struct app_event *app)
{
	const Pf__TrackEvent *message = unpack__message(
		&decoder->packet_arena, &pf__track_event__descriptor, fields.data, fields.size);
	CLEANUP(buffer__free) struct buffer args = { 0 }, flows = { 0 };

	if (!message || message->type > APP_COUNTER ||
	    message->n_flows + message->n_ending_flows > MAX_APP_FLOWS)
		return -EBADMSG;
	if (buffer__append(&flows, message->flows, message->n_flows * sizeof(uint64_t)) ||
	    buffer__append(&flows, message->ending_flows,
			   message->n_ending_flows * sizeof(uint64_t)))
		return -ENOMEM;
	app->ending_flows = (uint16_t)message->n_ending_flows;
	for (size_t i = 0; i < message->n_annotations; i++)
		app_args__add(&args, arg_of(message->annotations[i]));
	app->type = (uint8_t)message->type;
	app->track = (uint32_t)message->track;
	app->value = message->counter_value;
	app->name = keep_short_text(decoder, message->name);
	app->category =
		keep_short_text(decoder, message->n_categories ? message->categories[0] : NULL);
	app->args = keep_bytes(decoder, args.data, args.size);
	app->flows = keep_bytes(decoder, flows.data, flows.size);
	if (!app->name || !app->category)
		return -EBADMSG;
	return app->args.data && app->flows.data ? 0 : -ENOMEM;
}

int decode_app_packet(struct decoder *decoder, struct bytes body)
{
	const Pf__AppPacket *packet = unpack__message(
		&decoder->packet_arena, &pf__app_packet__descriptor, body.data, body.size);
	struct app_event app = { .type = APP_PACKET, .name = "", .category = "" };
	struct event *event;
	int error = 0;

	if (packet && packet->has_track_event)
		body = (struct bytes){ packet->track_event.data, packet->track_event.len };
	if (!packet || packet->native_size > MIN(body.size, MAX_APP_NATIVE_BYTES))
		return -EBADMSG;
	app.at_ns = packet->timestamp;
	app.sequence = packet->sequence_id - SEQUENCE_FIRST_APP;
	app.native = keep_bytes(decoder, body.data, packet->native_size);
	if (packet->has_track_event)
		error = decode_track_event(decoder,
					   (struct bytes){ body.data + packet->native_size,
							   body.size - packet->native_size },
					   &app);
	if (error)
		return error;
	event = decoder__add(decoder, EVENT_APP,
			     packet->has_noticed_ns ? packet->noticed_ns : packet->timestamp);
	if (event)
		event->app = arena__copy(&decoder->out->storage, &app, sizeof(app));
	return event && event->app && app.native.data ? 0 : -ENOMEM;
}
