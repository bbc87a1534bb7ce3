#include "live/probes/plan.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"
#include "live/probes/plan_entries.h"
#include "live/probes/plan_functions.h"
#include "live/probes/plan_usdt.h"

struct probe_plan probe_plan__create(struct names *names, bool samples_stacks)
{
	return (struct probe_plan){ .names = names, .conditions.samples_stacks = samples_stacks };
}

/* Takes over `*binary`, unless the plan has that file already. Returns its index. */
static int adopt_file(struct probe_plan *plan, struct binary **binary)
{
	size_t count = plan->files.count;

	for (size_t i = 0; i < count; i++)
		if (probe_plan__file(plan, i)->status.st_ino == (*binary)->status.st_ino &&
		    probe_plan__file(plan, i)->status.st_dev == (*binary)->status.st_dev)
			return (int)i;
	if (vector__append(&plan->files, *binary))
		return log__out_of_memory();
	*binary = NULL;
	return (int)count;
}

int probe_plan__add(struct probe_plan *plan, const struct probe_spec *spec,
		    const struct probe_targets *targets)
{
	CLEANUP(locate__close_all) struct binary_vector binaries = { 0 };
	struct plan_request request = { .plan = plan,
					.spec = spec,
					.suggestions = suggestions__for(spec->pattern) };
	size_t count_before = probe_plan__count(plan);
	int error = spec->binary ? locate__named(targets, spec->binary, &binaries)
				 : locate__executables(targets, &binaries);

	if (!plan->files.count)
		plan->conditions = probe_conditions__find(targets, plan->conditions.samples_stacks);
	if (spec->use_return_probe && !plan->conditions.return_probes_pass_seccomp)
		log__warn("-f %s: on this kernel a return probe may kill a process that has a "
			  "seccomp filter",
			  spec->text);
	for (size_t i = 0; i < binaries.count && !error; i++) {
		int file = adopt_file(plan, &binaries.items[i]);

		if (file < 0)
			return file;
		request.file = (uint32_t)file;
		request.binary = probe_plan__file(plan, request.file);
		request.imports = imports__of(request.binary);
		error = spec->is_usdt ? plan_usdt__add(&request) : plan_functions__add(&request);
		imports__free(&request.imports);
	}
	if (!error && request.matches && probe_plan__count(plan) == count_before)
		log__warn("%s %s is ignored: an earlier option probes all that it matches",
			  probe_spec__option(spec), spec->text);
	if (error || request.matches || !request.binary)
		return error;
	return log__fail(ENOENT, "%s %s: no %s matches in %s%s", probe_spec__option(spec),
			 spec->text, spec->is_usdt ? "USDT probe" : "function",
			 request.binary->path,
			 request.suggestions.count ? suggestions__text(&request.suggestions)
						   : "; `weft probes BINARY` lists what there is");
}

void probe_plan__finish(struct probe_plan *plan)
{
	plan_entries__move(plan);
	for (size_t i = 0; i < plan->files.count; i++)
		binary__stop_reading(probe_plan__file(plan, i));
}

void probe_plan__free(struct probe_plan *plan)
{
	locate__close_all(&plan->files);
	vector__free(&plan->probes);
	vector__free(&plan->sites);
	idmap__clear(&plan->site_numbers, NULL);
}
