#include "report/why/json.h"

#include "report/functions_json.h"
#include "report/json.h"
#include "report/page.h"
#include "report/why/answer.h"
#include "report/why/notes.h"
#include "report/why/subjects_json.h"
#include "report/why/summary_json.h"
#include "report/why/wakers.h"

#define PARALLELISM_POINTS 100

struct writer {
	struct json *json;
	const struct explanation *explanation;
	struct graph *graph;
	const struct trace_header *headers;
};

static void write_rank(struct json *json, struct rank rank)
{
	if (rank.is_known)
		json__integer(json, "rank", rank.number);
	else
		json__text(json, "rank", NULL);
}

static void write_thread(const struct writer *writer, const struct cause_group *group)
{
	struct graph_thread thread = graph__thread(writer->graph, group->id);
	struct json *json = writer->json;

	json__text(json, "host", writer->headers[thread.host].host);
	json__integer(json, "pid", thread.pid);
	json__integer(json, "tid", thread.tid);
	json__text(json, "name", thread.name);
	json__text(json, "label", graph__label(writer->graph, group->id).text);
	split_json__write(json, "time_ns", &group->time);
	json__integer(json, "queued_ns",
		      path_tally__queued_ns(&writer->explanation->tally, group->id));
}

static void write_process(const struct writer *writer, const struct cause_group *group)
{
	struct graph_process process = graph__process(writer->graph, group->id);
	struct json *json = writer->json;
	char text[CMDLINE_SIZE];

	json__text(json, "host", writer->headers[process.host].host);
	json__integer(json, "pid", process.pid);
	json__text(json, "name", process.program ? process.program->text : NULL);
	json__text(json, "label", process.label.text);
	json__text(json, "cmdline", graph__text(writer->graph, process.cmdline, text));
	write_rank(json, process.rank);
}

static void write_build_step(const struct writer *writer, const struct cause_group *group)
{
	struct graph_process process = graph__process(writer->graph, group->id);
	char text[CMDLINE_SIZE];

	write_process(writer, group);
	json__text(writer->json, "target", graph__text(writer->graph, process.target, text));
	json__integer(writer->json, "start_ns", process.start_ns);
}

static void write_program(const struct writer *writer, const struct cause_group *group)
{
	json__text(writer->json, "name", group->heaviest->program->text);
	split_json__write(writer->json, "time_ns", &group->time);
}

static void write_resource(const struct writer *writer, const struct cause_group *group)
{
	union resource_space space;
	const struct resource *resource = cause_group__resource(group, writer->graph, &space);
	struct holder_label holder = cause_group__holder_label(group, writer->graph);

	json__text(writer->json, "kind", resource_kind_names[resource->kind]);
	json__text(writer->json, "name", resource->name);
	json__text(writer->json, "label", *holder.text ? holder.text : resource->name);
	json__text(writer->json, "host", writer->headers[group->heaviest->host].host);
	json__integer(writer->json, "held_ns", group->held_ns);
}

static void write_groups(const struct writer *writer, const char *key,
			 const struct cause_groups *groups, size_t limit,
			 void (*write)(const struct writer *writer,
				       const struct cause_group *group))
{
	json__array(writer->json, key);
	for (size_t i = 0; i < MIN(groups->rows.count, limit); i++) {
		json__object(writer->json, NULL);
		write(writer, &groups->rows.items[i]);
		json__integer(writer->json, "path_ns", groups->rows.items[i].ns);
		json__end_object(writer->json);
	}
	json__end_array(writer->json);
}

static void write_parallelism(struct json *json, const struct explanation *explanation)
{
	struct parallelism_point points[PARALLELISM_POINTS];
	size_t count = explanation->tables.build_steps.rows.count ? PARALLELISM_POINTS : 0;

	parallelism__sample(&explanation->survey->parallelism, explanation->range, points, count);
	json__array(json, "parallelism");
	for (size_t i = 0; i < count; i++) {
		json__object(json, NULL);
		json__integer(json, "start_ns", points[i].start_ns);
		json__real(json, "cpus", points[i].busy[BUSY_CPUS], PERCENT_DIGITS);
		json__real(json, "commands", points[i].busy[BUSY_BUILD_STEPS], PERCENT_DIGITS);
		json__end_object(json);
	}
	json__end_array(json);
}

static void write_differences(struct json *json, const struct explanation *explanation)
{
	json__integer(json, "instances", explanation->instance_count);
	json__integer(json, "median_ns", path_subject__duration(&explanation->median));
	json__array(json, "differences");
	vector__for_each (&explanation->differences, difference) {
		json__object(json, NULL);
		path_json__item(json, difference->item);
		json__integer(json, "slow_ns", difference->slow_ns);
		json__integer(json, "median_ns", difference->median_ns);
		json__end_object(json);
	}
	json__end_array(json);
}

static void write_straggling(const struct writer *writer, const struct straggling *straggling)
{
	struct json *json = writer->json;

	json__object(json, NULL);
	json__text(json, "name", straggling->name->text);
	json__integer(json, "rounds", straggling->rounds);
	json__array(json, "ranks");
	vector__for_each (&straggling->ranks, rank) {
		json__object(json, NULL);
		write_rank(json, rank->rank);
		json__text(json, "host", writer->headers[rank->host].host);
		json__integer(json, "came_last", rank->times_last);
		json__integer(json, "others_waited_ns", rank->others_waited_ns);
		json__end_object(json);
	}
	json__end_array(json);
	path_json__summary(json, &straggling->doing, writer->headers);
	json__end_object(json);
}

