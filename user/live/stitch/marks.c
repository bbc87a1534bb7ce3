/* Phases, operations, instants and counters. Any process may send these, so all is bounded. */
#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "base/util.h"
#include "live/stitch/state.h"
#include "weft.h"

#define MAX_OPEN_MARKS 8192
/* When room is needed the oldest are spared, since those that enclose a whole run are among them.
 */
#define SPARED_OPEN_MARKS 64
#define INSTANT_LANE 1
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

/* Who made a mark. */
struct marker {
	uint32_t pid; /* 0 outside weft's PID namespace */
	bool is_traced;
};

struct open_mark {
	struct open_mark *next; /* with the same key; newest first */
	TAILQ_ENTRY(open_mark) by_age;
	const struct name *name;
	uint64_t key;
	uint64_t begin_ts, step_ts; /* an operation's step is the wait or the work inside it */
	uint8_t kind;
	uint16_t lane;
	bool input_is_ready;
	uint32_t flow;
	uint32_t loss_bit;
	struct marker opener;
};

/* By the text, since a name that found no room must still find its other end. */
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

static struct open_marks *open_of(struct stitcher *stitcher, enum slice_kind kind)
{
	return kind == SLICE_PHASE ? &stitcher->phases : &stitcher->operations;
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

static struct event end_of(const struct open_mark *open, uint32_t tid)
{
	return (struct event){ .kind = EVENT_SLICE_END,
			       .tid = tid,
			       .slice = { .kind = open->kind, .lane = open->lane } };
}

static void emit_end(struct stitcher *stitcher, const struct mark *mark,
		     const struct open_mark *open)
{
	struct event event = end_of(open, tid_of(mark));

	emit(stitcher, &event);
}

/* The operation's flow passes through an instant on each thread that had a part in it. */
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

static void forget(struct stitcher *stitcher, struct open_mark *open)
{
	struct open_marks *all = open_of(stitcher, open->kind);
	struct open_mark *first = idmap__remove(&all->by_key, open->key), **link = &first;

	slices__free_lane(&all->lanes, open->lane, stitcher->now);
	while (*link != open)
		link = &(*link)->next;
	*link = open->next;
	if (first)
		idmap__put(&all->by_key, open->key, first);
	TAILQ_REMOVE(&all->by_age, open, by_age);
	all->count--;
	free(open);
}

/* Ends it as unfinished: at `cut_ns`, or now if that is 0. */
static void abandon(struct stitcher *stitcher, struct open_mark *open, enum unfinished why,
		    uint64_t cut_ns)
{
	struct arg reason = slices__reason(why);
	int depth = open->kind == SLICE_OPERATION ? 2 : 1;

	if (cut_ns)
		cut_ns = MAX(cut_ns, open->step_ts);
	for (int i = 0; i < depth; i++) {
		struct event event = end_of(open, 0);

		event.slice.args = &reason;
		event.slice.arg_count = 1;
		event.slice.cut_ns = cut_ns;
		emit(stitcher, &event);
	}
	forget(stitcher, open);
}

static void make_room(struct stitcher *stitcher, struct open_marks *all)
{
	struct open_mark *victim = TAILQ_FIRST(&all->by_age);

	for (int i = 0; i < SPARED_OPEN_MARKS; i++)
		victim = TAILQ_NEXT(victim, by_age);
	abandon(stitcher, victim, UNFINISHED_CROWDED, 0);
	stitcher->totals.omitted[OMITTED_OPEN_MARKS]++;
}

static struct open_mark *open_mark(struct stitcher *stitcher, const struct mark *mark,
				   enum slice_kind kind)
{
	struct open_marks *all = open_of(stitcher, kind);
	struct open_mark *older, *open = NULL;
	uint64_t key = key_of(mark);
	uint16_t lane;

	if (all->count == MAX_OPEN_MARKS)
		make_room(stitcher, all);
	older = idmap__get(&all->by_key, key);
	lane = slices__take_lane(&all->lanes, stitcher->now + 1);
	if (lane)
		open = idmap__put_new(&all->by_key, key, sizeof(*open));
	if (!open) {
		stitcher->error = log__out_of_memory();
		return NULL;
	}
	*open = (struct open_mark){ .next = older,
				    .name = mark->name,
				    .key = key,
				    .kind = kind,
				    .lane = lane,
				    .loss_bit = mark_bit(mark->record),
				    .opener = marker_of(mark) };
	TAILQ_INSERT_TAIL(&all->by_age, open, by_age);
	all->count++;
	return open;
}

/* Ranks use the same names, so an end belongs to the begin that was made nearest to it. */
static int nearness(struct marker one, struct marker other)
{
	if (one.pid == other.pid)
		return 4;
	if (!one.pid || !other.pid)
		return 1;
	return one.is_traced == other.is_traced ? 3 : 2;
}

/* Among equally near ones a phase is the newest, as they nest; an operation the oldest. */
static struct open_mark *find_open(struct stitcher *stitcher, const struct mark *mark,
				   enum slice_kind kind, bool still_waiting)
{
	struct open_mark *open = idmap__get(&open_of(stitcher, kind)->by_key, key_of(mark));
	struct open_mark *found = NULL;
	int best = 0;

	for (; open; open = open->next) {
		int near = nearness(open->opener, marker_of(mark));

		if (still_waiting && open->input_is_ready)
			continue;
		if (near > best || (near == best && kind == SLICE_OPERATION)) {
			found = open;
			best = near;
		}
	}
	stitcher->totals.omitted[OMITTED_UNMATCHED_MARKS] += !found;
	return found;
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
	stitcher->totals.omitted[OMITTED_MARK_NAMES] += lacks_name(mark);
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
	forget(stitcher, open);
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
		forget(stitcher, open);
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

static void cut_those_lost(struct stitcher *stitcher, struct open_marks *all,
			   const struct lost_marks *lost, uint64_t gap_ns)
{
	uint64_t last_loss_ns = trace_time(stitcher, lost->last_ts);

	for (struct open_mark *open = TAILQ_FIRST(&all->by_age), *next;
	     open && open->begin_ts < last_loss_ns; open = next) {
		next = TAILQ_NEXT(open, by_age);
		if (lost->bits[open->loss_bit / 64] >> open->loss_bit % 64 & 1)
			abandon(stitcher, open, UNFINISHED_LOST, gap_ns);
	}
}

void marks__cut(struct stitcher *stitcher, const struct lost_marks *lost, uint64_t gap_ns)
{
	cut_those_lost(stitcher, &stitcher->phases, lost, gap_ns);
	cut_those_lost(stitcher, &stitcher->operations, lost, gap_ns);
}

void marks__init(struct stitcher *stitcher)
{
	TAILQ_INIT(&stitcher->phases.by_age);
	TAILQ_INIT(&stitcher->operations.by_age);
}

static void free_all(struct open_marks *all)
{
	for (struct open_mark *open = TAILQ_FIRST(&all->by_age), *next; open; open = next) {
		next = TAILQ_NEXT(open, by_age);
		free(open);
	}
	idmap__clear(&all->by_key, NULL);
	buffer__free(&all->lanes);
}

void marks__clear(struct stitcher *stitcher)
{
	free_all(&stitcher->phases);
	free_all(&stitcher->operations);
	mark_names__free(&stitcher->mark_names);
}
