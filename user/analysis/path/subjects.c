#include "analysis/path/subjects.h"

#include <fnmatch.h>

#include "analysis/path/turns.h"

#define MAX_APP_DEPTH 1024
#define MATCHES (1U << SUBJECT_KINDS)

const char *const subject_kind_names[SUBJECT_KINDS] = { "command", "phase", "span", "syscall",
							"thread" };

struct app_lane {
	uint16_t host;
	uint32_t tid;
	uint32_t too_deep;
	VECTOR(struct path_subject) open; /* with no name if it is not wanted */
	struct args_stack args;
};

static bool matches(const struct question *question, enum subject_kind kind,
		    const struct name *name)
{
	const char *text = name__shown(name, kind == SUBJECT_SYSCALL);

	if (kind != question->kind)
		return false;
	return strcmp(question->pattern, text) == 0 || strcmp(question->pattern, name->text) == 0 ||
	       (!question->is_for_report && fnmatch(question->pattern, text, 0) == 0);
}

static bool may_have_stragglers(const struct path_survey *survey)
{
	return !survey->question.is_for_report &&
	       (survey->has_several_ranks || survey->graph->host_count > 1);
}

/* Also lists the name, for a question that matches none. */
static bool is_wanted(struct path_builder *builder, enum subject_kind kind, const struct name *name)
{
	struct path_survey *survey = builder->survey;
	uint8_t *bits = vector__reach(&survey->kinds_by_name, name->id);

	graph__check_memory(builder->graph, !bits);
	if (bits && !(*bits & 1U << kind)) {
		*bits |= 1U << kind | (matches(&survey->question, kind, name) ? MATCHES : 0);
		graph__check_memory(builder->graph, vector__append(&survey->names[kind], name));
	}
	if (survey->question.kind == SUBJECT_COMMAND)
		return kind == SUBJECT_PHASE ||
		       (kind == SUBJECT_SPAN && may_have_stragglers(survey));
	return bits && kind == survey->question.kind && (*bits & MATCHES);
}

static struct time_range window_of(const struct path_survey *survey)
{
	const struct question *question = &survey->question;

	return (struct time_range){ question->from_ns ? survey->start_ns + question->from_ns : 0,
				    question->to_ns ? survey->start_ns + question->to_ns
						    : UINT64_MAX };
}

/* The window cuts a command or a thread, and chooses among other subjects by their starts. */
static bool fit_to_window(const struct path_survey *survey, struct path_subject *subject)
{
	struct time_range window = window_of(survey);

	if (subject->kind != SUBJECT_COMMAND && subject->kind != SUBJECT_THREAD)
		return subject->start_ns >= window.start_ns && subject->start_ns < window.end_ns;
	if (subject->start_ns >= window.end_ns || subject->end_ns <= window.start_ns)
		return false;
	subject->start_ns = MAX(subject->start_ns, window.start_ns);
	subject->is_unfinished &= subject->end_ns <= window.end_ns;
	subject->end_ns = MIN(subject->end_ns, window.end_ns);
	if (subject->kind == SUBJECT_THREAD)
		subject->anchor_ns = subject->end_ns;
	return true;
}

/* Returns whether it is the longest so far of the spans that are asked about. */
static bool add(struct path_builder *builder, struct path_subject subject)
{
	struct path_survey *survey = builder->survey;

	subject.start_ns = MIN(subject.start_ns, subject.end_ns);
	subject.anchor_ns = subject.end_ns;
	if (!fit_to_window(survey, &subject)) {
		survey->outside_window += subject.kind == survey->question.kind;
		return false;
	}
	if (!builder->graph->error)
		graph__check(builder->graph,
			     row_file__put(&survey->subjects, survey->subjects.count, &subject));
	if (survey->question.kind != SUBJECT_SPAN ||
	    path_subject__duration(&subject) <= builder->slowest_span_ns)
		return false;
	builder->slowest_span_ns = path_subject__duration(&subject);
	return true;
}

/* `live` may be NULL. */
static void end_on(struct path_builder *builder, struct path_subject *subject,
		   const struct live_thread *live)
{
	const struct followed_thread *thread = builder__of(builder, live);

	subject->end_ns = builder->now;
	if (!thread || !thread->is_traced)
		return;
	subject->thread = thread->id;
	subject->turn = thread->is_dead ? thread->turn : turns__position(builder, live);
	if (thread->is_dead)
		subject->end_ns = thread->died_ns;
}

static struct followed_slice begin_on(struct path_builder *builder, uint16_t host, uint32_t tid)
{
	const struct followed_thread *thread = builder__traced(builder, host, tid);

	return (struct followed_slice){ thread ? thread->id : 0,
					thread && thread->is_on_cpu ? thread->turn : 0,
					.is_wanted = true };
}

static enum subject_kind kind_of(const struct event *begin)
{
	if (begin->slice.kind == SLICE_SYSCALL)
		return SUBJECT_SYSCALL;
	return begin->slice.kind == SLICE_PHASE ? SUBJECT_PHASE : SUBJECT_SPAN;
}

