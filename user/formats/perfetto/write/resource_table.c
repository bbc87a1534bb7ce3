#include "formats/perfetto/write/resource_table.h"

#include "base/log.h"
#include "formats/perfetto/schema.h"

int32_t resource_table__add(struct resource_table *table, const struct resource *resource,
			    struct buffer *out)
{
	Pf__Resource entry = PF__RESOURCE__INIT;
	Pf__Packet packet = PF__PACKET__INIT;
	uintptr_t place = table->places.count + 1;
	int error;

	if (idmap__put(&table->places, resource->key, (void *)place))
		return log__out_of_memory();
	PB_SET(entry, kind, resource->kind);
	entry.name = (char *)resource->name;
	if (resource->pid)
		PB_SET(entry, pid, resource->pid);
	entry.has_brings_work = entry.brings_work = resource->brings_work;
	PB_SET(packet, sequence_id, SEQUENCE_PLAIN);
	packet.resource = &entry;
	error = schema__append_packet(out, &packet);
	return error ? error : (int32_t)place;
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
