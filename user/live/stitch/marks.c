#include "live/stitch/marks.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "base/util.h"
#include "live/stitch/cpus.h"
#include "live/stitch/emit.h"
#include "live/stitch/lookup.h"
#include "live/stitch/open_marks.h"
#include "live/stitch/spans.h"
#include "weft.h"

#define MARK_TEXT_SIZE CLEAN_SIZE(sizeof(((struct weft_mark *)0)->name))

_Static_assert(sizeof(struct weft_mark) == sizeof(struct record_mark) - sizeof(struct record) &&
		       WEFT_MARK_MAGIC == MARK_MAGIC && WEFT_MARK_VERSION == MARK_VERSION &&
		       WEFT_BEGIN == MARK_PHASE_BEGIN && WEFT_END == MARK_PHASE_END &&
		       WEFT_SUBMIT == MARK_SUBMIT && WEFT_DONE == MARK_DONE,
	       "the BPF program reads what include/weft.h writes");

struct mark {
	const struct record_mark *record;
	struct thread *thread; /* or NULL, if it is outside weft's PID namespace */
	const struct name *name;
	char text[MARK_TEXT_SIZE];
};

/* It hashes the text, so that a begin and an end match even if their name was not kept. */
static uint64_t key_of(const struct mark *mark)
{
	return hash__bytes(mark->text, strlen(mark->text)) + mark->record->id;
}

static struct marker marker_of(const struct mark *mark)
{
	return mark->thread ? (struct marker){ mark->thread->info.pid, mark->thread->info.traced }
			    : (struct marker){ 0 };
}

static uint32_t tid_of(const struct mark *mark)
{
	return mark->thread ? mark->thread->tid : 0;
}

static bool lacks_name(const struct mark *mark)
{
	return mark->name == &known_names[NAME_OVERFLOW];
}

/* A begin or an instant. On a lane it says which thread marked it. */
static void emit_slice(struct stitcher *stitcher, const struct mark *mark, struct event event)
{
	struct arg args[3];

	event.tid = tid_of(mark);
	event.slice.args = args;
	if (mark->record->id)
		args[event.slice.arg_count++] = arg__int(NAME_ID, (int64_t)mark->record->id);
	if (event.slice.lane)
		args[event.slice.arg_count++] = arg__int(NAME_TID, event.tid);
	if (event.slice.name == mark->name && lacks_name(mark))
		args[event.slice.arg_count++] = arg__text(NAME_NAME, mark->text);
	emit(stitcher, &event);
}

static void emit_begin(struct stitcher *stitcher, const struct mark *mark, struct open_mark *open,
		       enum slice_kind kind, const struct name *name)
{
	emit_slice(stitcher, mark,
		   (struct event){ .kind = EVENT_SLICE_BEGIN,
				   .slice = { .name = name,
					      .kind = kind,
					      .lane = open->lane,
					      .flow = kind == open->kind ? 0 : open->flow } });
	open->step_ts = stitcher->now;
	if (kind == open->kind)
		open->begin_ts = stitcher->now;
}

static void emit_end(struct stitcher *stitcher, const struct mark *mark,
		     const struct open_mark *open)
{
	struct event event = open_mark__end(open, tid_of(mark));

	emit(stitcher, &event);
}

/* The operation's flow passes through an instant on each thread that marked a step of it. */
static void emit_step(struct stitcher *stitcher, const struct mark *mark,
		      const struct open_mark *open, const char *step)
{
	char text[MARK_TEXT_SIZE + 16];

	snprintf(text, sizeof(text), "%s %s", step, open->name->text);
	if (mark->thread)
		emit_slice(stitcher, mark,
			   (struct event){
				   .kind = EVENT_INSTANT,
				   .slice = { .name = names__intern(stitcher->config.names, text),
					      .kind = SLICE_MARK,
					      .flow = open->flow } });
}

static struct open_mark *open_mark(struct stitcher *stitcher, const struct mark *mark,
				   enum slice_kind kind)
{
	const struct open_mark begun = {
		.name = mark->name,
		.key = key_of(mark),
		.kind = kind,
		.loss_bit = mark_bit(mark->record),
		.opener = marker_of(mark),
	};

	return open_marks__add(stitcher, &begun);
}

static struct open_mark *find_open(struct stitcher *stitcher, const struct mark *mark,
				   enum slice_kind kind, bool still_waiting)
{
	return open_marks__find(stitcher, kind, key_of(mark), marker_of(mark), still_waiting);
}

static void find_name(struct stitcher *stitcher, struct mark *mark, enum mark_group group)
{
	mark->name = mark_names__intern(&stitcher->mark_names, stitcher->config.names, group,
					mark->text);
	if (!mark->name)
		mark->name = &known_names[NAME_OVERFLOW];
}

