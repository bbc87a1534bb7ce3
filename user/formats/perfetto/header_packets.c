#include "formats/perfetto/header_packets.h"

#include <stddef.h>
#include <string.h>
#include <sys/random.h>

#include "base/text.h"
#include "formats/perfetto/chunk.h"
#include "formats/perfetto/header_seal.h"
#include "formats/perfetto/write/status_packets.h"

/* Perfetto guesses a file's type from its first 262 bytes, so no user's text may be in them. */
static const char about[] =
	"This is a Perfetto trace, recorded by weft. Open it at https://ui.perfetto.dev or query "
	"it with Perfetto's trace processor. After a short header it holds chunks of packets, "
	"each behind a small packet that gives its size and checksum. Any prefix of the file is "
	"a valid trace.";

/* More than the first packet holds before that text. */
#define ABOUT_REACH 48

static const char old_viewer_hint[] =
	"This trace needs Perfetto v58 or later. For this viewer, record with --compress deflate";

#define NUMBER(key, member)                                   \
	{                                                     \
		key, offsetof(struct trace_header, member), 0 \
	}
#define TEXT(key, member)                                          \
	{                                                          \
		key, offsetof(struct trace_header, member),        \
			sizeof(((struct trace_header *)0)->member) \
	}

static const struct field {
	const char *key;
	size_t offset;
	size_t text_size; /* 0 for a number */
} fields[] = {
	NUMBER("weft.format", format_version),
	TEXT("weft.version", weft_version),
	TEXT("weft.host", host),
	TEXT("weft.boot_id", boot_id),
	NUMBER("weft.pid_namespace", pid_namespace),
	TEXT("weft.kernel", kernel),
	TEXT("weft.machine", machine),
	NUMBER("weft.cpus", cpu_count),
	NUMBER("weft.start_ns", start_ns),
	TEXT("weft.options", options),
	NUMBER("weft.hosts", host_count),
	NUMBER("weft.recording", recording_id),
	NUMBER("weft.resumes_ns", resumes_ns),
	NUMBER("weft.mistakes_wakers", mistakes_wakers),
};

static char *text_of(const struct trace_header *header, const struct field *field)
{
	return field->text_size ? (char *)header + field->offset : NULL;
}

static uint64_t *number_of(const struct trace_header *header, const struct field *field)
{
	return (uint64_t *)((char *)header + field->offset);
}

static int append_identity(const struct trace_header *header, struct buffer *out)
{
	Pf__TraceUuid uuid = PF__TRACE_UUID__INIT;
	Pf__Packet packet = PF__PACKET__INIT;
	int64_t random[2] = { 0, (int64_t)header->start_ns };

	if (getrandom(random, sizeof(random), GRND_NONBLOCK) < 0)
		random[0] = getpid();
	PB_SET(uuid, high, random[0]);
	PB_SET(uuid, low, random[1]);
	packet.trace_uuid = &uuid;
	packet.about = (char *)about;
	return schema__append_packet(out, &packet);
}

/*
 * Perfetto ties a later host to the trace's clock at that host's first packet, so this goes before.
 */
static int append_clocks(const struct trace_header *headers, struct buffer *out)
{
	uint64_t ts = trace_header__start(headers);
	struct event clocks = { .ts = ts, .clocks = { ts, 0, ts + headers->boot_realtime_ns } };

	return headers->host_count > 1 ? status_packets__clocks(&clocks, out) : 0;
}

static int append_system(const struct trace_header *header, uint32_t host, struct buffer *out)
{
	Pf__Utsname names = PF__UTSNAME__INIT;
	Pf__SystemInfo system = PF__SYSTEM_INFO__INIT;
	Pf__Packet packet = schema__plain_packet(header->start_ns);
	char version[64];

	snprintf(version, sizeof(version), "weft %s", header->weft_version);
	names.sysname = "Linux";
	names.release = (char *)header->kernel;
	names.machine = (char *)header->machine;
	system.utsname = &names;
	system.recorder_version = version;
	system.machine_name = (char *)header->host;
	PB_SET(system, cpu_count, (uint32_t)header->cpu_count);
	packet.system_info = &system;
	packet.has_machine_id = host != 0;
	packet.machine_id = host;
	return schema__append_packet(out, &packet);
}

static int append_attributes(const struct trace_header *header, uint32_t host, struct buffer *out)
{
	Pf__Attribute items[ARRAY_SIZE(fields)], *list[ARRAY_SIZE(fields)];
	Pf__Attributes attributes = PF__ATTRIBUTES__INIT;
	Pf__Packet packet = schema__plain_packet(header->start_ns);

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		pf__attribute__init(&items[i]);
		items[i].key = (char *)fields[i].key;
		items[i].text = text_of(header, &fields[i]);
		if (!items[i].text)
			PB_SET(items[i], number, (int64_t)*number_of(header, &fields[i]));
		list[i] = &items[i];
	}
	attributes.n_items = ARRAY_SIZE(fields);
	attributes.items = list;
	if (host)
		packet.host = &attributes;
	else
		packet.attributes = &attributes;
	return schema__append_packet(out, &packet);
}

