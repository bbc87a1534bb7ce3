#include "model/late_notes.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

/* Far longer than two recordings' stacks of a thread that has ended lie apart. */
#define GENERATION_NS (10 * NS_PER_S)

void *late_notes__need(struct late_notes *notes, uint32_t tid, size_t size, uint64_t now)
{
	void *note, *older;

	if (now - notes->generation_ts > GENERATION_NS) {
		idmap__clear(&notes->older, free);
		*notes = (struct late_notes){ .older = notes->recent, .generation_ts = now };
	}
	note = idmap__get(&notes->recent, tid);
	if (note)
		return note;
	note = idmap__put_new(&notes->recent, tid, size);
	older = idmap__get(&notes->older, tid);
	if (note && older)
		memcpy(note, older, size);
	return note;
}

void late_notes__forget(struct late_notes *notes, uint32_t tid)
{
	free(idmap__remove(&notes->recent, tid));
	free(idmap__remove(&notes->older, tid));
}

void late_notes__visit(struct late_notes *notes, void (*visit)(void *note, void *context),
		       void *context)
{
	void *note;

	idmap__for_each (&notes->recent, note)
		visit(note, context);
	idmap__for_each (&notes->older, note)
		visit(note, context);
}

void late_notes__free(struct late_notes *notes)
{
	idmap__clear(&notes->recent, free);
	idmap__clear(&notes->older, free);
}
