#include "report/why/text.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "report/functions_text.h"
#include "report/phrases.h"
#include "report/table.h"
#include "report/why/answer.h"
#include "report/why/notes.h"
#include "report/why/wakers.h"

#define CELL_BYTES 44
#define STEP_ROWS_FACTOR 3
/* The path touches for an instant many commands that it does not wait for. */
#define STEP_SIZE_RATIO 1000
#define PARALLELISM_ROWS 10
#define FULL_BAR "########################"
#define SPLIT_HEADINGS \
	"on the path|share|?running|?runnable|?input|?output|?lock|?child|?sleep|?other"

struct page_of_text {
	const struct explanation *explanation;
	struct graph *graph;
	size_t rows;
};

static void add_end(struct table *table, const char *text)
{
	char end[CELL_BYTES];

	table__text(table, text ? text__keep_end(end, sizeof(end), text) : NULL);
}

static void add_host(const struct page_of_text *page, struct table *table, uint16_t host)
{
	const struct trace_header *headers = page->explanation->survey->headers;

	table__text(table, headers->host_count > 1 ? headers[host].host : NULL);
}

static void add_optional_time(struct table *table, uint64_t ns)
{
	table__text(table, ns ? units__time(ns).text : NULL);
}

static void add_share(const struct page_of_text *page, struct table *table, uint64_t ns)
{
	table__time(table, ns);
	table__cell(table, "%.1f%%", percent_of(ns, page->explanation->summary.total_ns));
}

static void add_split(const struct page_of_text *page, struct table *table,
		      const struct cause_group *group)
{
	add_share(page, table, group->ns);
	for (int part = 0; part < PARTS; part++)
		add_optional_time(table, group->time.ns[part]);
}

static void print_threads(const struct page_of_text *page)
{
	const struct cause_groups *threads = &page->explanation->tables.threads;
	struct table table = table__start("Threads", "<*name|tid|?<host|" SPLIT_HEADINGS);

	for (size_t i = 0; i < MIN(threads->rows.count, page->rows); i++) {
		struct graph_thread thread = graph__thread(page->graph, threads->rows.items[i].id);

		table__text(&table, graph__label(page->graph, threads->rows.items[i].id).text);
		table__cell(&table, "%u", thread.tid);
		add_host(page, &table, thread.host);
		add_split(page, &table, &threads->rows.items[i]);
	}
	table__finish(&table, threads->rows.count);
}

static void print_programs(const struct page_of_text *page)
{
	const struct cause_groups *programs = &page->explanation->tables.programs;
	struct table table = table__start("Programs", "<name|processes|" SPLIT_HEADINGS);

	for (size_t i = 0; i < MIN(programs->rows.count, page->rows); i++) {
		table__text(&table, programs->rows.items[i].heaviest->program->text);
		table__cell(&table, "%s%s", units__count(programs->rows.items[i].member_count).text,
			    programs->rows.items[i].has_folded ? "+" : "");
		add_split(page, &table, &programs->rows.items[i]);
	}
	table__finish(&table, programs->rows.count);
}

static void print_processes(const struct page_of_text *page)
{
	const struct cause_groups *processes = &page->explanation->tables.processes;
	struct table table = table__start(
		"Processes", "<*name|pid|?<host|?rank|on the path|share|<command line");

	for (size_t i = 0; i < MIN(processes->rows.count, page->rows); i++) {
		struct graph_process process =
			graph__process(page->graph, processes->rows.items[i].id);
		char cmdline[CMDLINE_SIZE];

		table__text(&table, process.program ? process.label.text : NULL);
		table__cell(&table, "%u", process.pid);
		add_host(page, &table, process.host);
		table__text(&table,
			    process.rank.is_known ? units__count(process.rank.number).text : NULL);
		add_share(page, &table, processes->rows.items[i].ns);
		table__command_line(&table, graph__text(page->graph, process.cmdline, cmdline));
	}
	table__finish(&table, processes->rows.count);
}

static void print_resources(const struct page_of_text *page)
{
	const struct cause_groups *resources = &page->explanation->tables.resources;
	struct table table =
		table__start("Resources", "<kind|<*name|?<host|on the path|share|?in its holder");

	for (size_t i = 0; i < MIN(resources->rows.count, page->rows); i++) {
		const struct cause_group *group = &resources->rows.items[i];
		struct holder_label holder = cause_group__holder_label(group, page->graph);
		union resource_space space;
		const struct resource *resource = cause_group__resource(group, page->graph, &space);

		table__text(&table, resource_kind_names[resource->kind]);
		if (*holder.text)
			table__text(&table, holder.text);
		else
			add_end(&table, resource->name);
		add_host(page, &table, group->heaviest->host);
		add_share(page, &table, group->ns);
		add_optional_time(&table, group->held_ns);
	}
	table__finish(&table, resources->rows.count);
}

static void add_build_step(const struct page_of_text *page, struct table *table,
			   const struct cause_group *step)
{
	struct graph_process process = graph__process(page->graph, step->id);
	struct graph_process mostly_in = graph__process(
		page->graph, graph__thread(page->graph, step->heaviest->thread).process);
	uint64_t start_ns = page->explanation->survey->start_ns;
	char text[CMDLINE_SIZE];

	table__time(table, process.start_ns - MIN(process.start_ns, start_ns));
	add_share(page, table, step->ns);
	/* A cause that was folded has only its program. */
	if (mostly_in.program)
		table__text(table, mostly_in.label.text);
	else
		table__text(table, step->heaviest->program ? step->heaviest->program->text : NULL);
	add_end(table, graph__text(page->graph, process.target, text));
	table__command_line(table, graph__text(page->graph, process.cmdline, text));
}

