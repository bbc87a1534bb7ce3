#include "formats/spark/import.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/util.h"

#define MAX_STARTED 1000000
#define WORD_BITS 64
#define KIND_SHIFT 46
#define ATTEMPT_SHIFT 48
#define LABEL_SIZE 160
#define TASK_METRICS "Task Metrics."

enum work {
	WORK_QUERY,
	WORK_JOB,
	WORK_STAGE,
	WORK_TASK,
	WORK_KINDS,
};

/* A task's figures. A stage's are the sums of its tasks'. */
static const struct figure {
	const char *name, *key;
} figures[] = {
	{ "run_ms", TASK_METRICS "Executor Run Time" },
	{ "cpu_ns", TASK_METRICS "Executor CPU Time" },
	{ "gc_ms", TASK_METRICS "JVM GC Time" },
	{ "input_bytes", TASK_METRICS "Input Metrics.Bytes Read" },
	{ "output_bytes", TASK_METRICS "Output Metrics.Bytes Written" },
	{ "shuffle_local_read_bytes", TASK_METRICS "Shuffle Read Metrics.Local Bytes Read" },
	{ "shuffle_remote_read_bytes", TASK_METRICS "Shuffle Read Metrics.Remote Bytes Read" },
	{ "shuffle_fetch_wait_ms", TASK_METRICS "Shuffle Read Metrics.Fetch Wait Time" },
	{ "shuffle_write_bytes", TASK_METRICS "Shuffle Write Metrics.Shuffle Bytes Written" },
	{ "shuffle_write_ns", TASK_METRICS "Shuffle Write Metrics.Shuffle Write Time" },
	{ "memory_spilled_bytes", TASK_METRICS "Memory Bytes Spilled" },
	{ "disk_spilled_bytes", TASK_METRICS "Disk Bytes Spilled" },
};

struct started {
	enum work kind;
	int64_t id, ts;
	uint16_t attempt; /* of a stage */
	bool has_figures;
	uint32_t node;
	uint64_t sums[ARRAY_SIZE(figures)];
	char name[LABEL_SIZE];
};

struct line {
	struct spark *spark;
	struct app_trace *trace;
	const struct json_record *record;
};

static const char *text_of(const struct line *line, const char *key)
{
	const char *text = json_record__get(line->record, key);

	return text ? text : "";
}

static int64_t number_of(const struct line *line, const char *key)
{
	int64_t number;

	return json_number__scale(text_of(line, key), 1, &number) ? number : 0;
}

/* 0 if it has none. */
static int64_t time_of(const struct line *line, const char *key)
{
	int64_t ts;

	return json_number__scale(text_of(line, key), NS_PER_MS, &ts) && ts > 0 ? ts : 0;
}

static uint32_t track(const struct line *line, const char *name)
{
	uint32_t root = app_trace__node(line->trace, 0, NODE_GROUP, "Spark");

	return app_trace__node(line->trace, root, NODE_FLAT, name);
}

/* A stage keeps its id when it is tried again, whereas a task gets a new one. */
static uint16_t attempt_of(const struct line *line, enum work kind)
{
	if (kind != WORK_STAGE)
		return 0;
	return (uint16_t)(number_of(line, "Stage Attempt ID") |
			  number_of(line, "Stage Info.Stage Attempt ID"));
}

/* The id is in the low bits. Ids count up from 0, so many keys share each word of `ended`. */
static uint64_t key_of(const struct line *line, enum work kind, int64_t id)
{
	uint64_t attempt_bits = (uint64_t)attempt_of(line, kind) << ATTEMPT_SHIFT;
	uint64_t kind_bits = (uint64_t)kind << KIND_SHIFT;

	return attempt_bits + kind_bits + (uint64_t)id;
}

static uintptr_t ended_bit(uint64_t key)
{
	return 1ULL << (key % WORD_BITS);
}

static uintptr_t ended_word(const struct line *line, uint64_t key)
{
	return (uintptr_t)idmap__get(&line->spark->ended, key / WORD_BITS);
}

/*
 * When an executor is lost, Spark ends its finished map tasks a second time, as "Resubmitted". A
 * start can also be logged after its end.
 */
