#include "model/wait_slice.h"

static struct wait_note *add_note(struct wait_slice *slice, const char *key, const char *text)
{
	struct wait_note *note = &slice->notes[slice->note_count++];

	note->key = key;
	snprintf(note->text, sizeof(note->text), "%s", text);
	return note;
}

static void add_thread(struct wait_slice *slice, const char *key, const struct live_thread *thread,
		       uint32_t tid)
{
	struct wait_note *note = add_note(slice, key, "");

	snprintf(note->text, sizeof(note->text), "%s %u",
		 thread && thread->is_described ? thread->info.name : "(untraced)", tid);
}

void wait_slice__describe(struct wait_slice *slice, const struct state *state, uint16_t host,
			  const struct wait *wait, bool has_ended)
{
	uint32_t holder = wait->blocking.holder_tid;
	struct waker waker = wait->waker;

	slice->name = wait->blocking.resource->name;
	slice->note_count = 0;
	add_note(slice, "kind", resource_kind_names[wait->blocking.resource->kind]);
	if (holder)
		add_thread(slice, "holder", state__thread(state, host, holder), holder);
	if (!has_ended)
		add_note(slice, "unfinished", "still waiting");
	else if (waker.tid && !waker.cause)
		add_thread(slice, "ended_by", state__thread(state, host, waker.tid), waker.tid);
	else if (waker.is_known)
		add_note(slice, "ended_by", wake_cause_names[waker.cause]);
	if (wait->began_unseen)
		add_note(slice, "began", "earlier");
	if (state->hosts[host].last_gap_ns > wait->begin_ns)
		add_note(slice, "doubt", "events were lost meanwhile");
}
