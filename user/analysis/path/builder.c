#include "analysis/path/builder.h"

#include "analysis/path/messages.h"
#include "analysis/path/replies.h"
#include "analysis/path/subjects.h"
#include "analysis/path/tasks.h"
#include "analysis/path/turns.h"

/* Beyond this, the last gap of a host grows to take in the rest. */
#define MAX_GAPS 65536

struct path_builder *path_builder__create(const struct question *question,
					  const struct trace_header *headers, struct state *state,
					  struct names *names)
{
	size_t count = state->host_count;
	struct path_builder *builder =
		calloc(1, sizeof(*builder) + count * sizeof(builder->hosts[0]));
	struct path_survey *survey = path_survey__create(question, headers);
	struct slot_sizes sizes = { .process = sizeof(struct followed_process),
				    .thread = sizeof(struct followed_thread),
				    .slice = sizeof(struct followed_slice) };

	if (!builder || !survey) {
		free(builder);
		path_survey__destroy(survey);
		return NULL;
	}
	builder->graph = survey->graph;
	builder->survey = survey;
	builder->state = state;
	builder->names = names;
	builder->exit_group = names__intern(names, "sys_exit_group");
	builder->now = 1; /* since a time of 0 means none */
	builder->slot = state__claim(state, sizes,
				     question->kind == SUBJECT_SPAN ? SLICES_WITH_SPAN_ARGS
								    : SLICES_WITHOUT_ARGS);
	state__follow_waits(state);
	for (size_t i = 0; i < count; i++)
		builder->hosts[i].has_all_calls =
			trace_header__option(&headers[i], "--syscalls all ") &&
			!trace_header__option(&headers[i], "--min-duration ");
	return builder;
}

static void begin_gap(struct path_builder *builder, uint16_t host)
{
	struct time_ranges *gaps = &builder->graph->gaps[host];

	builder->graph->has_gaps = true;
	if (builder->hosts[host].open_gaps++)
		return;
	if (gaps->count == MAX_GAPS)
		vector__last(gaps)->end_ns = UINT64_MAX;
	else
		graph__check_memory(
			builder->graph,
			vector__append(gaps, (struct time_range){ builder->now, UINT64_MAX }));
}

static void end_gap(struct path_builder *builder, const struct event *event)
{
	uint32_t *open_gaps = &builder->hosts[event->host].open_gaps;

	if (*open_gaps && !--*open_gaps)
		vector__last(&builder->graph->gaps[event->host])->end_ns = builder->now;
}

static void end_thread(struct path_builder *builder)
{
	const struct state *state = builder->state;

	if (state->ended_thread)
		path_tasks__end_thread(builder, state->ended_thread);
	if (state->ended_process)
		path_tasks__end_process(builder, state->ended_process);
}

static void on_thread_state(struct path_builder *builder, const struct event *event)
{
	struct followed_thread *thread = builder__traced(builder, event->host, event->tid);

	builder->survey->has_sched = true;
	if (thread)
		turns__begin_wait(builder, thread, &event->state);
}

static void on_syscall(struct path_builder *builder, const struct event *begin)
{
	struct followed_slice *slice = slot_of(builder->state->slice, builder->slot.slice);
	struct followed_thread *thread;

	slice->call_role = replies__begin_call(builder, begin);
	if (begin->slice.name != builder->exit_group)
		return;
	thread = builder__traced(builder, begin->host, begin->tid);
	if (thread)
		turns__kill(builder, thread->process, thread);
}

static void on_slice_end(struct path_builder *builder, const struct event *end)
{
	const struct followed_slice *slice = slot_of(builder->state->slice, builder->slot.slice);

	if (slice && slice->call_role)
		replies__end_call(builder, slice->call_role, end);
	subjects__end_slice(builder, end);
}

static void on_instant(struct path_builder *builder, const struct event *event)
{
	struct dump_reason *dump = &builder->survey->dump;
	const struct followed_thread *thread;

	if (!dump_reason__note(dump, event))
		return;
	thread = builder__traced(builder, event->host, dump->tid);
	dump->thread = thread ? thread->id : 0;
}

