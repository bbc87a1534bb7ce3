#include "timeline/plan.h"

#include <sys/resource.h>

#include "base/log.h"

/* An input that is compressed or imported keeps a temporary file open. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

struct plan *plan__create(void)
{
	struct plan *plan = calloc(1, sizeof(*plan));

	if (plan)
		plan->names = names__create();
	if (!plan || !plan->names) {
		free(plan);
		return NULL;
	}
	allow_many_files();
	return plan;
}

void plan__destroy(struct plan *plan)
{
	if (!plan)
		return;
	vector__for_each (&plan->pieces, piece)
		if (piece->owns_fd)
			close(piece->input.fd);
	vector__for_each (&plan->apps, app) {
		app_trace__destroy(app->trace);
		vector__free(&app->log_pieces);
	}
	vector__for_each (&plan->hosts, host)
		task_index__free(&host->tasks);
	idmap__clear(&plan->own_marks, NULL);
	vector__free(&plan->pieces);
	vector__free(&plan->apps);
	vector__free(&plan->hosts);
	vector__free(&plan->headers);
	arena__free(&plan->texts);
	if (!plan->has_given_names)
		names__destroy(plan->names);
	free(plan);
}

int plan__add_piece(struct plan *plan, const struct input *input, bool takes_fd)
{
	struct piece piece = { .input = *input, .owns_fd = takes_fd };
	int result = piece__describe(&piece, plan->names, &plan->texts);

	if (result > 0 && vector__append(&plan->pieces, piece))
		result = log__out_of_memory();
	if (result == 0)
		log__warn("%s was cut short before its first event", input->path);
	if (result <= 0 && piece.owns_fd)
		close(piece.input.fd);
	return MIN(result, 0);
}

int plan__add_host(struct plan *plan, const struct trace_header *header,
		   const struct piece *first_piece)
{
	struct host host = { .first_piece = first_piece,
			     .first_ts = INT64_MAX,
			     .last_ts = INT64_MIN };

	if (vector__append(&plan->hosts, host) || vector__append(&plan->headers, *header))
		return log__out_of_memory();
	return 0;
}
