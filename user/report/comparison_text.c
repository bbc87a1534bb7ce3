#include "report/comparison_text.h"

#include <math.h>

#include "analysis/path_growth.h"
#include "base/text.h"
#include "base/units.h"
#include "base/util.h"
#include "report/caveats.h"
#include "report/comparison_rows.h"
#include "report/functions_text.h"
#include "report/headline.h"
#include "report/page.h"
#include "report/phrases.h"
#include "report/table.h"
#include "report/why/sentences.h"

#define FUNCTION_ROWS 20

static void print_answer(const struct comparison *comparison)
{
	caveats__print_of_comparison(comparison);
	headline__print(stdout, comparison);
	printf("\n%zu base run%s against %zu new. ", comparison->runs[SIDE_BASE],
	       comparison->runs[SIDE_BASE] == 1 ? "" : "s", comparison->runs[SIDE_NEW]);
	puts(comparison->runs[SIDE_BASE] == 1 || comparison->runs[SIDE_NEW] == 1
		     ? "With one run on a side the noise is unknown; give several to tell."
		     : "Times are medians, with their spread.");
}

static void print_growth(const struct change *change, const struct path_growth *growth)
{
	fputs("  ", stdout);
	text__print(stdout, change->subject->is_whole ? "COMMAND" : change->subject->name->text, 0);
	printf(": %s %s of ", units__time(path_growth__size(growth)).text,
	       growth->ns[SIDE_NEW] > growth->ns[SIDE_BASE] ? "more" : "less");
	text__print(stdout, path_sentences__item(growth->item).text, 0);
	putchar('\n');
}

static void print_growths(const struct comparison *comparison)
{
	const char *heading = "\nWhere the critical path changed\n";

	for (size_t i = 0; i < comparison__count(comparison); i++) {
		const struct subject *subject = comparison__subject(comparison, i);
		struct path_growth growths[MAX_GROWTHS];
		struct change change;

		if (!subject->runs[SIDE_NEW] || !subject->runs[SIDE_NEW]->path_item_count)
			continue;
		change = change__of(subject);
		for (size_t j = 0, count = path_growth__find(&change, growths); j < count; j++) {
			fputs(heading, stdout);
			heading = "";
			print_growth(&change, &growths[j]);
		}
	}
}

static void add_cause(struct table *table, const struct change *change, int part)
{
	double grown;

	if (part == PARTS) {
		table__text(table, "-");
		return;
	}
	grown = change->sides[SIDE_NEW].part_ns[part] - change->sides[SIDE_BASE].part_ns[part];
	table__cell(table, "%s %c%s", part_phrases[part], grown < 0 ? '-' : '+',
		    units__time((uint64_t)fabs(grown)).text);
}

static void add_side(struct table *table, const struct distribution *side)
{
	table__time(table, (uint64_t)side->median_ns);
	table__cell(table, isnan(side->spread_ns) ? "-" : "+/-%.1f%%",
		    side->median_ns > 0 ? 100 * side->spread_ns / side->median_ns : 0);
}

static void add_finding(struct table *table, const struct finding *finding)
{
	if (isnan(finding->percent))
		table__text(table, NULL);
	else
		table__cell(table, "%+.1f%%", finding->percent);
	if (finding->is_too_noisy)
		table__cell(table, "noise hides %.0f%%", ceil(finding->detectable_percent));
	else if (finding->verdict == VERDICT_UNMEASURED)
		table__text(table, NULL);
	else
		table__text(table, verdict_names[finding->verdict]);
}

static int print_changes(const struct comparison *comparison, enum row_list list)
{
	static const char *const titles[LISTS] = { "Phases", "Phases by host", "Spans" };
	CLEANUP(ranking__free) struct ranking rows = ranking__empty(PAGE_ROWS);
	int error = comparison_rows__choose(comparison, list, &rows);
	struct table table = table__start(
		titles[list], "<name|?<host|base|spread|new|spread|change|<verdict|"
			      "?CPU|?<CPU verdict|<explained by|<and by|?<slowest host");

	for (size_t place = 0; place < ranking__count(&rows) && !error; place++) {
		struct change change = comparison_rows__change_at(comparison, &rows, place);

		table__text(&table, change.subject->name->text);
		table__text(&table, text_or_null(change.subject->host));
		add_side(&table, &change.wall.sides[SIDE_BASE]);
		add_side(&table, &change.wall.sides[SIDE_NEW]);
		add_finding(&table, &change.wall);
		add_finding(&table, &change.cpu);
		add_cause(&table, &change, change.cause);
		add_cause(&table, &change, change.second_cause);
		table__text(&table, text_or_null(change.sides[SIDE_NEW].slowest_host));
	}
	table__finish(&table, comparison_rows__count(comparison, list));
	return error;
}

static void print_functions(const struct function_changes *functions)
{
	static const char *const figures[FUNCTION_FIGURES] = { "own CPU", "CPU with callees",
							       "blocked" };
	struct table table =
		table__start("Functions that moved",
			     "<function|<where|<time|base|spread|new|spread|change|<verdict");
	bool has_changed = false;
	size_t count = 0;

	vector__for_each (functions, change) {
		const struct finding *finding = function_change__main(change);

		has_changed |= change->weight > 0;
		if ((change->weight <= 0 && !finding->is_too_noisy) || count++ >= FUNCTION_ROWS)
			continue;
		functions_text__add_frame(&table, &change->frame);
		table__text(&table, figures[change->main]);
		add_side(&table, &finding->sides[SIDE_BASE]);
		add_side(&table, &finding->sides[SIDE_NEW]);
		add_finding(&table, finding);
	}
	if (functions->count && !has_changed)
		printf("\nNo function changed beyond the noise, of the %s that are large enough to "
		       "judge.\n",
		       units__count(functions->count).text);
	table__finish(&table, count);
}

int comparison_text__print(const struct comparison *comparison)
{
	const char *heading = "\nWhat differs\n";
	int error = 0;

	print_answer(comparison);
	print_functions(&comparison->functions);
	print_growths(comparison);
	for (int list = 0; list < LISTS && !error; list++)
		error = print_changes(comparison, list);
	for (const struct setting *setting = comparison->settings;
	     setting < comparison->settings + SETTING_COUNT; setting++) {
		for (int side = 0; side < SIDES && setting__differs(setting); side++) {
			printf("%s  %-8s %-5s ", heading, side == SIDE_BASE ? setting->name : "",
			       side == SIDE_BASE ? "base" : "new");
			text__print(stdout, setting->values[side], 0);
			putchar('\n');
			heading = "";
		}
	}
	caveats__print_notes(comparison->omitted);
	return error;
}
