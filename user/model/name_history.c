#include "model/name_history.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"

/* A thread may go through an exec or two before its stack comes. */
#define REMEMBERED_NAMES 4

struct thread_names {
	struct {
		uint64_t since;
		char text[THREAD_NAME_SIZE];
	} newest_first[REMEMBERED_NAMES];
};

static uint64_t key_of(uint16_t host, uint32_t tid)
{
	return (uint64_t)host << 32 | tid;
}

int name_history__add(struct name_history *history, const struct event *event)
{
	uint64_t key = key_of(event->host, event->tid);
	struct thread_names *names = idmap__get(&history->threads, key);

	if (!names)
		names = idmap__put_new(&history->threads, key, sizeof(*names));
	if (!names)
		return log__out_of_memory();
	memmove(names->newest_first + 1, names->newest_first,
		sizeof(*names) - sizeof(names->newest_first[0]));
	names->newest_first->since = event->ts;
	memcpy(names->newest_first->text, event->thread->name, THREAD_NAME_SIZE);
	return 0;
}

const char *name_history__at(const struct name_history *history, uint16_t host, uint32_t tid,
			     uint64_t ts)
{
	const struct thread_names *names = idmap__get(&history->threads, key_of(host, tid));
	size_t i = 0;

	if (!names)
		return NULL;
	while (i + 1 < REMEMBERED_NAMES && names->newest_first[i].since > ts &&
	       names->newest_first[i + 1].since)
		i++;
	return names->newest_first[i].text;
}

void name_history__free(struct name_history *history)
{
	idmap__clear(&history->threads, free);
}
