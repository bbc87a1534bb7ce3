#include "model/wait_slice.h"

#include <string.h>

#define MAX_TID_DIGITS 10

static inline struct wait_note *add_note(struct wait_slice *slice, const char *key,
					 const char *text)
{
	struct wait_note *note = &slice->notes[slice->note_count++];

	note->key = key;
	note->key_size = strlen(key);
	note->text_size = (size_t)(stpcpy(note->text, text) - note->text);
	return note;
}

/* On a large host nearly every wait gets a slice, and snprintf would be half of its cost. */
static inline void add_thread(struct wait_slice *slice, const char *key, const char *name,
			      uint32_t tid)
{
	struct wait_note *note = add_note(slice, key, name ? name : "(untraced)");
	char digits[2 * MAX_TID_DIGITS + 1] = "", *first = digits + MAX_TID_DIGITS;

	do
		*--first = (char)('0' + tid % 10);
	while (tid /= 10);
	note->text[note->text_size++] = ' ';
	memcpy(note->text + note->text_size, first, MAX_TID_DIGITS + 1);
	note->text_size += (size_t)(digits + MAX_TID_DIGITS - first);
}

void wait_slice__describe(struct wait_slice *slice, const struct wait_facts *facts,
			  const char *holder_name, const char *waker_name)
{
	struct waker waker = facts->waker;

	slice->note_count = 0;
	add_note(slice, "kind", resource_kind_names[facts->kind]);
	if (facts->holder_tid)
		add_thread(slice, "holder", holder_name, facts->holder_tid);
	if (!facts->has_ended)
		add_note(slice, "unfinished", "still waiting");
	else if (waker.tid && !waker.cause)
		add_thread(slice, "ended_by", waker_name, waker.tid);
	else if (waker.is_known)
		add_note(slice, "ended_by", wake_cause_names[waker.cause]);
	if (facts->began_unseen)
		add_note(slice, "began", "earlier");
	if (facts->is_in_doubt)
		add_note(slice, "doubt", "events were lost meanwhile");
}

static const char *name_of(const struct state *state, uint16_t host, uint32_t tid)
{
	const struct live_thread *thread = state__thread(state, host, tid);

	return thread && thread->is_described ? thread->info.name : NULL;
}

void wait_slice__of(struct wait_slice *slice, const struct state *state,
		    const struct live_thread *thread, const struct wait *wait)
{
	struct wait_facts facts = wait_facts__of(state, thread, wait);

	wait_slice__describe(slice, &facts, name_of(state, thread->host, facts.holder_tid),
			     name_of(state, thread->host, facts.waker.tid));
}
