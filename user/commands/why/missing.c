#include "commands/why/missing.h"

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"

#define MAX_LISTED 200

static int by_text(const void *a, const void *b)
{
	return strcmp((*(const struct name *const *)a)->text,
		      (*(const struct name *const *)b)->text);
}

/* Not through the log, which cuts a long line. */
static void list_names(struct path_survey *survey, enum subject_kind kind)
{
	size_t count = survey->names[kind].count;

	if (!count)
		return;
	vector__sort(&survey->names[kind], by_text);
	fprintf(stderr, "For --%s it has:\n", subject_kind_names[kind]);
	for (size_t i = 0; i < MIN(count, MAX_LISTED); i++) {
		fputs("  ", stderr);
		text__print(stderr,
			    name__shown(survey->names[kind].items[i], kind == SUBJECT_SYSCALL), 0);
		fputc('\n', stderr);
	}
	if (count > MAX_LISTED)
		fprintf(stderr, "and %s more, which `weft report --json` lists\n",
			units__count(count - MAX_LISTED).text);
}

static void list_threads(struct graph *graph)
{
	if (graph->threads.count > 1)
		fputs("It has:\n", stderr);
	for (uint32_t id = 1, listed = 0; id < graph->threads.count; id++) {
		struct graph_thread thread = graph__thread(graph, id);

		if (!thread.was_traced)
			continue;
		if (listed++ == MAX_LISTED) {
			fputs("and more, which `weft report --json` lists\n", stderr);
			return;
		}
		fprintf(stderr, "  %u ", thread.tid);
		text__print(stderr, thread.name, 0);
		fputc('\n', stderr);
	}
}

int missing_subject__report(struct path_survey *survey, const char *path)
{
	const struct question *question = &survey->question;

	if (survey->outside_window)
		return log__fail(
			ENOENT, "%s has nothing of that between --from and --to; it lasts %s", path,
			units__time(survey->end_ns - MIN(survey->end_ns, survey->start_ns)).text);
	if (survey->unfinished_operations)
		return log__fail(ENOENT, "%s has operations named '%s', but none was done", path,
				 question->pattern);
	if (question->kind == SUBJECT_THREAD) {
		log__print("%s has no traced thread %u", path, question->tid);
		list_threads(survey->graph);
		return -ESRCH;
	}
	if (question->kind == SUBJECT_COMMAND)
		log__print("%s has no COMMAND and no traced thread", path);
	else
		log__print("%s has no %s named '%s'", path, subject_kind_names[question->kind],
			   question->pattern);
	/* Phases and spans are easily taken for each other. */
	if (question->kind == SUBJECT_SYSCALL) {
		list_names(survey, SUBJECT_SYSCALL);
	} else {
		list_names(survey, SUBJECT_PHASE);
		list_names(survey, SUBJECT_SPAN);
	}
	return -ENOENT;
}
