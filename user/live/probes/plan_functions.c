#include "live/probes/plan_functions.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "base/util.h"
#include "live/probes/clones.h"
#include "live/probes/exits.h"
#include "live/probes/function_code.h"
#include "live/probes/method.h"
#include "live/probes/registers.h"
#include "symbols/demangle.h"

DEFINE_VECTOR(symbol_vector, const struct symbol *);

/* `shape` is NULL if the function's code is not understood. */
static enum probe_method choose_method(struct plan_request *request, const struct symbol *function,
				       const char *name, const struct function_shape *shape)
{
	enum probe_method method;

	if (request->spec->entry_only || probe_method__has_no_caller(request->binary, function))
		return BY_ENTRY_ONLY;
	if (request->spec->use_return_probe)
		return BY_RETURN_PROBE;
	method = probe_method__choose(&request->plan->conditions, &request->imports, function,
				      shape);
	if (method == BY_ENTRY_ONLY)
		log__warn("the returns of %s cannot be found safely, so only its calls are marked; "
			  "@uretprobe times it, if nothing throws through it",
			  name);
	return method;
}

static int add_exits(struct plan_request *request, const struct function_shape *shape,
		     enum probe_method method, struct probe_site entry)
{
	struct planned_site site = { .site = { .probe = entry.probe,
					       .roles = SITE_EXIT | SITE_EXIT_RETURNED } };
	int error = 0;

	site.is_return_probe = method == BY_RETURN_PROBE;
	if (site.is_return_probe)
		return plan_request__add_site(request, shape->entry, site);
	for (size_t i = 0; i < shape->exits.count && !error; i++) {
		const struct function_exit *exit = &shape->exits.items[i];

		site.site.roles = SITE_EXIT | (exit->is_jump ? SITE_EXIT_BY_JUMP : 0) |
				  (entry.roles & SITE_GO);
		error = plan_request__add_site(request, exit->address, site);
	}
	return error;
}

static int add_probe(struct plan_request *request, const char *name, struct clone_name clone,
		     const struct function_shape *shape, enum probe_method method)
{
	const struct probe_spec *spec = request->spec;
	bool is_go = binary__traits(request->binary).is_go;
	struct probe_info info = {
		.reenters = shape->reenters,
		.uses_return_probe = method == BY_RETURN_PROBE,
		.is_fragment = clone.is_fragment,
		.wants_result = spec->wants_result && !clone.changes_signature,
		.result_is_32_bits =
			spec->result_type == VALUE_I32 || spec->result_type == VALUE_U32,
		.result_is_unsigned = spec->result_type == VALUE_U32,
	};
	struct planned_site entry = {
		.site.roles = method == BY_ENTRY_ONLY ? SITE_INSTANT : SITE_ENTRY,
		.site.reenters = info.reenters,
		.site.uses_return_probe = info.uses_return_probe,
	};
	int index, error;

	/* Go's names have a package. The C functions of a cgo program keep C's conventions. */
	if (is_go && strchr(name, '.'))
		entry.site.roles |= SITE_GO;
	for (uint8_t i = 0; i < spec->arg_count && !clone.changes_signature; i++)
		plan_request__add_arg(
			request, &spec->args[i],
			registers__function_arg(spec->args[i].position, entry.site.roles & SITE_GO),
			&info, &entry.site);
	if ((entry.site.roles & SITE_GO) && (entry.site.text_args[0] || spec->use_return_probe))
		return log__fail(EINVAL, "-f %s: %s", spec->text,
				 spec->use_return_probe ? "a return probe would crash a Go program"
							: "Go's strings cannot be read");
	index = plan_request__add_probe(request, name, info);
	if (index < 0)
		return index;
	entry.site.probe = (uint16_t)index;
	error = plan_request__add_site(request, shape->entry, entry);
	if (error || method == BY_ENTRY_ONLY)
		return error;
	return add_exits(request, shape, method, entry.site);
}

/* One that the user asked for with its suffix is taken as a function of its own. */
static struct clone_name clone_name_of(const struct plan_request *request, const char *symbol)
{
	struct clone_name clone = clone_name__parse(symbol);
	AUTO_FREE char *base = strndup(symbol, clone.base_length);

	if (base && !binary__traits(request->binary).is_go &&
	    matching__symbol(request->spec->pattern, base))
		return clone;
	return (struct clone_name){ .base_length = strlen(symbol) };
}

static int add_function(struct plan_request *request, const struct symbol *function,
			const char *symbol)
{
	struct clone_name clone = clone_name_of(request, symbol);
	AUTO_FREE char *base = strndup(symbol, clone.base_length);
	AUTO_FREE char *plain = base ? demangle(base, false) : NULL;
	const char *name = plain ? plain : base;
	struct function_shape shape = { 0 };
	bool understood = exits__find(request->binary, function, &shape);
	int error = base ? 0 : log__out_of_memory();

	if (!error && !plan_request__is_taken(request, shape.entry)) {
		enum probe_method method =
			choose_method(request, function, name, understood ? &shape : NULL);

		if (clone.changes_signature &&
		    (request->spec->arg_count || request->spec->wants_result))
			log__warn("calls of %s that go to the compiler's copy %s have no arguments "
				  "or result, since it may have moved them",
				  name, symbol);
		error = add_probe(request, name, clone, &shape, method);
	}
	vector__free(&shape.exits);
	return error;
}

