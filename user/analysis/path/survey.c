#include "analysis/path/survey.h"

#include "analysis/path/walk.h"

struct path_survey *path_survey__create(const struct question *question,
					const struct trace_header *headers)
{
	struct path_survey *survey = calloc(1, sizeof(*survey));

	if (survey)
		survey->graph = graph__create(MAX(headers->host_count, 1));
	if (!survey || !survey->graph) {
		free(survey);
		return NULL;
	}
	survey->question = *question;
	survey->headers = headers;
	survey->start_ns = survey->parallelism.start_ns = trace_header__start(headers);
	survey->subjects = row_file__empty(sizeof(struct path_subject));
	survey->segments = row_file__empty(sizeof(struct path_segment));
	return survey;
}

void path_survey__destroy(struct path_survey *survey)
{
	if (!survey)
		return;
	graph__destroy(survey->graph);
	row_file__free(&survey->subjects);
	row_file__free(&survey->segments);
	for (int kind = 0; kind < SUBJECT_KINDS; kind++)
		vector__free(&survey->names[kind]);
	vector__free(&survey->kinds_by_name);
	stack_samples__free(&survey->samples);
	stages__free(&survey->stages);
	idmap__clear(&survey->links, free);
	free(survey);
}
