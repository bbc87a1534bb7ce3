#include "analysis/path/overview.h"

#include "analysis/path/tally.h"

#define MAX_SUMMARIES 32
/* Phases that overlap each walk the same turns, and a report must stay linear in its trace. */
#define STEPS_PER_TURN 8
#define SPARE_STEPS 10000000

/* A summary's key is its phase's id, or this. */
#define COMMAND_KEY MAX_NAMES

static uint64_t key_of(const struct path_subject *subject)
{
	return subject->kind == SUBJECT_COMMAND ? COMMAND_KEY : subject->name->id;
}

static bool read_subject(struct path_survey *survey, uint64_t index, struct path_subject *subject)
{
	graph__check(survey->graph, row_file__get(&survey->subjects, index, subject));
	return !survey->graph->error && subject->name;
}

/* A name counts only if a traced thread has ended some phase of it. Gives how many do. */
static uint64_t rank_names(struct path_survey *survey, struct ranking *ranking)
{
	AUTO_FREE uint64_t *totals = calloc(COMMAND_KEY + 1, sizeof(*totals));
	struct path_subject subject;
	uint64_t count = 0;

	graph__check_memory(survey->graph, !totals);
	if (!totals)
		return 0;
	for (uint64_t index = 0; index < survey->subjects.count; index++)
		if (read_subject(survey, index, &subject) && subject.turn)
			totals[key_of(&subject)] += path_subject__duration(&subject);
	if (totals[COMMAND_KEY])
		graph__check(survey->graph, ranking__add(ranking, UINT64_MAX, COMMAND_KEY));
	for (size_t key = 0; key < survey->kinds_by_name.count; key++) {
		count += totals[key] != 0;
		if (totals[key])
			graph__check(survey->graph, ranking__add(ranking, totals[key], key));
	}
	ranking__finish(ranking);
	return count;
}

/* Returns false if it ran out of steps. */
static bool summarise(struct path_survey *survey, uint64_t key, uint64_t *steps_left,
		      struct path_summary *summary)
{
	CLEANUP(path_tally__free) struct path_tally tally = path_tally__empty(survey);
	struct path_subject subject;

	for (uint64_t index = 0; index < survey->subjects.count; index++) {
		if (!read_subject(survey, index, &subject) || key_of(&subject) != key)
			continue;
		if (tally.steps > *steps_left) {
			*steps_left = 0;
			return false;
		}
		summary->name =
			!tally.subject_count || summary->name == subject.name ? subject.name : NULL;
		summary->kind = subject.kind;
		path_tally__add(&tally, &subject);
	}
	*steps_left -= MIN(*steps_left, tally.steps);
	path_summary__fill(summary, &tally);
	return true;
}

void path_overview__fill(struct path_overview *overview, struct path_survey *survey)
{
	CLEANUP(ranking__free) struct ranking ranking = ranking__empty(MAX_SUMMARIES);
	uint64_t steps_left = survey->graph->turns.count * STEPS_PER_TURN + SPARE_STEPS;
	size_t headers_size = survey->graph->host_count * sizeof(*survey->headers);

	overview->headers = malloc(headers_size);
	graph__check_memory(survey->graph, !overview->headers);
	if (overview->headers)
		memcpy(overview->headers, survey->headers, headers_size);
	overview->phases_left_out = rank_names(survey, &ranking);
	for (size_t place = 0; place < ranking__count(&ranking) && steps_left; place++) {
		struct path_summary summary = { 0 };

		if (!summarise(survey, ranking__index(&ranking, place), &steps_left, &summary))
			break;
		overview->phases_left_out -= summary.kind == SUBJECT_PHASE;
		if (vector__append(&overview->summaries, summary)) {
			graph__check_memory(survey->graph, true);
			path_summary__free(&summary);
		}
	}
	if (survey->graph->error) {
		path_overview__free(overview);
		*overview = (struct path_overview){ .has_failed = true };
	}
}

const struct path_summary *path_overview__find(const struct path_overview *overview,
					       const struct name *phase)
{
	vector__for_each (&overview->summaries, summary)
		if (summary->kind == SUBJECT_COMMAND ? !phase : summary->name == phase)
			return summary;
	return NULL;
}

void path_overview__free(struct path_overview *overview)
{
	vector__for_each (&overview->summaries, summary)
		path_summary__free(summary);
	vector__free(&overview->summaries);
	free(overview->headers);
}