/* A call that enters the function and goes on into its fragment must count once. */
static void link_heads(struct plan_request *request, const struct symbol *fragment)
{
	struct probe_site *site = plan_request__site_at(request, fragment->address);
	size_t count;
	const struct symbol *symbols = symbol_table__all(binary__symbols(request->binary), &count);

	if (site->has_fragments_or_heads ||
	    !probe_plan__probe(request->plan, site->probe)->is_fragment)
		return;
	site->has_fragments_or_heads = true;
	for (const struct symbol *head = symbols; head < symbols + count; head++) {
		struct probe_site *head_site;

		if (!clones__leads_into(request->binary, head, fragment))
			continue;
		if (site->head_count == MAX_FRAGMENT_HEADS) {
			log__warn("calls that go from %s into %s count twice", head->name,
				  fragment->name);
			continue;
		}
		/* A cold fragment calls this one on its function's behalf, and has no probe. */
		head_site = plan_request__site_at(request, head->address);
		if (head_site)
			head_site->has_fragments_or_heads = true;
		site->heads[site->head_count++] = (struct fragment_head){
			.offset = (int32_t)(head->address - fragment->address),
			.size = (uint32_t)head->size,
			.probe = head_site ? head_site->probe : MAX_PROBES,
		};
	}
}

static int add_place(struct plan_request *request, uint64_t address)
{
	const struct symbol *function =
		symbol_table__find(binary__symbols(request->binary), address);
	const char *name = request->spec->pattern;

	request->matches++;
	if (function && function->address == address)
		return add_function(request, function, function->name ? function->name : name);
	if (!function || !function_code__starts_instruction(request->binary, function, address))
		return log__fail(EINVAL,
				 "-f %s: no instruction of a known function starts there in %s",
				 request->spec->text, request->binary->path);
	if (plan_request__is_taken(request, address))
		return 0;
	return add_probe(request, name, (struct clone_name){ 0 },
			 &(struct function_shape){ .entry = address }, BY_ENTRY_ONLY);
}

static bool parse_hex(const char *text, uint64_t *value)
{
	char *end = NULL;

	if (text && text__starts_with(text, "0x"))
		*value = strtoull(text, &end, 16);
	return end && !*end;
}

/* `with_clones` is false for FUNCTION+OFFSET, since an offset means nothing in a clone. */
static bool is_wanted(const struct plan_request *request, const char *pattern, bool with_clones,
		      const struct symbol *symbol)
{
	struct clone_name clone;

	if (!symbol->name)
		return false;
	clone = clone_name__parse(symbol->name);
	if (clone.is_cold)
		return strcmp(pattern, symbol->name) == 0;
	if (with_clones && symbol->name[clone.base_length] &&
	    symbol->name[clone_name_of(request, symbol->name).base_length])
		return true;
	return matching__symbol(pattern, symbol->name);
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

/* A function with several names counts once. They are in the order of their addresses. */
static size_t count_places(const struct symbol_vector *matched)
{
	size_t places = 0;

	for (size_t i = 0; i < matched->count; i++) {
		const struct symbol *symbol = matched->items[i];
		bool is_alias = i > 0 && symbol->address == matched->items[i - 1]->address;

		if (!symbol->is_ifunc && !is_alias)
			places++;
	}
	return places;
}

static int add_matched(struct plan_request *request, const struct symbol_vector *matched,
		       uint64_t offset)
{
	size_t places = count_places(matched);
	int error = 0;

	if (places > MAX_PROBES)
		return log__fail(
			E2BIG,
			"-f %s: that matches %s functions, and the limit is %s; narrow the glob",
			request->spec->text, units__count(places).text,
			units__count(MAX_PROBES).text);
	for (size_t i = 0; i < matched->count && !error; i++) {
		const struct symbol *symbol = matched->items[i];

		if (symbol->is_ifunc)
			error = explain_ifunc(request, symbol->name, !places);
		else if (offset)
			error = add_place(request, symbol->address + offset);
		else
			error = add_function(request, symbol, symbol->name);
	}
	for (size_t i = 0; i < matched->count && !error; i++)
		if (plan_request__is_taken(request, matched->items[i]->address))
			link_heads(request, matched->items[i]);
	request->matches += matched->count;
	return error;
}

int plan_functions__add(struct plan_request *request)
{
	AUTO_VECTOR struct symbol_vector matched = { 0 };
	AUTO_FREE char *pattern = strdup(request->spec->pattern);
	size_t count;
	const struct symbol *symbols = symbol_table__all(binary__symbols(request->binary), &count);
	char *plus = pattern ? strrchr(pattern, '+') : NULL;
	uint64_t offset = 0, unused;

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
		if (is_wanted(request, pattern, !offset, symbol) &&
		    vector__append(&matched, symbol))
			return log__out_of_memory();
	if (!matched.count)
		suggest_functions(request, symbols, count);
	return add_matched(request, &matched, offset);
}
