#include "timeline/timeline.h"

#include "base/log.h"
#include "base/util.h"
#include "timeline/align.h"
#include "timeline/clock_fit.h"
#include "timeline/neighbours.h"
#include "timeline/placement.h"
#include "timeline/play.h"

struct timeline {
	struct plan *plan;
	struct play_findings findings; /* of the latest play */
};

/* `messages` is NULL unless they are wanted. */
static int survey_piece(struct plan *plan, const struct piece *piece, struct sorter *messages)
{
	CLEANUP(piece_reader__close) struct piece_reader reader;
	int result = piece_reader__open(&reader, piece, plan->names);
	const struct event *event;

	while (!result && (result = trace_reader__next(reader.trace, &event)) > 0) {
		struct host *host = &plan->hosts.items[piece->hosts[event->host]];

		host->last_ts = MAX(host->last_ts, (int64_t)event->ts + piece->offset_ns);
		result = event->kind == EVENT_THREAD ? task_index__add(&host->tasks, event) : 0;
		if (!result && plan->has_neighbours)
			result = neighbours__note(plan, piece->hosts[event->host], event);
		if (!result && messages)
			result = clock_fit__note(messages, piece->hosts[event->host],
						 (int64_t)event->ts + piece->offset_ns, event);
	}
	return result;
}

/* A single file with neighbours came from a merge, which has dropped the overheard marks. */
static bool needs_survey(const struct plan *plan)
{
	return plan->apps.count || (plan->has_neighbours && plan->pieces.count > 1);
}

static int line_up(struct plan *plan)
{
	CLEANUP(sorter__free) struct sorter messages = { 0 };
	int error = align__pieces(plan);
	bool fits_clocks;

	if (error)
		return error;
	neighbours__find(plan);
	fits_clocks = clock_fit__applies(plan);
	if (fits_clocks || needs_survey(plan))
		for (size_t i = 0; i < plan->pieces.count && !error; i++)
			error = survey_piece(plan, &plan->pieces.items[i],
					     fits_clocks ? &messages : NULL);
	if (!error && fits_clocks)
		error = clock_fit__apply(plan, &messages);
	if (!error && plan->apps.count)
		error = placement__run(plan);
	return error ? error : align__finish(plan);
}

int timeline__create(struct plan *plan, struct timeline **timeline)
{
	int error = line_up(plan);

	*timeline = error ? NULL : calloc(1, sizeof(**timeline));
	if (!*timeline) {
		plan__destroy(plan);
		return error ? error : log__out_of_memory();
	}
	(*timeline)->plan = plan;
	return 0;
}

int timeline__open(const struct input *inputs, size_t count, struct timeline **timeline)
{
	struct plan *plan = plan__create();
	int error = plan ? 0 : log__out_of_memory();

	*timeline = NULL;
	for (size_t i = 0; i < count && !error; i++)
		error = plan__add_piece(plan, &inputs[i], false);
	if (!error)
		return timeline__create(plan, timeline);
	plan__destroy(plan);
	return error;
}

void timeline__close(struct timeline *timeline)
{
	if (timeline)
		plan__destroy(timeline->plan);
	free(timeline);
}

struct names *timeline__take_names(struct timeline *timeline)
{
	timeline->plan->has_given_names = true;
	return timeline->plan->names;
}

uint64_t timeline__damaged_chunks(const struct timeline *timeline)
{
	return timeline->findings.damaged_chunks;
}

uint64_t timeline__declared_end(const struct timeline *timeline)
{
	return timeline->findings.declared_end;
}

const struct trace_header *timeline__headers(const struct timeline *timeline)
{
	return timeline->plan->headers.items;
}

int timeline__play(struct timeline *timeline, struct state *state, struct sink sink)
{
	return play__run(timeline->plan, state, sink, &timeline->findings);
}
