#include "formats/perfetto/write/draft.h"

/* The kernel's names fit in this, and a copy of a constant size needs no call. */
#define NAME_PIECE 16

int draft__add_name(struct draft *draft, const char name[THREAD_NAME_SIZE], struct name_memo *memo)
{
	struct drafted_name *added =
		buffer__reserve(&draft->names, sizeof(*added) + THREAD_NAME_SIZE);
	uint8_t size = memo->draft ? memo->size : (uint8_t)strlen(name);
	size_t copied = 0;

	if (!added)
		return -ENOMEM;
	prefetch_for_append(added);
	*memo = (struct name_memo){ draft->number, (uint32_t)draft->names.size, .size = size };
	*added = (struct drafted_name){ .size = size };
	for (; copied <= size; copied += NAME_PIECE)
		memcpy(added->text + copied, name + copied, NAME_PIECE);
	draft->names.size += sizeof(*added) + copied;
	return 0;
}

void draft__clear(struct draft *draft)
{
	draft->packets.size = draft->promised = draft->names.size = draft->wait_names.size = 0;
	draft->rows.count = draft->bundles.count = draft->full_events.count = 0;
	draft->waits.count = 0;
	arena__reset(&draft->messages);
}

void draft__free(struct draft *draft)
{
	buffer__free(&draft->packets);
	buffer__free(&draft->names);
	vector__free(&draft->rows);
	vector__free(&draft->bundles);
	vector__free(&draft->full_events);
	arena__free(&draft->messages);
	vector__free(&draft->waits);
	buffer__free(&draft->wait_names);
	draft->promised = 0;
}