/* For a mark that is shown whether or not its name is kept. */
static void give_name(struct stitcher *stitcher, struct mark *mark, enum mark_group group)
{
	find_name(stitcher, mark, group);
	if (lacks_name(mark))
		stitcher->totals.omitted[OMITTED_MARK_NAMES]++;
}

static void begin_phase(struct stitcher *stitcher, struct mark *mark)
{
	struct open_mark *open;

	give_name(stitcher, mark, MARKS_PHASES);
	open = open_mark(stitcher, mark, SLICE_PHASE);
	if (open)
		emit_begin(stitcher, mark, open, SLICE_PHASE, mark->name);
}

static void end_phase(struct stitcher *stitcher, const struct mark *mark)
{
	struct open_mark *open = find_open(stitcher, mark, SLICE_PHASE, false);

	if (!open)
		return;
	emit_end(stitcher, mark, open);
	open_marks__forget(stitcher, open);
}

static void submit_operation(struct stitcher *stitcher, struct mark *mark)
{
	struct open_mark *open;

	give_name(stitcher, mark, MARKS_OPERATIONS);
	open = open_mark(stitcher, mark, SLICE_OPERATION);
	if (!open)
		return;
	open->flow = ++stitcher->last_flow;
	emit_step(stitcher, mark, open, "submit");
	emit_begin(stitcher, mark, open, SLICE_OPERATION, mark->name);
	emit_begin(stitcher, mark, open, SLICE_OPERATION_INPUT,
		   &known_names[NAME_WAITING_FOR_INPUT]);
}

static void advance_operation(struct stitcher *stitcher, const struct mark *mark, bool is_done)
{
	struct open_mark *open = find_open(stitcher, mark, SLICE_OPERATION, !is_done);

	if (!open)
		return;
	emit_end(stitcher, mark, open);
	emit_step(stitcher, mark, open, is_done ? "done" : "input-ready");
	open->input_is_ready = true;
	if (is_done) {
		emit_end(stitcher, mark, open);
		open_marks__forget(stitcher, open);
	} else {
		emit_begin(stitcher, mark, open, SLICE_OPERATION_OUTPUT,
			   &known_names[NAME_PRODUCING_OUTPUT]);
	}
}

static void mark_instant(struct stitcher *stitcher, struct mark *mark)
{
	give_name(stitcher, mark, MARKS_INSTANTS);
	emit_slice(stitcher, mark,
		   (struct event){ .kind = EVENT_INSTANT,
				   .slice = { .name = mark->name,
					      .kind = SLICE_MARK,
					      .lane = INSTANT_LANE } });
}

/* Counters without their names would mix their values on one track. */
static void mark_counter(struct stitcher *stitcher, struct mark *mark)
{
	struct event event = { .kind = EVENT_COUNTER, .tid = tid_of(mark) };

	find_name(stitcher, mark, MARKS_COUNTERS);
	event.counter.name = mark->name;
	memcpy(&event.counter.value, &mark->record->value_bits, sizeof(event.counter.value));
	if (isfinite(event.counter.value) && !lacks_name(mark))
		emit(stitcher, &event);
	else
		stitcher->totals.omitted[OMITTED_REFUSED_MARKS]++;
}

static void mark_span(struct stitcher *stitcher, struct mark *mark, bool begins)
{
	if (!mark->thread)
		return;
	if (begins)
		give_name(stitcher, mark, MARKS_SPANS);
	else
		find_name(stitcher, mark, MARKS_SPANS);
	spans__mark(stitcher, mark->thread, begins, mark->name);
}

void marks__record(struct stitcher *stitcher, uint32_t cpu, const struct record_mark *record)
{
	struct mark mark = { .record = record, .thread = find_thread(stitcher, record->head.tid) };

	if (!text__clean(mark.text, record->name, sizeof(record->name) - 1))
		snprintf(mark.text, sizeof(mark.text), "(unnamed)");
	if (mark.thread && mark.thread->info.traced)
		cpus__see_running(stitcher, cpu, mark.thread);
	stitcher->totals.marks++;
	switch (record->kind) {
	case WEFT_BEGIN:
		begin_phase(stitcher, &mark);
		break;
	case WEFT_END:
		end_phase(stitcher, &mark);
		break;
	case WEFT_SUBMIT:
		submit_operation(stitcher, &mark);
		break;
	case WEFT_INPUT_READY:
	case WEFT_DONE:
		advance_operation(stitcher, &mark, record->kind == WEFT_DONE);
		break;
	case WEFT_INSTANT:
		mark_instant(stitcher, &mark);
		break;
	case WEFT_COUNTER:
		mark_counter(stitcher, &mark);
		break;
	case WEFT_SPAN_BEGIN:
	case WEFT_SPAN_END:
		mark_span(stitcher, &mark, record->kind == WEFT_SPAN_BEGIN);
		break;
	default:
		stitcher->totals.omitted[OMITTED_REFUSED_MARKS]++;
	}
}