static void write_stage(struct json *json, const struct stage *stage)
{
	static const char *const keys[TASK_FIGURES] = { "gc_ns", "shuffle_fetch_wait_ns",
							"shuffle_write_ns", "shuffle_read_bytes" };
	const struct spark_task *task = &stage->slowest;

	json__object(json, NULL);
	json__signed(json, "stage", task->stage);
	json__integer(json, "tasks", stage->durations.count);
	json__integer(json, "median_ns", stage->median_ns);
	json__integer(json, "max_ns", task->duration_ns);
	json__signed(json, "task", task->id);
	json__text(json, "executor", task->executor->text);
	for (int figure = 0; figure < TASK_FIGURES; figure++) {
		if (task->figures[figure] == UNKNOWN_FIGURE)
			json__text(json, keys[figure], NULL);
		else
			json__signed(json, keys[figure], task->figures[figure]);
	}
	json__end_object(json);
}

static void write_link(const struct writer *writer, const struct host_link *link)
{
	uint64_t error_ns = why_notes__clock_error(writer->explanation->survey, link);
	struct json *json = writer->json;

	json__object(json, NULL);
	json__text(json, "from", writer->headers[link->from].host);
	json__text(json, "to", writer->headers[link->to].host);
	json__integer(json, "messages", link->messages);
	json__integer(json, "fastest_ns", link->fastest_ns);
	if (error_ns == UINT64_MAX)
		json__text(json, "clock_error_ns", NULL);
	else
		json__integer(json, "clock_error_ns", error_ns);
	json__end_object(json);
}

static void write_parallel_work(const struct writer *writer)
{
	const struct path_survey *survey = writer->explanation->survey;
	struct json *json = writer->json;
	const struct host_link *link;

	json__array(json, "stragglers");
	vector__for_each (&writer->explanation->stragglers, straggling)
		write_straggling(writer, straggling);
	json__end_array(json);
	json__array(json, "stages");
	vector__for_each (&survey->stages.list, stage)
		if ((*stage)->is_asked)
			write_stage(json, *stage);
	json__end_array(json);
	json__array(json, "links");
	idmap__for_each (&survey->links, link)
		if (link->from != link->to)
			write_link(writer, link);
	json__end_array(json);
}

static void print_answer(FILE *out, const void *explanation)
{
	why_answer__print(out, explanation);
}

static int write_explanation(struct json *json, const struct explanation *explanation, size_t limit)
{
	const struct path_survey *survey = explanation->survey;
	const struct writer writer = { json, explanation, survey->graph, survey->headers };
	const struct path_tables *tables = &explanation->tables;

	json__integer(json, "version", REPORT_JSON_VERSION);
	graph__check(survey->graph, path_json__printed(json, "summary", print_answer, explanation));
	json__array(json, "warnings");
	why_notes__warn(json, explanation);
	json__end_array(json);
	json__array(json, "notes");
	why_notes__say(json, explanation);
	json__end_array(json);
	json__integer(json, "start_ns", survey->start_ns);
	json__integer(json, "total_ns", explanation->summary.total_ns);
	split_json__write(json, "time_ns", &explanation->summary.time);
	json__integer(json, "network_ns", explanation->tally.network_ns);
	path_json__summary(json, &explanation->summary, survey->headers);
	write_differences(json, explanation);
	write_groups(&writer, "threads", &tables->threads, limit, write_thread);
	write_groups(&writer, "processes", &tables->processes, limit, write_process);
	write_groups(&writer, "programs", &tables->programs, limit, write_program);
	write_groups(&writer, "resources", &tables->resources, limit, write_resource);
	json__integer(json, "sampled_ns", explanation->tally.functions.running_ns);
	graph__check(survey->graph,
		     functions_json__write(json, &explanation->tally.functions, limit));
	why_wakers__write(json, explanation, limit);
	write_groups(&writer, "commands", &tables->build_steps, limit, write_build_step);
	write_parallelism(json, explanation);
	write_parallel_work(&writer);
	why_subjects__write(json, explanation, limit != ALL_ROWS);
	return survey->graph->error;
}

int why_json__write(struct json *json, const void *explanation)
{
	return write_explanation(json, explanation, ALL_ROWS);
}

static int write_page_data(struct json *json, const void *context, size_t rows)
{
	const struct explanation *explanation = context;
	const struct path_tables *tables = &explanation->tables;

	json__object(json, "row_counts");
	json__integer(json, "subjects", explanation->chosen.count);
	json__integer(json, "threads", tables->threads.rows.count);
	json__integer(json, "processes", tables->processes.rows.count);
	json__integer(json, "resources", tables->resources.rows.count);
	json__integer(json, "functions", explanation->tally.functions.functions.count);
	json__integer(json, "wakers", tables->wakers.count);
	json__integer(json, "commands", tables->build_steps.rows.count);
	json__integer(json, "hosts", explanation->survey->graph->host_count);
	json__end_object(json);
	return write_explanation(json, explanation, rows);
}

int why_json__write_page(const char *path, const struct explanation *explanation)
{
	return page__write(path, PAGE_WHY, write_page_data, explanation);
}
