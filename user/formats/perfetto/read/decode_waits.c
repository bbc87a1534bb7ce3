#include "formats/perfetto/read/decode_waits.h"

#include <errno.h>

int decode_resource(struct decoder *decoder, const Pf__Resource *entry)
{
	struct resource fields = { .pid = entry->pid,
				   .kind = (uint8_t)entry->kind,
				   .brings_work = entry->brings_work };
	union resource_space space;
	const struct resource *resource;

	if (entry->kind >= RESOURCE_KINDS || !entry->name)
		return -EBADMSG;
	resource = resource__make(&space, fields, entry->name);
	resource = arena__copy(&decoder->out->storage, resource, resource__size(resource));
	return resource ? vector__append(&decoder->resources, resource) : -ENOMEM;
}

int decode_found_wait(struct decoder *decoder, const Pf__Packet *packet)
{
	const Pf__FoundWait *wait = packet->found_wait;
	const struct resource *resource = decoder__resource(decoder, wait->resource);
	struct event *event;

	if (!resource)
		return -EBADMSG;
	event = decoder__add(decoder, EVENT_WAIT, packet->timestamp);
	if (!event)
		return -ENOMEM;
	event->tid = wait->tid;
	event->wait.holder_tid = wait->holder_tid;
	event->wait.resource = resource;
	event->wait.age_ns = wait->age_ns;
	return 0;
}
