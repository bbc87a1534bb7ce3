#include "formats/perfetto/write/resource_table.h"

#include "base/log.h"
#include "formats/perfetto/schema.h"
#include "formats/perfetto/slice_tags.h"
#include "formats/perfetto/write/fields.h"

#define TAG_PACKET_RESOURCE BYTES_TAG(2015)
#define TAG_RESOURCE_KIND VARINT_TAG(1)
#define TAG_RESOURCE_NAME BYTES_TAG(2)
#define TAG_RESOURCE_PID VARINT_TAG(3)
#define TAG_RESOURCE_BRINGS_WORK VARINT_TAG(4)

/* More than the packet takes besides the name. */
#define PACKET_OVERHEAD 48

/* On a large host each chunk has hundreds of resources, so they are encoded by hand. */
int32_t resource_table__add(struct resource_table *table, const struct resource *resource,
			    struct buffer *out)
{
	size_t size = strlen(resource->name);
	uint8_t *next = buffer__reserve(out, PACKET_OVERHEAD + size), *packet, *entry;
	uintptr_t place = table->places.count + 1;

	if (!next || idmap__put(&table->places, resource->key, (void *)place))
		return log__out_of_memory();
	packet = begin_message(next, PACKET_TAG);
	next = put_field(packet, TAG_PACKET_SEQUENCE, SEQUENCE_PLAIN);
	entry = begin_message(next, TAG_PACKET_RESOURCE);
	next = put_field(entry, TAG_RESOURCE_KIND, resource->kind);
	next = put_bytes(next, TAG_RESOURCE_NAME, resource->name, size);
	if (resource->pid)
		next = put_field(next, TAG_RESOURCE_PID, resource->pid);
	if (resource->brings_work)
		next = put_field(next, TAG_RESOURCE_BRINGS_WORK, true);
	out->size = (size_t)(end_message(packet, end_message(entry, next)) - out->data);
	return (int32_t)place;
}

int resource_table__found_wait(struct resource_table *table, const struct event *event,
			       struct buffer *out)
{
	int32_t place = resource_table__place(table, event->wait.resource, out);
	Pf__Packet packet = schema__plain_packet(event->ts);
	Pf__FoundWait wait = PF__FOUND_WAIT__INIT;

	if (place < 0)
		return place;
	PB_SET(wait, tid, event->tid);
	PB_SET(wait, resource, (uint32_t)place);
	if (event->wait.holder_tid)
		PB_SET(wait, holder_tid, event->wait.holder_tid);
	if (event->wait.age_ns)
		PB_SET(wait, age_ns, event->wait.age_ns);
	packet.found_wait = &wait;
	return schema__append_packet(out, &packet);
}

void resource_table__clear(struct resource_table *table)
{
	idmap__clear(&table->places, NULL);
}
