#include "analysis/path/stages.h"

#include "base/clock.h"
#include "base/text.h"

#define EXECUTOR_PREFIX "Executor "
#define TASK_PREFIX "task of stage "
#define STAGE_PREFIX "stage "

/* One of an executor's tracks, on which tasks follow each other. */
struct executor_lane {
	const struct name *name;
	bool is_busy;
	struct spark_task task;
};

/* The number that follows a prefix, or -1. */
static int64_t number_after(const char *text, const char *prefix)
{
	return text__starts_with(text, prefix) ? strtoll(text + strlen(prefix), NULL, 10) : -1;
}

int stages__track(struct stages *stages, struct names *names, const struct app_track *track)
{
	struct executor_lane *lane;

	if (!text__starts_with(track->name, EXECUTOR_PREFIX) ||
	    idmap__get(&stages->executors, track->id))
		return 0;
	lane = idmap__put_new(&stages->executors, track->id, sizeof(*lane));
	if (lane)
		lane->name = names__intern(names, track->name + strlen(EXECUTOR_PREFIX));
	return lane ? 0 : -ENOMEM;
}

static void read_figure(struct spark_task *task, const struct app_arg *arg)
{
	static const struct {
		const char *key;
		enum task_figure figure;
		uint64_t scale;
	} sources[] = {
		{ "gc_ms", TASK_GC_NS, NS_PER_MS },
		{ "shuffle_fetch_wait_ms", TASK_FETCH_WAIT_NS, NS_PER_MS },
		{ "shuffle_write_ns", TASK_SHUFFLE_WRITE_NS, 1 },
		{ "shuffle_local_read_bytes", TASK_SHUFFLE_READ_BYTES, 1 },
		{ "shuffle_remote_read_bytes", TASK_SHUFFLE_READ_BYTES, 1 },
	};

	if (strcmp(arg->key, "task") == 0)
		task->id = arg->number;
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		int64_t *figure = &task->figures[sources[i].figure];

		if (strcmp(arg->key, sources[i].key) == 0 && arg->number >= 0 &&
		    (uint64_t)arg->number < MAX_TIME_NS / sources[i].scale)
			*figure = (int64_t)MIN((uint64_t)MAX(*figure, 0) +
						       (uint64_t)arg->number * sources[i].scale,
					       MAX_TIME_NS);
	}
}

static void begin_task(struct executor_lane *lane, const struct app_event *app)
{
	struct bytes args = app->args;
	struct app_arg arg;

	lane->task = (struct spark_task){ .stage = number_after(app->name, TASK_PREFIX),
					  .executor = lane->name,
					  .start_ns = app->at_ns };
	lane->is_busy = lane->task.stage >= 0;
	for (int i = 0; i < TASK_FIGURES; i++)
		lane->task.figures[i] = UNKNOWN_FIGURE;
	while (app_args__take(&args, &arg))
		if (arg.type == APP_ARG_INT)
			read_figure(&lane->task, &arg);
}

static int end_task(struct stages *stages, struct spark_task task, uint64_t end_ns)
{
	struct stage *stage = idmap__get(&stages->by_id, (uint64_t)task.stage);

	if (!stage) {
		stage = idmap__put_new(&stages->by_id, (uint64_t)task.stage, sizeof(*stage));
		if (!stage || vector__append(&stages->list, stage))
			return -ENOMEM;
		stage->range.start_ns = task.start_ns;
	}
	task.duration_ns = end_ns - MIN(end_ns, task.start_ns);
	if (task.duration_ns >= stage->slowest.duration_ns)
		stage->slowest = task;
	stage->range = (struct time_range){ MIN(stage->range.start_ns, task.start_ns), end_ns };
	return vector__append(&stage->durations, task.duration_ns);
}

int stages__event(struct stages *stages, const struct app_event *app)
{
	struct executor_lane *lane = idmap__get(&stages->executors, app->track);

	if (lane && app->type == APP_BEGIN)
		begin_task(lane, app);
	if (!lane || app->type != APP_END || !lane->is_busy)
		return 0;
	lane->is_busy = false;
	return end_task(stages, lane->task, app->at_ns);
}

static int by_lag(const void *first, const void *second)
{
	const struct stage *a = *(struct stage *const *)first, *b = *(struct stage *const *)second;
	uint64_t lags[] = { a->slowest.duration_ns - a->median_ns,
			    b->slowest.duration_ns - b->median_ns };

	return u64__compare(&lags[1], &lags[0]);
}

void stages__finish(struct stages *stages)
{
	vector__for_each (&stages->list, stage) {
		struct u64_vector *durations = &(*stage)->durations;

		vector__sort(durations, u64__compare);
		if (durations->count)
			(*stage)->median_ns = (durations->items[(durations->count - 1) / 2] +
					       durations->items[durations->count / 2]) /
					      2;
	}
	vector__sort(&stages->list, by_lag);
}

void stages__ask(struct stages *stages, const char *name, struct time_range range)
{
	int64_t id = number_after(name, TASK_PREFIX);
	struct stage *named;

	if (id < 0)
		id = number_after(name, STAGE_PREFIX);
	named = id < 0 ? NULL : idmap__get(&stages->by_id, (uint64_t)id);
	if (named)
		named->is_asked = true;
	for (size_t i = 0; id < 0 && i < stages->list.count; i++) {
		struct stage *stage = stages->list.items[i];

		stage->is_asked |= stage->range.start_ns >= range.start_ns &&
				   stage->range.start_ns < range.end_ns;
	}
}

static void free_stage(void *stage)
{
	vector__free(&((struct stage *)stage)->durations);
	free(stage);
}

void stages__free(struct stages *stages)
{
	idmap__clear(&stages->by_id, free_stage);
	idmap__clear(&stages->executors, free);
	vector__free(&stages->list);
}
