#include "formats/perfetto/header_seal.h"

#include <endian.h>
#include <string.h>
#include <zlib.h>

enum item {
	CHECKSUM,
	FORMAT,
	START,
	RESUMES,
	CPUS,
	HOSTS,
	OWN_CHECKSUM,
	ITEMS,
};

static const char key[] = "weft.seal";

static uint64_t checksum_of_items(const uint64_t *values)
{
	uint64_t stored[OWN_CHECKSUM];

	for (size_t i = 0; i < ARRAY_SIZE(stored); i++)
		stored[i] = htole64(values[i]);
	return crc32_z(0, (const uint8_t *)stored, sizeof(stored));
}

int header_seal__append(const struct trace_header *header, size_t start, struct buffer *out)
{
	uint64_t values[ITEMS] = {
		[CHECKSUM] = crc32_z(0, out->data + start, out->size - start),
		[FORMAT] = header->format_version,
		[START] = header->start_ns,
		[RESUMES] = header->resumes_ns,
		[CPUS] = header->cpu_count,
		[HOSTS] = header->host_count,
	};
	Pf__Attribute items[ITEMS], *list[ITEMS];
	Pf__Attributes attributes = PF__ATTRIBUTES__INIT;
	Pf__Packet packet = schema__plain_packet(header->start_ns);

	values[OWN_CHECKSUM] = checksum_of_items(values);
	for (size_t i = 0; i < ITEMS; i++) {
		pf__attribute__init(&items[i]);
		PB_SET(items[i], number, (int64_t)values[i]);
		list[i] = &items[i];
	}
	items[CHECKSUM].key = (char *)key;
	attributes.n_items = ITEMS;
	attributes.items = list;
	packet.host = &attributes;
	return schema__append_packet(out, &packet);
}

bool header_seal__recognises(const Pf__Packet *packet)
{
	const Pf__Attributes *attributes = packet->host;

	return attributes && attributes->n_items >= ITEMS && attributes->items[CHECKSUM]->key &&
	       strcmp(attributes->items[CHECKSUM]->key, key) == 0;
}

enum seal_verdict header_seal__check(const Pf__Packet *seal, struct bytes bytes,
				     struct trace_header *header)
{
	uint64_t values[ITEMS];

	for (size_t i = 0; i < ITEMS; i++)
		values[i] = (uint64_t)seal->host->items[i]->number;
	if (values[OWN_CHECKSUM] != checksum_of_items(values))
		return SEAL_IS_DAMAGED;
	if (values[CHECKSUM] == crc32_z(0, bytes.data, bytes.size))
		return HEADER_IS_WHOLE;
	header->format_version = values[FORMAT];
	header->start_ns = values[START];
	header->resumes_ns = values[RESUMES];
	header->cpu_count = values[CPUS];
	header->host_count = values[HOSTS];
	return HEADER_WAS_MENDED;
}