void subjects__begin_slice(struct path_builder *builder, const struct event *event)
{
	struct followed_slice *slice = slot_of(builder->state->slice, builder->slot.slice);

	if (event->slice.kind > SLICE_OPERATION ||
	    !is_wanted(builder, kind_of(event), event->slice.name))
		return;
	*slice = begin_on(builder, event->host, event->tid);
	slice->began_earlier = event__has_arg(event, NAME_BEGAN);
}

/* `end` is NULL if it never came. */
static void end_slice(struct path_builder *builder, const struct slice_stack *stack,
		      const struct open_slice *open, const struct live_thread *live,
		      const struct event *end)
{
	const struct followed_slice *slice = slot_of(open, builder->slot.slice);
	const struct event *begin = &open->begin;
	CLEANUP(buffer__free) struct buffer args = { 0 };
	struct path_subject subject = {
		.name = begin->slice.name,
		.start_ns = begin->ts,
		.first_thread = slice->first_thread,
		.first_turn = slice->first_turn,
		.tid = live ? live->tid : begin->tid,
		.host = begin->host,
		.kind = kind_of(begin),
		.began_earlier = slice->began_earlier,
		.is_unfinished = !end || event__has_arg(end, NAME_UNFINISHED),
	};

	/* Such an operation is ended when its room is needed, so its length means nothing. */
	if (subject.is_unfinished && begin->slice.kind == SLICE_OPERATION) {
		builder->survey->unfinished_operations +=
			builder->survey->question.kind == SUBJECT_SPAN;
		return;
	}
	if (subject.is_unfinished && begin->slice.lane)
		live = state__thread(builder->state, begin->host, begin->tid);
	builder->survey->has_goroutines |= builder->survey->question.kind == SUBJECT_SPAN &&
					   begin->slice.lane && begin->slice.kind == SLICE_FUNCTION;
	end_on(builder, &subject, live);
	if (end && end->slice.cut_ns)
		subject.end_ns = MIN(subject.end_ns, end->slice.cut_ns);
	if (!add(builder, subject))
		return;
	graph__check_memory(builder->graph, span_args__add_recorded(&args, stack, open, end));
	builder->survey->slowest_args = span_args__text(bytes__of(&args));
}

/* Inner spans end first, and keep their place against an outer one that they fill. */
static void note_length(struct path_builder *builder, const struct live_thread *live,
			const struct open_slice *open, uint64_t end_ns)
{
	const struct event *begin = &open->begin;
	struct time_range window = window_of(builder->survey);
	struct followed_thread *thread = builder__of(builder, live);
	uint64_t ns = end_ns - MIN(end_ns, begin->ts);

	if (begin->slice.lane || begin->ts >= window.end_ns || end_ns <= window.start_ns)
		return;
	if (thread && thread->longest_span.ns < ns / 100 * FILLING_PERCENT)
		thread->longest_span = (struct longest_span){ begin->slice.name, ns };
}

static bool is_followed(const struct path_builder *builder, const struct open_slice *open)
{
	return open && ((struct followed_slice *)slot_of(open, builder->slot.slice))->is_wanted;
}

void subjects__end_slice(struct path_builder *builder, const struct event *event)
{
	const struct state *state = builder->state;
	const struct open_slice *open = state->slice;

	if (open && kind_of(&open->begin) == SUBJECT_SPAN)
		note_length(builder, state__thread(state, event->host, event->tid), open,
			    event->slice.cut_ns ? event->slice.cut_ns : builder->now);
	if (is_followed(builder, open))
		end_slice(builder, state->stack, open,
			  state__thread(state, event->host, event->tid), event);
}

static void end_open_slices(struct path_builder *builder, const struct slice_stack *stack,
			    const struct live_thread *live)
{
	for (uint32_t i = stack->depth; i--;) {
		struct open_slice *open = state__slice_at(builder->state, stack, i);

		if (kind_of(&open->begin) == SUBJECT_SPAN)
			note_length(builder, live, open, builder->now);
		if (is_followed(builder, open))
			end_slice(builder, stack, open, live, NULL);
		((struct followed_slice *)slot_of(open, builder->slot.slice))->is_wanted = false;
	}
}

void subjects__app_track(struct path_builder *builder, const struct event *event)
{
	const struct app_track *track = event->track;
	struct app_lane *lane;

	builder->survey->last_app_track = MAX(builder->survey->last_app_track, track->id);
	if (builder->survey->question.is_for_report || idmap__get(&builder->app_lanes, track->id))
		return;
	lane = idmap__put_new(&builder->app_lanes, track->id, sizeof(*lane));
	graph__check_memory(builder->graph, !lane);
	if (lane)
		*lane = (struct app_lane){ .host = event->host, .tid = track->tid };
}