static bool has_ended(const struct line *line, uint64_t key)
{
	return ended_word(line, key) & ended_bit(key);
}

static void note_end(const struct line *line, uint64_t key)
{
	uintptr_t word = ended_word(line, key) | ended_bit(key);

	if (idmap__put(&line->spark->ended, key / WORD_BITS, (void *)word) && !line->trace->error)
		line->trace->error = log__out_of_memory();
}

/* Finds or adds the work with this id. NULL if it has ended already, or if there is no room. */
static struct started *start(const struct line *line, enum work kind, int64_t id, int64_t ts,
			     uint32_t node)
{
	struct idmap *started = &line->spark->started;
	uint64_t key = key_of(line, kind, id);
	struct started *work = idmap__get(started, key);

	if (has_ended(line, key))
		return NULL;
	if (!work && started->count < MAX_STARTED)
		work = idmap__put_new(started, key, sizeof(*work));
	if (!work) {
		app_trace__skip(line->trace, "starts past the limit of unfinished work");
		return NULL;
	}
	work->kind = kind;
	work->id = id;
	work->attempt = attempt_of(line, kind);
	work->ts = ts ? ts : work->ts;
	work->node = node;
	return work;
}

static void add_number(struct buffer *args, const char *key, int64_t number)
{
	app_args__add(args, (struct app_arg){ .key = key, .type = APP_ARG_INT, .number = number });
}

/* `outcome` is empty if there is none. */
static void add_slice(struct app_trace *trace, const struct started *work, int64_t end,
		      const char *outcome)
{
	static const char *const kinds[WORK_KINDS] = { "query", "job", "stage", "task" };
	CLEANUP(buffer__free) struct buffer args = { 0 };
	struct app_item item = { .kind = ITEM_SLICE,
				 .node = work->node,
				 .ts = work->ts,
				 .end = end,
				 .event = { .name = work->name, .category = kinds[work->kind] } };

	if (!work->ts || end < work->ts) {
		app_trace__skip(trace, "events with no usable time");
		return;
	}
	add_number(&args, kinds[work->kind], work->id);
	if (work->attempt)
		add_number(&args, "attempt", work->attempt);
	if (*outcome)
		app_args__add(&args, (struct app_arg){ .key = "outcome",
						       .type = APP_ARG_TEXT,
						       .text = outcome });
	for (size_t i = 0; i < ARRAY_SIZE(figures) && work->has_figures; i++)
		add_number(&args, figures[i].name, (int64_t)work->sums[i]);
	item.event.args = bytes__of(&args);
	app_trace__add(trace, item);
	if (work->kind == WORK_QUERY || work->kind == WORK_STAGE) {
		item.kind = ITEM_PHASE;
		app_trace__add(trace, item);
	}
}

static void finish(const struct line *line, enum work kind, int64_t id, int64_t ts,
		   const char *outcome_key)
{
	uint64_t key = key_of(line, kind, id);
	AUTO_FREE struct started *work = idmap__remove(&line->spark->started, key);

	if (has_ended(line, key))
		return;
	note_end(line, key);
	if (work)
		add_slice(line->trace, work, ts, text_of(line, outcome_key));
	else
		app_trace__skip(line->trace, "ends with no start");
}

static void label(struct started *work, const char *kind, const char *description)
{
	if (work)
		snprintf(work->name, sizeof(work->name), "%s %lld%s%.*s", kind, (long long)work->id,
			 *description ? ": " : "", (int)MIN(strcspn(description, "\n"), 100),
			 description);
}

static void on_query_start(const struct line *line)
{
	label(start(line, WORK_QUERY, number_of(line, "executionId"), time_of(line, "time"),
		    track(line, "Queries")),
	      "query", text_of(line, "description"));
}

static void on_query_end(const struct line *line)
{
	finish(line, WORK_QUERY, number_of(line, "executionId"), time_of(line, "time"),
	       "errorMessage");
}

static void on_job_start(const struct line *line)
{
	label(start(line, WORK_JOB, number_of(line, "Job ID"), time_of(line, "Submission Time"),
		    track(line, "Jobs")),
	      "job", text_of(line, "Properties.spark.job.description"));
}

