#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "probes/confinement.h"
#include "probes/exits.h"
#include "probes/function_code.h"
#include "probes/planning.h"
#include "probes/registers.h"
#include "symbols/demangle.h"

enum method {
	BY_ENTRY_ONLY,
	BY_EXIT_INSTRUCTIONS,
	BY_RETURN_PROBE,
};

/*
 * A return probe is used only where nothing is seen to throw or switch stacks: as the last resort,
 * or for its one trap less in a function that runs no unknown code.
 */
static enum method choose_method(struct plan_request *request, const struct symbol *function,
				 const char *name, bool understood,
				 const struct function_shape *shape)
{
	bool is_safe = request->plan->targets_keep_their_stacks &&
		       !binary__traits(request->binary).unwinds_or_switches_stacks;

	if (request->spec->entry_only)
		return BY_ENTRY_ONLY;
	if (request->spec->use_return_probe)
		return BY_RETURN_PROBE;
	if (is_safe && (!understood || shape->jumps_to_other_file || shape->jumps_through_pointer))
		return BY_RETURN_PROBE;
	if (is_safe && !shape->reenters && !request->plan->samples_stacks &&
	    confinement__holds(request->binary, function))
		return BY_RETURN_PROBE;
	if (understood)
		return BY_EXIT_INSTRUCTIONS;
	log__warn("the returns of %s cannot be found safely, so only its calls are marked; "
		  "@uretprobe times it, "
		  "if nothing throws through it",
		  name);
	return BY_ENTRY_ONLY;
}

static int add_exits(struct plan_request *request, const struct function_shape *shape,
		     enum method method, struct probe_site entry)
{
	struct planned_site site = { .site = { .probe = entry.probe,
					       .roles = SITE_EXIT | SITE_EXIT_RETURNED } };
	int error = 0;

	site.is_return_probe = method == BY_RETURN_PROBE;
	if (site.is_return_probe)
		return plan__add_site(request, shape->entry, site);
	for (size_t i = 0; i < BUFFER_COUNT(&shape->exits, struct function_exit) && !error; i++) {
		const struct function_exit *exit =
			&BUFFER_ITEMS(&shape->exits, struct function_exit)[i];

		site.site.roles = SITE_EXIT | (exit->is_jump ? SITE_EXIT_BY_JUMP : 0) |
				  (entry.roles & SITE_GO);
		error = plan__add_site(request, exit->address, site);
	}
	return error;
}

static int add_probe(struct plan_request *request, const char *name,
		     const struct function_shape *shape, enum method method)
{
	const struct probe_spec *spec = request->spec;
	bool is_go = binary__traits(request->binary).is_go;
	struct probe_info info = {
		.reenters = shape->reenters,
		.uses_return_probe = method == BY_RETURN_PROBE,
		.wants_result = spec->wants_result,
		.result_is_32_bits =
			spec->result_type == VALUE_I32 || spec->result_type == VALUE_U32,
		.result_is_unsigned = spec->result_type == VALUE_U32,
	};
	struct planned_site entry = { .site = {
					      .roles = method == BY_ENTRY_ONLY ? SITE_INSTANT
									       : SITE_ENTRY,
					      .reenters = info.reenters,
					      .uses_return_probe = info.uses_return_probe,
				      } };
	int index, error;

	/* Go's names have a package. The C functions of a cgo program keep C's conventions. */
	if (is_go && strchr(name, '.'))
		entry.site.roles |= SITE_GO;
	for (uint8_t i = 0; i < spec->arg_count; i++)
		plan__add_arg(
			request, &spec->args[i],
			registers__function_arg(spec->args[i].position, entry.site.roles & SITE_GO),
			&info, &entry.site);
	if ((entry.site.roles & SITE_GO) && (entry.site.text_args[0] || spec->use_return_probe))
		return log__fail(EINVAL, "-f %s: %s", spec->text,
				 spec->use_return_probe ? "a return probe would crash a Go program"
							: "Go's strings cannot be read");
	index = plan__add_probe(request, name, info);
	if (index < 0)
		return index;
	entry.site.probe = (uint16_t)index;
	error = plan__add_site(request, shape->entry, entry);
	return error || method == BY_ENTRY_ONLY ? error
						: add_exits(request, shape, method, entry.site);
}