static void begin_app_slice(struct path_builder *builder, struct app_lane *lane,
			    const struct app_event *app)
{
	const struct name *name = names__intern(builder->names, app->name);
	struct followed_slice first = begin_on(builder, lane->host, lane->tid);
	struct path_subject subject = { .name = is_wanted(builder, SUBJECT_SPAN, name) ? name
										       : NULL,
					.start_ns = builder->now,
					.first_thread = first.first_thread,
					.first_turn = first.first_turn,
					.tid = lane->tid,
					.host = lane->host,
					.kind = SUBJECT_SPAN };

	graph__check_memory(builder->graph, args_stack__push(&lane->args, app->args) ||
						    vector__append(&lane->open, subject));
}

/* `end` is NULL if it never came. */
static void end_app_slice(struct path_builder *builder, struct app_lane *lane,
			  const struct app_event *end)
{
	struct path_subject subject = *vector__pop(&lane->open);
	struct bytes first_args = args_stack__pop(&lane->args);
	CLEANUP(buffer__free) struct buffer args = { 0 };

	if (!subject.name)
		return;
	subject.is_unfinished = !end;
	end_on(builder, &subject, state__thread(builder->state, lane->host, lane->tid));
	if (!add(builder, subject))
		return;
	graph__check_memory(builder->graph,
			    span_args__add_imported(&args, first_args) ||
				    (end && span_args__add_imported(&args, end->args)));
	builder->survey->slowest_args = span_args__text(bytes__of(&args));
}

void subjects__app_event(struct path_builder *builder, const struct event *event)
{
	const struct app_event *app = event->app;
	struct app_lane *lane = idmap__get(&builder->app_lanes, app->track);

	if (!lane)
		return;
	if (app->type == APP_BEGIN && lane->open.count == MAX_APP_DEPTH)
		lane->too_deep++;
	else if (app->type == APP_BEGIN)
		begin_app_slice(builder, lane, app);
	else if (app->type == APP_END && lane->too_deep)
		lane->too_deep--;
	else if (app->type == APP_END && lane->open.count)
		end_app_slice(builder, lane, app);
}

/* A process that still runs is explained by its main thread, and one that ended by its last. */
static bool ends_process(const struct path_subject *life, const struct path_subject *so_far,
			 bool is_leader)
{
	if (life->is_unfinished)
		return is_leader || !so_far->is_unfinished;
	return !so_far->is_unfinished && life->end_ns >= so_far->end_ns;
}

void subjects__end_thread(struct path_builder *builder, const struct live_thread *live)
{
	const struct question *question = &builder->survey->question;
	const struct followed_thread *thread = builder__of(builder, live);
	struct followed_process *process = slot_of(live->process, builder->slot.process);
	uint64_t ran_ns =
		thread->ran_ns + (thread->is_on_cpu ? builder->now - thread->on_cpu_ns : 0);
	bool is_asked = question->kind == SUBJECT_THREAD && question->tid == live->tid;
	bool is_busiest = question->kind == SUBJECT_COMMAND && !thread->is_kernel &&
			  (ran_ns > builder->busiest_ran_ns || !builder->busiest.name);
	struct path_subject life = { .start_ns = thread->traced_ns,
				     .tid = live->tid,
				     .host = live->host,
				     .kind = SUBJECT_THREAD,
				     .is_unfinished =
					     !thread->is_dead && builder->survey->has_sched };

	end_open_slices(builder, &live->stack, live);
	if (!is_asked && !is_busiest && !process->is_command)
		return;
	life.name = names__intern(builder->names, live->info.name);
	end_on(builder, &life, live);
	if (is_asked)
		add(builder, life);
	if (is_busiest) {
		builder->busiest = life;
		builder->busiest_ran_ns = ran_ns;
	}
	if (ends_process(&life, &process->life, live->tid == live->info.pid)) {
		life.name = process->life.name;
		life.start_ns = process->life.start_ns;
		process->life = life;
	}
}

void subjects__end_process(struct path_builder *builder, const struct live_process *live)
{
	const struct followed_process *process = slot_of(live, builder->slot.process);
	struct path_subject life = process->life;

	if (builder->survey->question.kind != SUBJECT_COMMAND || !process->is_command ||
	    !life.thread)
		return;
	builder->has_command = true;
	life.kind = SUBJECT_COMMAND;
	life.tid = live->pid;
	add(builder, life);
}

void subjects__end_host(struct path_builder *builder, uint16_t host)
{
	const struct live_track *track;

	TAILQ_FOREACH (track, &builder->state->hosts[host].tracks, link)
		if (track->is_lane)
			end_open_slices(builder, &track->stack, NULL);
}

void subjects__finish(struct path_builder *builder)
{
	struct path_survey *survey = builder->survey;
	struct app_lane *lane;

	idmap__for_each (&builder->app_lanes, lane) {
		while (lane->open.count)
			end_app_slice(builder, lane, NULL);
		vector__free(&lane->open);
		args_stack__free(&lane->args);
	}
	idmap__clear(&builder->app_lanes, free);
	survey->lacks_command = survey->question.kind == SUBJECT_COMMAND && !builder->has_command;
	if (survey->lacks_command && builder->busiest.name && !survey->question.is_for_report) {
		survey->question.kind = SUBJECT_THREAD;
		add(builder, builder->busiest);
	}
}