static void on_app(struct path_builder *builder, const struct event *event)
{
	struct stages *stages = &builder->survey->stages;

	if (builder->survey->question.is_for_report)
		return;
	if (event->kind == EVENT_APP_TRACK) {
		subjects__app_track(builder, event);
		graph__check_memory(builder->graph,
				    stages__track(stages, builder->names, event->track));
	} else {
		subjects__app_event(builder, event);
		graph__check_memory(builder->graph, stages__event(stages, event->app));
	}
}

static void follow(struct path_builder *builder, const struct event *event)
{
	struct path_survey *survey = builder->survey;

	switch (event->kind) {
	case EVENT_SWITCH:
		survey->has_sched = true;
		turns__switch(builder, event);
		break;
	case EVENT_WAKING:
		turns__waking(builder, event);
		break;
	case EVENT_FORK:
		turns__fork(builder, event);
		break;
	case EVENT_THREAD_STATE:
		on_thread_state(builder, event);
		break;
	case EVENT_SLICE_BEGIN:
		subjects__begin_slice(builder, event);
		if (event->slice.kind == SLICE_SYSCALL)
			on_syscall(builder, event);
		break;
	case EVENT_SLICE_END:
		on_slice_end(builder, event);
		break;
	case EVENT_SAMPLE:
		stack_samples__add(&survey->samples, builder->graph, event);
		break;
	case EVENT_PROCESS:
		path_tasks__process(builder, event);
		break;
	case EVENT_THREAD:
		path_tasks__thread(builder, event);
		break;
	case EVENT_THREAD_END:
		end_thread(builder);
		break;
	case EVENT_SOURCE:
		messages__source_event(builder, event);
		break;
	case EVENT_GAP_BEGIN:
		begin_gap(builder, event->host);
		break;
	case EVENT_GAP_END:
		end_gap(builder, event);
		break;
	case EVENT_OMISSION:
		survey->omitted[event->omission.kind] += event->omission.count;
		break;
	case EVENT_APP_TRACK:
	case EVENT_APP:
		on_app(builder, event);
		break;
	case EVENT_END:
		survey->is_complete = true;
		break;
	case EVENT_INSTANT:
		on_instant(builder, event);
		break;
	case EVENT_WAIT:
	case EVENT_COUNTER:
	case EVENT_METRICS:
	case EVENT_CLOCKS:
	case EVENT_WATERMARK:
		break;
	}
}

static int consume(void *context, const struct event *event)
{
	struct path_builder *builder = context;

	if (event->kind == EVENT_THREAD_END && builder->state->ended_process)
		replies__forget(builder,
				slot_of(builder->state->ended_process, builder->slot.process));
	if (builder->graph->error)
		return builder->survey->question.is_for_report ? 0 : builder->graph->error;
	builder->now = MAX(builder->now, event->ts);
	/* Each host of a merged trace ends with its own last event. */
	if (event->kind != EVENT_END || builder->graph->host_count == 1)
		builder->hosts[event->host].last_ns = builder->now;
	follow(builder, event);
	return 0;
}

struct sink path_builder__sink(struct path_builder *builder)
{
	return (struct sink){ consume, builder };
}

static void end_host(struct path_builder *builder, uint16_t index)
{
	const struct host_state *host = &builder->state->hosts[index];
	const struct live_process *process;
	const struct live_thread *thread;

	builder->now = builder->hosts[index].last_ns;
	subjects__end_host(builder, index);
	TAILQ_FOREACH (thread, &host->threads, link)
		path_tasks__end_thread(builder, thread);
	TAILQ_FOREACH (process, &host->processes, link)
		path_tasks__end_process(builder, process);
}

struct path_survey *path_builder__finish(struct path_builder *builder)
{
	struct path_survey *survey = builder->survey;
	const struct live_process *process;

	survey->end_ns = builder->now;
	for (size_t i = 0; i < builder->graph->host_count; i++) {
		if (!builder->graph->error)
			end_host(builder, (uint16_t)i);
		TAILQ_FOREACH (process, &builder->state->hosts[i].processes, link)
			replies__forget(builder, slot_of(process, builder->slot.process));
		vector__free(&builder->hosts[i].cpus);
	}
	builder->now = survey->end_ns;
	subjects__finish(builder);
	stack_samples__sort(&survey->samples, survey->graph);
	stages__finish(&survey->stages);
	sends__free(&builder->sends);
	vector__free(&builder->call_roles);
	idmap__clear(&builder->far_ends, NULL);
	free(builder);
	return survey;
}
