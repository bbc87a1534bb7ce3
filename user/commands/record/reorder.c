#include "commands/record/reorder.h"

#include <errno.h>

#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "model/clone.h"

#define PLAIN_BYTES (32 * MIB)
/* Past this, events are let go early, and a late begin gives up its time to stay in order. */
#define COMPRESSED_BYTES (64 * MIB)
#define MAX_BATCH_BYTES MIB

static int hold(struct reorder *reorder, const struct event *event)
{
	void *payload = arena__alloc(&reorder->newest.storage, event__payload_size(event));
	struct event *copy = payload ? vector__add(&reorder->newest.events) : NULL;

	if (!copy)
		return log__out_of_memory();
	*copy = *event;
	event__copy_payload(copy, payload);
	if (copy->kind == EVENT_SLICE_BEGIN && copy->ts <= reorder->released_until) {
		copy->ts = ++reorder->released_until;
		reorder->retimed++;
	}
	if (copy->kind != EVENT_WATERMARK)
		reorder->newest_ts = MAX(reorder->newest_ts, copy->ts);
	return 0;
}

static int count_retimed(struct reorder *reorder)
{
	struct event omission = { .kind = EVENT_OMISSION,
				  .ts = reorder->newest_ts,
				  .omission = { reorder->retimed, OMITTED_RETIMED } };

	reorder->retimed = 0;
	return omission.omission.count ? hold(reorder, &omission) : 0;
}

static bool overflows(struct reorder *reorder)
{
	if (reorder->spill.held_bytes <= COMPRESSED_BYTES)
		return false;
	if (!reorder->has_overflowed)
		log__warn("the events that came within --min-duration fill %s, so a long call may "
			  "be given a later begin; lower it, or record less",
			  units__size(PLAIN_BYTES + COMPRESSED_BYTES).text);
	reorder->has_overflowed = true;
	return true;
}

static int put_watermark(struct reorder *reorder, uint64_t ts)
{
	return sink__put(&reorder->sink, &(struct event){ .kind = EVENT_WATERMARK,
							  .ts = ts,
							  .stacks_until = reorder->stacks_until });
}

static int release(struct reorder *reorder, uint64_t until)
{
	int error = 0;

	while (!error && (backlog__has_until(&reorder->backlog, until) ||
			  (reorder->backlog.runs.count && overflows(reorder)))) {
		const struct event *event;

		error = backlog__take(&reorder->backlog, &event);
		if (error)
			return error;
		until = MAX(until, event->ts);
		if (event->kind == EVENT_WATERMARK) {
			reorder->stacks_until = MAX(reorder->stacks_until, event->stacks_until);
			error = put_watermark(reorder, MAX(event->ts - 1, reorder->released_until));
		} else {
			error = sink__put(&reorder->sink, event);
		}
	}
	reorder->released_until = MAX(reorder->released_until, until);
	return error;
}

/* A watermark's promise about stacks holds only once the events before it have been let go. */
static int hold_news_of_stacks(struct reorder *reorder, struct event watermark)
{
	uint64_t behind = MAX(reorder->newest_ts, reorder->released_until);

	watermark.ts = MAX(behind, watermark.stacks_until) + 1;
	reorder->told_stacks_until = watermark.stacks_until;
	return hold(reorder, &watermark);
}

static int pass_time(struct reorder *reorder, const struct event *event)
{
	bool ends = event->kind == EVENT_END;
	int error = count_retimed(reorder);

	if (!error && !ends && event->stacks_until > reorder->told_stacks_until)
		error = hold_news_of_stacks(reorder, *event);
	if (!error)
		error = backlog__add(&reorder->backlog, &reorder->newest);
	if (!error)
		error = release(reorder, event->ts);
	if (error)
		return error;
	return ends ? sink__put(&reorder->sink, event)
		    : put_watermark(reorder, reorder->released_until);
}

static int consume(void *context, const struct event *event)
{
	struct reorder *reorder = context;
	int error;

	if (event->kind == EVENT_WATERMARK || event->kind == EVENT_END)
		return pass_time(reorder, event);
	error = hold(reorder, event);
	if (!error && event->kind == EVENT_SAMPLE &&
	    arena__size(&reorder->newest.storage) > MAX_BATCH_BYTES)
		error = backlog__add(&reorder->backlog, &reorder->newest);
	return error;
}

void reorder__init(struct reorder *reorder, struct sink sink)
{
	*reorder = (struct reorder){ .sink = sink, .spill.stays_in_memory = true };
	reorder->backlog = backlog__init(&reorder->spill, PLAIN_BYTES);
}

struct sink reorder__sink(struct reorder *reorder)
{
	return (struct sink){ consume, reorder };
}

void reorder__free(struct reorder *reorder)
{
	event_batch__free(&reorder->newest);
	backlog__free(&reorder->backlog);
	spill__free(&reorder->spill);
}
