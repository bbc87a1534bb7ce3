#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"
#include "live/probes/planning.h"
#include "live/probes/return_trap.h"
#include "symbols/process_maps.h"

#define BEGINNING_ROLES (SITE_ENTRY | SITE_INSTANT | SITE_USDT_BEGIN | SITE_USDT_END)

_Static_assert(PROBE_INFO_ARGS == MAX_PROBE_ARGS, "a probe names each argument of its sites");

int plan__add_probe(struct plan_request *request, const char *name, struct probe_info info)
{
	if (probe_plan__count(request->plan) == MAX_PROBES)
		return log__fail(E2BIG, "%s %s: that makes more than %d probes in all",
				 probe_spec__option(request->spec), request->spec->text,
				 MAX_PROBES);
	info.name = names__intern_bytes(request->plan->names, name);
	if (buffer__append(&request->plan->probes, &info, sizeof(info)))
		return log__out_of_memory();
	return (int)probe_plan__count(request->plan) - 1;
}

static uint64_t key_of(const struct plan_request *request, uint64_t address, bool is_return_probe)
{
	return (uint64_t)request->file << 49 | (uint64_t)is_return_probe << 48 | address;
}

static struct planned_site *site_at(struct plan_request *request, uint64_t address,
				    bool is_return_probe)
{
	uintptr_t number = (uintptr_t)idmap__get(&request->plan->site_numbers,
						 key_of(request, address, is_return_probe));

	return number ? &BUFFER_ITEMS(&request->plan->sites, struct planned_site)[number - 1]
		      : NULL;
}

struct probe_site *plan__site_at(struct plan_request *request, uint64_t address)
{
	struct planned_site *planned = site_at(request, address, false);

	return planned ? &planned->site : NULL;
}

bool plan__is_taken(struct plan_request *request, uint64_t address)
{
	const struct planned_site *planned = site_at(request, address, false);

	return planned && (planned->site.roles & BEGINNING_ROLES);
}

int plan__add_site(struct plan_request *request, uint64_t address, struct planned_site site)
{
	struct planned_site *existing = site_at(request, address, site.is_return_probe);
	struct probe_plan *plan = request->plan;

	if (existing) {
		uint8_t roles = existing->site.roles | site.site.roles;

		if (site.site.roles & BEGINNING_ROLES)
			existing->site = site.site;
		existing->site.roles = roles;
		return 0;
	}
	site.file = request->file;
	if (!binary__offset_of(request->binary, address, &site.offset))
		return log__fail(ENOEXEC, "%s has no code at %#llx; is it only a debug file?",
				 request->binary->path, (unsigned long long)address);
	if (buffer__append(&plan->sites, &site, sizeof(site)) ||
	    idmap__put(&plan->site_numbers, key_of(request, address, site.is_return_probe),
		       (void *)BUFFER_COUNT(&plan->sites, struct planned_site)))
		return log__out_of_memory();
	return 0;
}

void plan__add_arg(struct plan_request *request, const struct arg_choice *choice,
		   struct probe_arg arg, struct probe_info *info, struct probe_site *site)
{
	uint8_t index = site->arg_count++, slot = site->text_args[0] ? 1 : 0;

	if (choice->type == VALUE_I32 || choice->type == VALUE_U32)
		arg.size = MIN(arg.size, 4);
	if (choice->type != VALUE_NATURAL)
		arg.is_signed = choice->type == VALUE_I32 || choice->type == VALUE_I64;
	site->args[index] = arg;
	info->arg_count = site->arg_count;
	info->arg_names[index] = names__intern(request->plan->names, choice->name);
	if (choice->type == VALUE_TEXT) {
		request->plan->reads_text = true;
		site->text_args[slot] = index + 1;
		info->text_slots[index] = slot + 1;
	}
}

/* Takes over `*binary`, unless the plan has that file already. Returns its index. */
static int adopt_file(struct probe_plan *plan, struct binary **binary)
{
	size_t count = BUFFER_COUNT(&plan->files, struct binary *);

	for (size_t i = 0; i < count; i++)
		if (probe_plan__file(plan, i)->status.st_ino == (*binary)->status.st_ino &&
		    probe_plan__file(plan, i)->status.st_dev == (*binary)->status.st_dev)
			return (int)i;
	if (buffer__append(&plan->files, binary, sizeof(*binary)))
		return log__out_of_memory();
	*binary = NULL;
	return (int)count;
}

static bool keep_their_stacks(const struct probe_targets *targets)
{
	struct binary *program = NULL;
	bool keep = targets->pid_count || targets->command_path;

	for (uint32_t i = 0; keep && i < MAX(targets->pid_count, 1); i++) {
		int error = targets->pid_count
				    ? process_maps__open_executable(targets->pids[i], &program)
				    : binary__open(targets->command_path, "", "", &program);

		keep = !error;
		if (keep) {
			keep = !binary__traits(program).unwinds_or_switches_stacks;
			binary__close(program);
		}
	}
	return keep;
}

int probe_plan__add(struct probe_plan *plan, const struct probe_spec *spec,
		    const struct probe_targets *targets)
{
	CLEANUP(locate__close_all) struct buffer binaries = { 0 };
	struct plan_request request = { .plan = plan,
					.spec = spec,
					.suggestions.wanted = spec->pattern };
	size_t size_before = plan->probes.size;
	int error = spec->binary ? locate__named(targets, spec->binary, &binaries)
				 : locate__executables(targets, &binaries);

	if (!plan->files.size) {
		plan->targets_keep_their_stacks = keep_their_stacks(targets);
		plan->return_probes_pass_seccomp = return_trap__passes_seccomp();
	}
	if (spec->use_return_probe && !plan->return_probes_pass_seccomp)
		log__warn("-f %s: on this kernel a return probe may kill a process that has a "
			  "seccomp filter",
			  spec->text);
	for (size_t i = 0; i < BUFFER_COUNT(&binaries, struct binary *) && !error; i++) {
		int file = adopt_file(plan, &BUFFER_ITEMS(&binaries, struct binary *)[i]);

		if (file < 0)
			return file;
		request.file = (uint32_t)file;
		request.binary = probe_plan__file(plan, request.file);
		error = spec->is_usdt ? plan_usdt(&request) : plan_functions(&request);
	}
	if (!error && request.matches && plan->probes.size == size_before)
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

void probe_plan__free(struct probe_plan *plan)
{
	locate__close_all(&plan->files);
	buffer__free(&plan->probes);
	buffer__free(&plan->sites);
	idmap__clear(&plan->site_numbers, NULL);
}