/* Decides the track and the name of the banner, the slice that spans the recording. */
static int append_banner_style(uint64_t ts, uint64_t track, const char *track_name,
			       const char *slice_name, struct buffer *out)
{
	Pf__TrackDescriptor descriptor = PF__TRACK_DESCRIPTOR__INIT;
	Pf__TrackEventDefaults event_defaults = PF__TRACK_EVENT_DEFAULTS__INIT;
	Pf__PacketDefaults defaults = PF__PACKET_DEFAULTS__INIT;
	Pf__InternedString name = PF__INTERNED_STRING__INIT, *names = &name;
	Pf__InternedData interned = PF__INTERNED_DATA__INIT;
	Pf__Packet packet = schema__plain_packet(ts);

	PB_SET(descriptor, uuid, track);
	descriptor.name = (char *)track_name;
	PB_SET(event_defaults, track, track);
	defaults.track_event = &event_defaults;
	PB_SET(name, iid, 1);
	name.text = (char *)slice_name;
	interned.n_event_names = 1;
	interned.event_names = &names;
	packet.sequence_id = SEQUENCE_BANNER;
	PB_SET(packet, sequence_flags, SEQUENCE_STATE_CLEARED);
	packet.track_descriptor = &descriptor;
	packet.defaults = &defaults;
	packet.interned_data = &interned;
	return schema__append_packet(out, &packet);
}

static int append_banner(const struct trace_header *header, struct buffer *out)
{
	Pf__Annotation items[ARRAY_SIZE(fields)], *list[ARRAY_SIZE(fields)];
	Pf__TrackEvent event = PF__TRACK_EVENT__INIT;
	Pf__Packet packet = schema__plain_packet(header->start_ns);

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		pf__annotation__init(&items[i]);
		items[i].name = strchr(fields[i].key, '.') + 1;
		items[i].text = text_of(header, &fields[i]);
		if (!items[i].text)
			PB_SET(items[i], number, (int64_t)*number_of(header, &fields[i]));
		list[i] = &items[i];
	}
	event.n_annotations = ARRAY_SIZE(fields);
	event.annotations = list;
	PB_SET(event, type, TRACK_SLICE_BEGIN);
	PB_SET(event, name_iid, 1);
	packet.sequence_id = SEQUENCE_BANNER;
	packet.track_event = &event;
	return schema__append_packet(out, &packet);
}

/*
 * A viewer that predates zstd skips every chunk in silence. So the banner is styled as a hint in
 * the clear and then restyled inside a chunk: only such a viewer is left with the hint.
 */
static int append_styles(uint64_t ts, struct compression compression, struct buffer *out)
{
	CLEANUP(chunk__free_framer) struct chunk_framer framer = { .compression = compression };
	CLEANUP(buffer__free) struct buffer hidden = { 0 };
	int error = append_banner_style(ts, TRACK_RECORDING, "weft", "Recording", &hidden);

	if (!error && compression.kind == CODEC_ZSTD)
		error = append_banner_style(ts, TRACK_OLD_VIEWER, "Use --compress deflate",
					    old_viewer_hint, out);
	return error ? error : chunk__frame(&framer, &hidden, (struct chunk_place){ 0 }, out);
}

int header_packets__encode(const struct trace_header *headers, struct compression compression,
			   struct buffer *out)
{
	struct trace_header banner = *headers;
	size_t sealed = out->size;
	int error = append_identity(headers, out);

	banner.start_ns = trace_header__start(headers);
	if (!error)
		error = append_clocks(headers, out);

	for (uint32_t host = 0; host < MAX(headers->host_count, 1) && !error; host++) {
		error = append_system(&headers[host], host, out);
		if (!error)
			error = append_attributes(&headers[host], host, out);
		if (!error)
			error = header_seal__append(&headers[host], sealed, out);
		sealed = out->size;
	}
	if (!error)
		error = append_styles(banner.start_ns, compression, out);
	return error ? error : append_banner(&banner, out);
}

static void decode_attribute(const Pf__Attribute *item, struct trace_header *header)
{
	for (const struct field *field = fields; field < fields + ARRAY_SIZE(fields); field++) {
		if (strcmp(field->key, item->key) != 0)
			continue;
		if (!field->text_size)
			*number_of(header, field) = (uint64_t)item->number;
		else if (item->text)
			text__clean_into(text_of(header, field), field->text_size, item->text);
	}
}

bool header_packets__has_about(struct bytes start)
{
	return memmem(start.data, MIN(start.size, sizeof(about) + ABOUT_REACH), about,
		      strlen(about));
}

void header_packets__decode(const Pf__Packet *packet, struct trace_header *header)
{
	const Pf__Attributes *attributes = packet->host ? packet->host : packet->attributes;

	for (size_t i = 0; attributes && i < attributes->n_items; i++)
		if (attributes->items[i]->key)
			decode_attribute(attributes->items[i], header);
}
