#include "live/probes/plan_usdt.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"
#include "live/probes/registers.h"
#include "symbols/usdt_notes.h"

/* SystemTap and DTrace write a name's double underscore as a dash. */
static bool is_named(const struct probe_spec *spec, const char *pattern,
		     const struct usdt_note *note)
{
	char dashed[256], *end = dashed;

	for (const char *at = note->name; *at && end < dashed + sizeof(dashed) - 1; at++) {
		if (at[0] == '_' && at[1] == '_') {
			*end++ = '-';
			at++;
		} else {
			*end++ = *at;
		}
	}
	*end = '\0';
	return fnmatch(spec->provider, note->provider, 0) == 0 &&
	       (fnmatch(pattern, note->name, 0) == 0 || fnmatch(pattern, dashed, 0) == 0);
}

/* If the option chooses no arguments, it gets as many of the declared ones as fit. */
static int add_args(struct plan_request *request, const struct usdt_note *note,
		    struct probe_info *info, struct probe_site *site)
{
	const struct probe_spec *spec = request->spec;
	unsigned int declared = registers__count_usdt_args(note->arguments);
	unsigned int count = spec->arg_count ? spec->arg_count : MIN(declared, MAX_PROBE_ARGS);

	for (unsigned int i = 0; i < count; i++) {
		struct arg_choice choice = spec->args[i];
		struct probe_arg arg;

		if (!spec->arg_count) {
			choice.position = i + 1;
			snprintf(choice.name, sizeof(choice.name), "arg%u", choice.position);
		}
		if (choice.position > declared)
			return log__fail(EINVAL, "--usdt %s: %s has %u arguments, so no arg%u",
					 spec->text, note->name, declared, choice.position);
		if (registers__usdt_arg(note->arguments, choice.position, &arg))
			plan_request__add_arg(request, &choice, arg, info, site);
		else
			log__warn("arg%u of %s:%s is left out: weft cannot follow it in '%s'",
				  choice.position, note->provider, note->name, note->arguments);
	}
	return 0;
}

/* The places of one name are one probe, so that any of its ends closes any of its beginnings. */
static int probe_for(struct plan_request *request, const struct usdt_note *note,
		     const struct probe_info *info)
{
	char name[256];

	snprintf(name, sizeof(name), "%s:%s", note->provider, note->name);
	for (size_t i = 0; i < probe_plan__count(request->plan); i++) {
		const struct probe_info *other = probe_plan__probe(request->plan, i);

		if (other->is_usdt && strcmp(other->name->text, name) == 0 &&
		    memcmp(other->arg_names, info->arg_names, sizeof(info->arg_names)) == 0 &&
		    memcmp(other->text_slots, info->text_slots, sizeof(info->text_slots)) == 0)
			return (int)i;
	}
	return plan_request__add_probe(request, name, *info);
}

static int add_site(struct plan_request *request, const struct usdt_note *note,
		    struct planned_site site)
{
	if (plan_request__is_taken(request, note->address))
		return log__fail(EINVAL, "--usdt %s: %s:%s is already probed by an earlier option",
				 request->spec->text, note->provider, note->name);
	if (note->semaphore &&
	    !binary__offset_of(request->binary, note->semaphore, &site.semaphore_offset))
		log__warn("the semaphore of %s:%s is not in the file, so it may never fire",
			  note->provider, note->name);
	return plan_request__add_site(request, note->address, site);
}

static int add_ends(struct plan_request *request, const struct usdt_note_vector *notes,
		    uint16_t probe)
{
	const struct probe_spec *spec = request->spec;
	struct suggestions near = suggestions__for(spec->end_name);
	size_t found = 0;
	int error = 0;

	for (size_t i = 0; i < notes->count && !error; i++) {
		const struct usdt_note *note = &notes->items[i];

		suggestions__consider(&near, note->name);
		if (!is_named(spec, spec->end_name, note))
			continue;
		found++;
		error = add_site(request, note,
				 (struct planned_site){
					 .site = { .probe = probe, .roles = SITE_USDT_END } });
	}
	if (!found)
		return log__fail(ENOENT, "--usdt %s: no probe matches '%s'%s", spec->text,
				 spec->end_name, suggestions__text(&near));
	return error;
}

int plan_usdt__add(struct plan_request *request)
{
	AUTO_VECTOR struct usdt_note_vector notes = { 0 };
	const struct probe_spec *spec = request->spec;
	int error = usdt_notes__read(request->binary, &notes), probe = -1;

	for (size_t i = 0; i < notes.count && !error; i++) {
		const struct usdt_note *note = &notes.items[i];
		struct planned_site site = { .site.roles = spec->end_name ? SITE_USDT_BEGIN
									  : SITE_INSTANT };
		struct probe_info info = { .is_usdt = true };
		int earlier = probe;
		char full_name[256];

		snprintf(full_name, sizeof(full_name), "%s:%s", note->provider, note->name);
		suggestions__consider(&request->suggestions,
				      fnmatch(spec->provider, note->provider, 0) ? full_name
										 : note->name);
		if (!is_named(spec, spec->pattern, note))
			continue;
		request->matches++;
		error = add_args(request, note, &info, &site.site);
		if (error)
			return error;
		probe = probe_for(request, note, &info);
		if (probe < 0)
			return probe;
		if (spec->end_name && earlier >= 0 &&
		    probe_plan__probe(request->plan, (size_t)earlier)->name !=
			    probe_plan__probe(request->plan, (size_t)probe)->name)
			return log__fail(EINVAL,
					 "--usdt %s: a span must begin with one probe, not several",
					 spec->text);
		site.site.probe = (uint16_t)probe;
		error = add_site(request, note, site);
	}
	if (error || !spec->end_name || probe < 0)
		return error;
	return add_ends(request, &notes, (uint16_t)probe);
}