static int add_function(struct plan_request *request, const struct symbol *function,
			const char *fallback_name)
{
	AUTO_FREE char *plain = function->name ? demangle(function->name, false) : NULL;
	const char *name = plain ? plain : function->name ? function->name : fallback_name;
	struct function_shape shape = { 0 };
	bool understood = exits__find(request->binary, function, &shape);
	int error = 0;

	/* The kernel calls it with no return address. */
	if (function->address == request->binary->header.e_entry &&
	    !plan__is_taken(request, shape.entry))
		error = add_probe(request, name, &shape, BY_ENTRY_ONLY);
	else if (!plan__is_taken(request, shape.entry))
		error = add_probe(request, name, &shape,
				  choose_method(request, function, name, understood, &shape));
	buffer__free(&shape.exits);
	return error;
}

static int add_place(struct plan_request *request, uint64_t address)
{
	const struct symbol *function =
		symbol_table__find(binary__symbols(request->binary), address);
	const char *name = request->spec->pattern;

	request->matches++;
	if (function && function->address == address)
		return add_function(request, function, name);
	if (!function || !function_code__starts_instruction(request->binary, function, address))
		return log__fail(EINVAL,
				 "-f %s: no instruction of a known function starts there in %s",
				 request->spec->text, request->binary->path);
	if (plan__is_taken(request, address))
		return 0;
	return add_probe(request, name, &(struct function_shape){ .entry = address },
			 BY_ENTRY_ONLY);
}

static bool parse_hex(const char *text, uint64_t *value)
{
	char *end = NULL;

	if (text && strncmp(text, "0x", 2) == 0)
		*value = strtoull(text, &end, 16);
	return end && !*end;
}

/* A function's .cold part is jumped to, not called. */
static bool is_wanted(const char *pattern, const struct symbol *symbol)
{
	return symbol->name &&
	       (!strstr(symbol->name, ".cold") || strcmp(pattern, symbol->name) == 0) &&
	       matching__symbol(pattern, symbol->name);
}

static void suggest_functions(struct plan_request *request, const struct symbol *symbols,
			      size_t count)
{
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *plain = symbols[i].name ? demangle(symbols[i].name, false) : NULL;

		if (symbols[i].name)
			suggestions__consider(&request->suggestions,
					      plain ? plain : symbols[i].name);
	}
}

static int explain_ifunc(const struct plan_request *request, const char *name, bool is_only_match)
{
	static const char reason[] =
		"is an IFUNC: the symbol is a chooser that runs once, and the code is picked for "
		"each CPU";

	if (is_only_match)
		return log__fail(EINVAL,
				 "-f %s: %s %s. With debug symbols, probe its versions: '__%s_*'",
				 request->spec->text, name, reason, name);
	log__warn("%s is left out, since it %s", name, reason);
	return 0;
}

int plan_functions(struct plan_request *request)
{
	CLEANUP(buffer__free) struct buffer found = { 0 };
	AUTO_FREE char *pattern = strdup(request->spec->pattern);
	size_t count, matches, places = 0;
	const struct symbol *symbols = symbol_table__all(binary__symbols(request->binary), &count),
			    **matched;
	char *plus = pattern ? strrchr(pattern, '+') : NULL;
	uint64_t offset = 0, unused;
	int error = 0;

	if (!pattern)
		return log__out_of_memory();
	/* An address as nm prints it, or failing that a place in the file. */
	if (parse_hex(pattern, &offset)) {
		if (!binary__offset_of(request->binary, offset, &unused))
			binary__address_of(request->binary, offset, &offset);
		return add_place(request, offset);
	}
	if (plus && parse_hex(plus + 1, &offset))
		*plus = '\0';
	for (const struct symbol *symbol = symbols; symbol < symbols + count; symbol++)
		if (is_wanted(pattern, symbol) && buffer__append(&found, &symbol, sizeof(symbol)))
			return log__out_of_memory();
	matched = BUFFER_ITEMS(&found, const struct symbol *);
	matches = BUFFER_COUNT(&found, const struct symbol *);
	for (size_t i = 0; i < matches; i++)
		places += !matched[i]->is_ifunc &&
			  (!i || matched[i]->address != matched[i - 1]->address);
	if (places > MAX_PROBES)
		return log__fail(
			E2BIG,
			"-f %s: that matches %s functions, and the limit is %s; narrow the glob",
			request->spec->text, units__count(places).text,
			units__count(MAX_PROBES).text);
	for (size_t i = 0; i < matches && !error; i++)
		error = matched[i]->is_ifunc ? explain_ifunc(request, matched[i]->name, !places)
			: offset	     ? add_place(request, matched[i]->address + offset)
					     : add_function(request, matched[i], NULL);
	request->matches += matches;
	if (!matches)
		suggest_functions(request, symbols, count);
	return error;
}