/* The longest ones, in the order in which they ran. */
static void print_build_steps(const struct page_of_text *page)
{
	const struct cause_groups *steps = &page->explanation->tables.build_steps;
	CLEANUP(ranking__free)
	struct ranking longest = ranking__empty(page->rows * STEP_ROWS_FACTOR);
	struct table table = table__start(
		"The build's commands", "began at|on the path|share|<*mostly in|?<target|<command");
	AUTO_VECTOR struct u64_vector places = { 0 };

	for (size_t i = 0; i < steps->rows.count; i++)
		graph__check(page->graph, ranking__add(&longest, steps->rows.items[i].ns, i));
	ranking__finish(&longest);
	for (size_t i = 0;
	     i < ranking__count(&longest) &&
	     longest.rows.items[i].weight > longest.rows.items->weight / STEP_SIZE_RATIO;
	     i++)
		graph__check_memory(page->graph,
				    vector__append(&places, ranking__index(&longest, i)));
	vector__sort(&places, u64__compare);
	vector__for_each (&places, place)
		add_build_step(page, &table, &steps->rows.items[*place]);
	table__finish(&table, steps->rows.count);
}

static void print_parallelism(const struct page_of_text *page)
{
	const struct path_survey *survey = page->explanation->survey;
	struct table table = table__start("Parallelism", "from|CPUs in use|commands|<");
	struct parallelism_point points[PARALLELISM_ROWS];
	double most = 1;

	parallelism__sample(&survey->parallelism, page->explanation->range, points,
			    PARALLELISM_ROWS);
	for (size_t i = 0; i < PARALLELISM_ROWS; i++)
		most = fmax(most, points[i].busy[BUSY_BUILD_STEPS]);
	for (const struct parallelism_point *point = points; point < points + PARALLELISM_ROWS;
	     point++) {
		table__time(&table, point->start_ns - MIN(point->start_ns, survey->start_ns));
		table__cell(&table, "%.1f", point->busy[BUSY_CPUS]);
		table__cell(&table, "%.1f", point->busy[BUSY_BUILD_STEPS]);
		table__cell(&table, "%.*s",
			    (int)lround(point->busy[BUSY_BUILD_STEPS] / most *
					(double)strlen(FULL_BAR)),
			    FULL_BAR);
	}
	table__finish(&table, 0);
}

static void print_stragglers(const struct page_of_text *page)
{
	struct table table = table__start("Ranks", "<in|<rank|rounds|came last|others waited");
	uint64_t count = 0;

	vector__for_each (&page->explanation->stragglers, straggling) {
		count += straggling->ranks.count;
		for (size_t i = 0; i < MIN(straggling->ranks.count, page->rows); i++) {
			const struct late_rank *rank = &straggling->ranks.items[i];

			add_end(&table, straggling->name->text);
			table__text(
				&table,
				why_answer__rank(rank, page->explanation->survey->headers).text);
			table__count(&table, straggling->rounds);
			table__count(&table, rank->times_last);
			table__time(&table, rank->others_waited_ns);
		}
	}
	table__finish(&table, count);
}

static void add_figure(struct table *table, const struct spark_task *task, enum task_figure figure)
{
	if (task->figures[figure] == UNKNOWN_FIGURE)
		table__text(table, "unknown");
	else if (figure == TASK_SHUFFLE_READ_BYTES)
		table__size(table, (uint64_t)task->figures[figure]);
	else
		table__time(table, (uint64_t)task->figures[figure]);
}

static void print_stages(const struct page_of_text *page)
{
	struct table table = table__start("Spark stages, and the slowest task of each",
					  "stage|tasks|median|max|task|<executor|GC|shuffle fetch|"
					  "shuffle write|shuffle read");
	uint64_t count = 0;

	vector__for_each (&page->explanation->survey->stages.list, stage) {
		const struct spark_task *task = &(*stage)->slowest;

		if (!(*stage)->is_asked || count++ >= page->rows)
			continue;
		table__cell(&table, "%" PRId64, task->stage);
		table__count(&table, (*stage)->durations.count);
		table__time(&table, (*stage)->median_ns);
		table__time(&table, task->duration_ns);
		table__cell(&table, "%" PRId64, task->id);
		table__text(&table, task->executor->text);
		for (int figure = 0; figure < TASK_FIGURES; figure++)
			add_figure(&table, task, figure);
	}
	table__finish(&table, count);
}

void why_text__print(const struct explanation *explanation, size_t rows)
{
	const struct page_of_text page = { explanation, explanation->survey->graph, rows };
	const struct path_tables *tables = &explanation->tables;

	why_answer__print(stdout, explanation);
	why_notes__warn(NULL, explanation);
	why_notes__say(NULL, explanation);
	if (tables->build_steps.rows.count) {
		print_build_steps(&page);
		print_parallelism(&page);
	}
	print_stragglers(&page);
	print_stages(&page);
	print_threads(&page);
	print_processes(&page);
	if (tables->processes.rows.count > MAX(rows, tables->programs.rows.count))
		print_programs(&page);
	print_resources(&page);
	graph__check(page.graph, functions_text__tables(&explanation->tally.functions, rows));
	why_wakers__print(explanation, rows);
}
