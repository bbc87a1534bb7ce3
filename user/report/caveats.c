#include "report/caveats.h"

#include <stdarg.h>

#include "analysis/change.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"

#define SENTENCE_SIZE 512
#define NAME_SIZE 128

#define say(json, ...) caveats__say(json, "WARNING", __VA_ARGS__)

void caveats__say(struct json *json, const char *label, const char *format, ...)
{
	char sentence[SENTENCE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(sentence, sizeof(sentence), format, args);
	va_end(args);
	if (json) {
		json__text(json, NULL, sentence);
		return;
	}
	printf("%s: ", label);
	text__print(stdout, sentence, 0);
	putchar('\n');
}

void caveats__say_omitted(struct json *json, const uint64_t omitted[OMISSION_KINDS])
{
	for (int kind = 0; kind < OMISSION_KINDS; kind++)
		if (omitted[kind] && kind != OMITTED_RETIMED)
			say(json, "%s.", omission__describe(kind, omitted[kind]).text);
}

void caveats__say_of_functions(struct json *json, const struct function_table *functions)
{
	if (functions->dropped_count)
		say(json,
		    "there are over %s functions. %s light ones were forgotten, so the times of "
		    "any that came back are low.",
		    units__count(functions->limit).text,
		    units__count(functions->dropped_count).text);
}

static void say_gaps(struct json *json, const struct report *report)
{
	char kinds[SENTENCE_SIZE];
	size_t length = 0;

	for (int kind = 0; kind < LOSS_KINDS; kind++)
		if (report->lost_in_gaps[kind])
			length += (size_t)snprintf(kinds + length, sizeof(kinds) - length,
						   "%s%s %s", length ? ", " : "",
						   units__count(report->lost_in_gaps[kind]).text,
						   loss_names[kind]);
	if (length)
		say(json,
		    "%s events were lost (%s). Counts are low, and time in the gaps is \"other\".",
		    units__count(report__total_lost_in_gaps(report)).text, kinds);
	if (report->has_uncounted_loss)
		say(json, "events were lost that this trace does not count. "
			  "Time in the gaps is \"other\".");
}

static void say_min_duration(struct json *json, const struct report *report)
{
	uint64_t longest_ns = 0;

	for (size_t i = 0; i < report->host_count; i++) {
		const char *ns = trace_header__option(&report->hosts[i].header, "--min-duration ");

		if (ns)
			longest_ns = MAX(longest_ns, strtoull(ns, NULL, 10));
	}
	if (longest_ns)
		say(json,
		    "--min-duration left out calls shorter than %s. The tables of syscalls, spans, "
		    "files and peers count only the rest.",
		    units__time(longest_ns).text);
}

static void say_of_waiting_stacks(struct json *json, const struct report *report)
{
	bool has_stacks = false;

	for (size_t i = 0; i < report->host_count; i++)
		has_stacks |= trace_header__option(&report->hosts[i].header, "--stacks") != NULL;
	if (has_stacks && !report->is_complete)
		say(json, "stacks that were waiting for names, as a JVM's do and all with "
			  "--debuginfod, are missing.");
}

static void say_of_report(struct json *json, const struct report *report)
{
	say_gaps(json, report);
	if (!report->is_complete || report->damaged_chunks)
		say(json, "the trace is %s; this covers its whole chunks.",
		    report->is_complete ? "damaged" : "cut short");
	say_of_waiting_stacks(json, report);
	caveats__say_omitted(json, report->omitted);
	caveats__say_of_functions(json, &report->profile.functions);
	say_min_duration(json, report);
	if (report->paths.has_failed)
		say(json, "the critical path is left out, for want of room to work it out.");
}

static bool overlaps_itself(const struct subject *subject)
{
	for (int side = 0; side < SIDES; side++)
		for (const struct measurement *run = subject->runs[side]; run; run = run->next)
			if (run->ns > run->elapsed_ns)
				return true;
	return false;
}

/* Overlapping phases are added up, so more ranks can look slower even if they finish sooner. */
static void say_uneven_overlap(struct json *json, const struct comparison *comparison)
{
	for (size_t i = 0; i < comparison__count(comparison); i++) {
		const struct subject *subject = comparison__subject(comparison, i);
		const struct side_summary *base, *later;
		struct change change;
		char name[NAME_SIZE];

		if (!overlaps_itself(subject))
			continue;
		change = change__of(subject);
		base = &change.sides[SIDE_BASE];
		later = &change.sides[SIDE_NEW];
		if (!base->runs || !later->runs || base->count == later->count)
			continue;
		text__clean_into(name, sizeof(name), subject->name->text);
		say(json,
		    "phases named '%s' overlap and are added up, %.0f in the base and %.0f in the "
		    "new. "
		    "By the clock, they took %s and %s.",
		    name, base->count, later->count, units__time((uint64_t)base->elapsed_ns).text,
		    units__time((uint64_t)later->elapsed_ns).text);
		return;
	}
}

static void say_of_comparison(struct json *json, const struct comparison *comparison)
{
	const size_t *sampled = comparison->function_runs.counts;

	if (comparison->lost_in_gaps)
		say(json, "%s events were lost in these runs.",
		    units__count(comparison->lost_in_gaps).text);
	if (comparison->incomplete_runs)
		say(json, "%s of the traces are cut short or damaged.",
		    units__count(comparison->incomplete_runs).text);
	caveats__say_omitted(json, comparison->omitted);
	say_uneven_overlap(json, comparison);
	if (sampled[SIDE_BASE] + sampled[SIDE_NEW] &&
	    (sampled[SIDE_BASE] < comparison->runs[SIDE_BASE] ||
	     sampled[SIDE_NEW] < comparison->runs[SIDE_NEW]))
		say(json, "only %zu base and %zu new runs have stacks, so functions are %s.",
		    sampled[SIDE_BASE], sampled[SIDE_NEW],
		    sampled[SIDE_BASE] && sampled[SIDE_NEW] ? "compared in those alone"
							    : "not compared");
}

void caveats__print_of_report(const struct report *report)
{
	say_of_report(NULL, report);
}

void caveats__print_of_comparison(const struct comparison *comparison)
{
	say_of_comparison(NULL, comparison);
}

void caveats__write_of_report(struct json *json, const struct report *report)
{
	json__array(json, "warnings");
	say_of_report(json, report);
	json__end_array(json);
}

void caveats__write_of_comparison(struct json *json, const struct comparison *comparison)
{
	json__array(json, "warnings");
	say_of_comparison(json, comparison);
	json__end_array(json);
}

void caveats__print_notes(const uint64_t omitted[OMISSION_KINDS])
{
	if (omitted[OMITTED_RETIMED])
		printf("\nNote: %s.\n",
		       omission__describe(OMITTED_RETIMED, omitted[OMITTED_RETIMED]).text);
}

void caveats__write_omitted(struct json *json, const uint64_t omitted[OMISSION_KINDS])
{
	json__integer(json, omissions[OMITTED_RETIMED].key, omitted[OMITTED_RETIMED]);
	json__object(json, "left_out");
	for (int kind = 0; kind < OMISSION_KINDS; kind++)
		if (kind != OMITTED_RETIMED)
			json__integer(json, omissions[kind].key, omitted[kind]);
	json__end_object(json);
}
