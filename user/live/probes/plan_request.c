#include "live/probes/plan_request.h"

#include <errno.h>

#include "base/log.h"
#include "base/util.h"

#define ADDRESS_BITS 48
#define BEGINNING_ROLES (SITE_ENTRY | SITE_INSTANT | SITE_USDT_BEGIN | SITE_USDT_END)

_Static_assert(PROBE_INFO_ARGS == MAX_PROBE_ARGS, "a probe names each argument of its sites");

int plan_request__add_probe(struct plan_request *request, const char *name, struct probe_info info)
{
	if (probe_plan__count(request->plan) == MAX_PROBES)
		return log__fail(E2BIG, "%s %s: that makes more than %d probes in all",
				 probe_spec__option(request->spec), request->spec->text,
				 MAX_PROBES);
	info.name = names__intern_bytes(request->plan->names, name);
	if (vector__append(&request->plan->probes, info))
		return log__out_of_memory();
	return (int)probe_plan__count(request->plan) - 1;
}

static uint64_t key_of(const struct plan_request *request, uint64_t address, bool is_return_probe)
{
	uint64_t file_bits = (uint64_t)request->file << (ADDRESS_BITS + 1);
	uint64_t return_bit = is_return_probe ? 1ULL << ADDRESS_BITS : 0;

	return file_bits | return_bit | address;
}

static struct planned_site *site_at(struct plan_request *request, uint64_t address,
				    bool is_return_probe)
{
	uintptr_t number = (uintptr_t)idmap__get(&request->plan->site_numbers,
						 key_of(request, address, is_return_probe));

	return number ? &request->plan->sites.items[number - 1] : NULL;
}

struct probe_site *plan_request__site_at(struct plan_request *request, uint64_t address)
{
	struct planned_site *planned = site_at(request, address, false);

	return planned ? &planned->site : NULL;
}

struct planned_site *plan_request__return_probe_at(struct plan_request *request, uint64_t address)
{
	return site_at(request, address, true);
}

bool plan_request__is_taken(struct plan_request *request, uint64_t address)
{
	const struct planned_site *planned = site_at(request, address, false);

	return planned && (planned->site.roles & BEGINNING_ROLES);
}

int plan_request__add_site(struct plan_request *request, uint64_t address, struct planned_site site)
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
	if (vector__append(&plan->sites, site) ||
	    idmap__put(&plan->site_numbers, key_of(request, address, site.is_return_probe),
		       (void *)plan->sites.count))
		return log__out_of_memory();
	return 0;
}

void plan_request__add_arg(struct plan_request *request, const struct arg_choice *choice,
			   struct probe_arg arg, struct probe_info *info, struct probe_site *site)
{
	uint8_t index = site->arg_count++;
	uint8_t slot = site->text_args[0] ? 1 : 0;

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
