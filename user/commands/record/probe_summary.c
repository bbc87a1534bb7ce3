#include "commands/record/probe_summary.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"
#include "base/util.h"

/* A probed call takes two traps. This is the order of their cost, not a measurement. */
#define CALL_COST_NS (8 * NS_PER_US)
#define HOT_PERCENT 5
#define HOT_MIN_CALLS 1000
#define MAX_LISTED 10

/* A function and the compiler's copies of it share a name, and the first stands for them all. */
static void add_up_by_name(const struct probe_plan *plan, uint64_t *hits, bool *is_first)
{
	for (size_t i = 0; i < probe_plan__count(plan); i++) {
		size_t first = 0;

		while (probe_plan__probe(plan, first)->name != probe_plan__probe(plan, i)->name)
			first++;
		is_first[i] = first == i;
		if (first != i) {
			hits[first] += hits[i];
			hits[i] = 0;
		}
	}
}

static void list_silent(const struct probe_plan *plan, const uint64_t *hits, const bool *is_first)
{
	char names[MAX_LISTED * (MAX_NAME_LENGTH + 2) + 1] = "", *end = names, more[48] = "";
	size_t count = 0;

	for (size_t i = 0; i < probe_plan__count(plan); i++)
		if (is_first[i] && !hits[i] && count++ < MAX_LISTED)
			end = stpcpy(stpcpy(end, count > 1 ? ", " : ""),
				     probe_plan__probe(plan, i)->name->text);
	if (count > MAX_LISTED)
		snprintf(more, sizeof(more), " and %zu more", count - MAX_LISTED);
	if (count)
		log__print("never fired: %s%s. A call that was inlined cannot be seen", names,
			   more);
}

static void warn_of_hot(const struct probe_plan *plan, const uint64_t *hits, uint64_t elapsed_ns)
{
	for (size_t i = 0; i < probe_plan__count(plan); i++)
		if (hits[i] >= HOT_MIN_CALLS &&
		    hits[i] * CALL_COST_NS * 100 > elapsed_ns * HOT_PERCENT)
			log__warn(
				"%s is hot: it fired %s times, at several microseconds each, which "
				"is enough to distort the run",
				probe_plan__probe(plan, i)->name->text, units__count(hits[i]).text);
}

void probe_summary__print(const struct probe_plan *plan, struct capture *capture,
			  uint64_t elapsed_ns)
{
	uint64_t hits[MAX_PROBES] = { 0 };
	bool is_first[MAX_PROBES];

	capture__count_probe_hits(capture, hits);
	add_up_by_name(plan, hits, is_first);
	list_silent(plan, hits, is_first);
	warn_of_hot(plan, hits, elapsed_ns);
}
