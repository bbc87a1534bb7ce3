#include "analysis/path/explanation.h"

/* Of the slowest instances' mean length. */
#define NOTABLE_PERCENT 2

static void sort_by_length(struct explanation *explanation, struct sorter *sorter)
{
	struct path_survey *survey = explanation->survey;
	struct path_subject subject;

	for (uint64_t index = 0; index < survey->subjects.count && !survey->graph->error; index++) {
		struct sort_key key;
		void *record = NULL;

		graph__check(survey->graph, row_file__get(&survey->subjects, index, &subject));
		if (subject.kind != survey->question.kind)
			continue;
		key = (struct sort_key){ -(int64_t)path_subject__duration(&subject), (int64_t)index,
					 0 };
		graph__check(survey->graph, sorter__add(sorter, key, sizeof(subject), &record));
		if (survey->graph->error)
			return;
		memcpy(record, &subject, sizeof(subject));
		explanation->instance_count++;
	}
}

static void choose(struct explanation *explanation, const struct path_subject *subject)
{
	struct path_survey *survey = explanation->survey;
	struct time_range *range = &explanation->range;

	if (!explanation->chosen.count) {
		explanation->summary.name = subject->name;
		*range = (struct time_range){ subject->start_ns, subject->end_ns };
	}
	if (explanation->summary.name != subject->name)
		explanation->summary.name = NULL;
	range->start_ns = MIN(range->start_ns, subject->start_ns);
	range->end_ns = MAX(range->end_ns, subject->end_ns);
	explanation->unfinished_count += subject->is_unfinished;
	explanation->began_earlier_count += subject->began_earlier;
	explanation->unanchored_count += !subject->thread;
	if (survey->stages.list.count)
		stages__ask(&survey->stages, subject->name->text,
			    (struct time_range){ subject->start_ns, subject->end_ns });
	graph__check(survey->graph,
		     row_file__put(&explanation->chosen, explanation->chosen.count, subject));
}

static void choose_subjects(struct explanation *explanation)
{
	CLEANUP(sorter__free) struct sorter sorter = { 0 };
	uint64_t slowest = explanation->survey->question.slowest;
	struct graph *graph = explanation->survey->graph;
	const void *record;

	sort_by_length(explanation, &sorter);
	graph__check(graph, sorter__rewind(&sorter));
	for (uint64_t place = 0; place < explanation->instance_count && !graph->error; place++) {
		int result = sorter__next(&sorter, &record);

		graph__check(graph, result);
		if (result <= 0)
			return;
		if (place == explanation->instance_count / 2)
			explanation->median = *(const struct path_subject *)record;
		if (!slowest || place < slowest)
			choose(explanation, record);
	}
}

/* In the order of time where that is at hand, since neighbours share the graph's pages. */
static void add_paths(struct explanation *explanation)
{
	struct path_survey *survey = explanation->survey;
	const struct row_file *subjects =
		survey->question.slowest ? &explanation->chosen : &survey->subjects;
	struct path_subject subject;

	for (uint64_t index = 0; index < subjects->count && !survey->graph->error; index++) {
		graph__check(survey->graph, row_file__get(subjects, index, &subject));
		if (subject.kind == survey->question.kind)
			path_tally__add(&explanation->tally, &subject);
	}
}

static int by_excess(const void *first, const void *second)
{
	const struct path_difference *a = first, *b = second;
	uint64_t excesses[] = { a->slow_ns - a->median_ns, b->slow_ns - b->median_ns };

	return u64__compare(&excesses[1], &excesses[0]);
}

static void compare_with_median(struct explanation *explanation)
{
	CLEANUP(path_tally__free) struct path_tally tally = path_tally__empty(explanation->survey);
	const struct path_summary *slow = &explanation->summary;
	struct path_summary *median = &explanation->median_summary;

	path_tally__add(&tally, &explanation->median);
	path_summary__fill(median, &tally);
	for (const struct path_item *item = slow->items; item < slow->items + slow->item_count;
	     item++) {
		struct path_difference difference = {
			item, item->ns / slow->count,
			path_items__ns(median->items, median->item_count, item->key)
		};

		if (difference.slow_ns >
		    difference.median_ns + slow->total_ns / slow->count / 100 * NOTABLE_PERCENT)
			graph__check_memory(explanation->survey->graph,
					    vector__append(&explanation->differences, difference));
	}
	vector__sort(&explanation->differences, by_excess);
}

int explanation__make(struct explanation *explanation, struct path_survey *survey)
{
	*explanation = (struct explanation){ .survey = survey,
					     .chosen = row_file__empty(sizeof(struct path_subject)),
					     .tally = path_tally__empty(survey),
					     .summary.kind = survey->question.kind };
	if (survey->graph->error)
		return survey->graph->error;
	choose_subjects(explanation);
	add_paths(explanation);
	path_summary__fill(&explanation->summary, &explanation->tally);
	path_tables__fill(&explanation->tables, &explanation->tally);
	if (survey->question.slowest && explanation->instance_count > 1)
		compare_with_median(explanation);
	stragglers__find(&explanation->stragglers, survey);
	if (survey->lacks_command)
		stages__ask(&survey->stages, "", (struct time_range){ 0, UINT64_MAX });
	return survey->graph->error;
}

void explanation__free(struct explanation *explanation)
{
	stragglers__free(&explanation->stragglers);
	vector__free(&explanation->differences);
	path_summary__free(&explanation->median_summary);
	path_tables__free(&explanation->tables);
	path_summary__free(&explanation->summary);
	path_tally__free(&explanation->tally);
	row_file__free(&explanation->chosen);
	path_survey__destroy(explanation->survey);
}

struct path_subject explanation__subject(const struct explanation *explanation, uint64_t place)
{
	struct path_subject subject;

	graph__check(explanation->survey->graph,
		     row_file__get(&explanation->chosen, place, &subject));
	return subject;
}

static bool are_alike(const struct path_segment *a, const struct path_segment *b)
{
	return a->thread == b->thread && a->part == b->part && a->resource == b->resource &&
	       a->lock == b->lock && a->untraced_waker == b->untraced_waker &&
	       a->has_timed_out == b->has_timed_out;
}

static void stack_segment(void *context, const struct path_segment *segment)
{
	struct path_survey *survey = context;
	struct row_file *stack = &survey->segments;
	struct path_segment *later =
		stack->count ? graph__row(survey->graph, stack, stack->count - 1, true) : NULL;

	if (later && are_alike(later, segment)) {
		later->range.start_ns = segment->range.start_ns;
		return;
	}
	later = graph__row(survey->graph, stack, row_file__reserve(stack), true);
	*later = *segment;
	later->route = NULL;
}

void explanation__play(const struct explanation *explanation, const struct path_subject *subject,
		       segment_taker *take, void *context)
{
	struct path_survey *survey = explanation->survey;
	struct row_file *stack = &survey->segments;

	stack->count = 0;
	path__walk(survey->graph, subject,
		   &(struct path_visitor){ .segment = stack_segment, .context = survey });
	for (uint64_t index = stack->count; index-- && !survey->graph->error;) {
		struct path_segment segment =
			*(struct path_segment *)graph__row(survey->graph, stack, index, false);

		take(context, &segment);
	}
}
