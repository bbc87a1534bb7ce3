#include "formats/spool/items.h"

#include <string.h>

static uint8_t *put(uint8_t *out, const void *data, size_t size)
{
	return size ? mempcpy(out, data, size) : out;
}

int items__store(struct sorter *sorter, const struct app_item *item)
{
	const struct app_event *event = &item->event;
	size_t name_size = strlen(event->name) + 1, category_size = strlen(event->category) + 1;
	struct sort_key key = { item->ts, 0, (int64_t)item->serial };
	uint8_t *out;
	int error;

	if (item->kind == ITEM_SLICE || item->kind == ITEM_PHASE)
		key.second = item->end == APP_NEVER_ENDS ? INT64_MIN : item->ts - item->end;
	else if (item->kind >= ITEM_FLOW_START)
		key.second = item->kind;
	else if (item->kind == ITEM_SETUP)
		key.first = INT64_MIN;
	error = sorter__add(sorter, key,
			    sizeof(*item) + event->flows.size + event->args.size +
				    event->native.size + name_size + category_size,
			    (void **)&out);
	if (error)
		return error;
	out = put(out, item, sizeof(*item));
	out = put(out, event->flows.data, event->flows.size);
	out = put(out, event->args.data, event->args.size);
	out = put(out, event->native.data, event->native.size);
	out = put(out, event->name, name_size);
	put(out, event->category, category_size);
	return 0;
}

int items__next(struct sorter *sorter, struct app_item *item)
{
	struct app_event *event = &item->event;
	const void *record;
	int found = sorter__next(sorter, &record);

	if (found <= 0)
		return found;
	*item = *(const struct app_item *)record;
	event->flows.data = (const uint8_t *)record + sizeof(*item);
	event->args.data = event->flows.data + event->flows.size;
	event->native.data = event->args.data + event->args.size;
	event->name = (const char *)event->native.data + event->native.size;
	event->category = event->name + strlen(event->name) + 1;
	return 1;
}
