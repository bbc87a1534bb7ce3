#include "live/probes/plan_entries.h"

#include "live/probes/late_entry.h"
#include "live/probes/plan_request.h"
#include "live/probes/prologue.h"

/* The function whose calls the site marks, if it does nothing else. */
static const struct symbol *entered_function(const struct plan_request *request,
					     const struct planned_site *planned)
{
	const struct probe_site *site = &planned->site;
	const struct symbol *function;
	uint64_t address;

	if (planned->file != request->file ||
	    (site->roles != SITE_ENTRY && site->roles != SITE_INSTANT) ||
	    probe_plan__probe(request->plan, site->probe)->is_usdt ||
	    !binary__address_of(request->binary, planned->offset, &address))
		return NULL;
	function = symbol_table__find(binary__symbols(request->binary), address);
	return function && function->address == address ? function : NULL;
}

static enum probe_method method_of(const struct probe_site *site)
{
	if (site->roles == SITE_INSTANT)
		return BY_ENTRY_ONLY;
	return site->uses_return_probe ? BY_RETURN_PROBE : BY_EXIT_INSTRUCTIONS;
}

static uint64_t recorded_registers(const struct probe_site *site)
{
	uint64_t registers = 0;

	for (size_t i = 0; i < site->arg_count; i++)
		registers |= REGISTER_BIT(site->args[i].base_register);
	return registers;
}

static void move_entry(struct plan_request *request, struct planned_site *entry, uint64_t address,
		       struct late_entry late)
{
	struct planned_site *return_probe = plan_request__return_probe_at(request, address);

	for (uint32_t i = 1; i <= late.distance; i++)
		if (plan_request__site_at(request, address + i))
			return;
	entry->offset += late.distance;
	entry->site.frame_size = late.frame_size;
	for (size_t i = 0; i < entry->site.head_count; i++)
		entry->site.heads[i].offset -= (int32_t)late.distance;
	if (return_probe)
		return_probe->offset += late.distance;
}

static void move_entries_of_file(struct plan_request *request)
{
	CLEANUP(jump_targets__free) struct jump_targets jumps = jump_targets__of(request->binary);

	vector__for_each (&request->plan->sites, planned) {
		const struct symbol *function = entered_function(request, planned);
		struct late_entry late;

		if (!function)
			continue;
		late = late_entry__find(&request->plan->conditions, &jumps, function,
					method_of(&planned->site),
					recorded_registers(&planned->site));
		move_entry(request, planned, function->address, late);
	}
}

void plan_entries__move(struct probe_plan *plan)
{
	for (uint32_t file = 0; file < plan->files.count; file++)
		move_entries_of_file(&(struct plan_request){
			.plan = plan, .file = file, .binary = probe_plan__file(plan, file) });
}