static void on_job_end(const struct line *line)
{
	finish(line, WORK_JOB, number_of(line, "Job ID"), time_of(line, "Completion Time"),
	       "Job Result.Result");
}

static void on_stage_start(const struct line *line)
{
	label(start(line, WORK_STAGE, number_of(line, "Stage Info.Stage ID"),
		    time_of(line, "Stage Info.Submission Time"), track(line, "Stages")),
	      "stage", text_of(line, "Stage Info.Stage Name"));
}

/* The end of a stage or a task repeats its start, so one file of a rolling log is enough. */
static void on_stage_end(const struct line *line)
{
	on_stage_start(line);
	finish(line, WORK_STAGE, number_of(line, "Stage Info.Stage ID"),
	       time_of(line, "Stage Info.Completion Time"), "Stage Info.Failure Reason");
}

static struct started *start_task(const struct line *line)
{
	char executor[LABEL_SIZE];
	struct started *task;

	snprintf(executor, sizeof(executor), "Executor %.40s on %.100s",
		 text_of(line, "Task Info.Executor ID"), text_of(line, "Task Info.Host"));
	task = start(line, WORK_TASK, number_of(line, "Task Info.Task ID"),
		     time_of(line, "Task Info.Launch Time"), track(line, executor));
	if (task)
		snprintf(task->name, sizeof(task->name), "task of stage %lld",
			 (long long)number_of(line, "Stage ID"));
	return task;
}

static void on_task_start(const struct line *line)
{
	start_task(line);
}

static void on_task_end(const struct line *line)
{
	struct started *task = start_task(line);
	struct started *stage = idmap__get(&line->spark->started,
					   key_of(line, WORK_STAGE, number_of(line, "Stage ID")));

	/* A task that is lost with its executor has no figures, which is not the same as 0. */
	for (size_t i = 0; i < ARRAY_SIZE(figures) && task; i++) {
		task->has_figures |= *text_of(line, figures[i].key) != '\0';
		task->sums[i] = (uint64_t)number_of(line, figures[i].key);
		if (stage) {
			stage->has_figures |= task->has_figures;
			stage->sums[i] += task->sums[i];
		}
	}
	finish(line, WORK_TASK, number_of(line, "Task Info.Task ID"),
	       time_of(line, "Task Info.Finish Time"), "Task End Reason.Reason");
}

static void on_application(const struct line *line)
{
	char name[LABEL_SIZE];

	/* Another application numbers its work anew. */
	idmap__clear(&line->spark->ended, NULL);
	snprintf(name, sizeof(name), "Spark: %s", text_of(line, "App Name"));
	app_trace__name(line->trace, app_trace__node(line->trace, 0, NODE_GROUP, "Spark"), name);
}

void spark__event(struct spark *spark, struct app_trace *trace, const struct json_record *record)
{
	static const struct {
		const char *name;
		void (*handle)(const struct line *line);
	} handlers[] = {
		{ "SparkListenerTaskStart", on_task_start },
		{ "SparkListenerTaskEnd", on_task_end },
		{ "SparkListenerStageSubmitted", on_stage_start },
		{ "SparkListenerStageCompleted", on_stage_end },
		{ "SparkListenerJobStart", on_job_start },
		{ "SparkListenerJobEnd", on_job_end },
		{ "SparkListenerSQLExecutionStart", on_query_start },
		{ "SparkListenerSQLExecutionEnd", on_query_end },
		{ "SparkListenerApplicationStart", on_application },
	};
	struct line line = { spark, trace, record };
	const char *event = text_of(&line, "Event"), *last_dot = strrchr(event, '.');

	for (size_t i = 0; i < ARRAY_SIZE(handlers); i++) {
		if (strcmp(last_dot ? last_dot + 1 : event, handlers[i].name) == 0) {
			handlers[i].handle(&line);
			return;
		}
	}
	app_trace__skip(trace, "events that are not about work, such as settings and plans");
}

void spark__finish(struct spark *spark, struct app_trace *trace)
{
	const struct started *work;

	idmap__for_each (&spark->started, work)
		add_slice(trace, work, APP_NEVER_ENDS, "");
	idmap__clear(&spark->started, free);
	idmap__clear(&spark->ended, NULL);
}
