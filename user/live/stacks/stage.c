#include "live/stacks/stage.h"

#include <string.h>

#include "base/log.h"
#include "base/util.h"
#include "live/left_out.h"
#include "live/stacks/resolver.h"

struct stack_stage {
	struct stack_sink stacks;
	struct stack_stage_config config;
	struct resolver *resolver;
	bool may_wait;
	uint64_t now;	  /* the earliest time that an event of its own may have */
	uint64_t refused; /* and not yet counted in a gap */
	struct capture_totals totals;
	int error;
};

static struct stack_stage *stage_of(struct stack_sink *stacks)
{
	return (struct stack_stage *)stacks;
}

static void pass_on(struct stack_stage *stage, const struct event *event)
{
	if (!stage->error)
		stage->error = sink__put(&stage->config.sink, event);
}

static void emit(struct stack_stage *stage, struct event event)
{
	event.ts = stage->now;
	stage->totals.events++;
	pass_on(stage, &event);
}

static struct stack_frame intern_frame(struct names *names, const struct named_frame *frame)
{
	return (struct stack_frame){
		.function = names__intern(names, frame->function),
		.module = names__intern(names, frame->module),
		.build_id = names__intern(names, frame->build_id),
		.file = frame->file[0] ? names__intern(names, frame->file) : NULL,
		.qualified = frame->qualified[0] ? names__intern(names, frame->qualified) : NULL,
		.line = frame->line,
		.language = frame->language,
		.is_inlined = frame->is_inlined,
	};
}

static void emit_resolved(void *context, const struct resolved_stack *stack)
{
	struct stack_stage *stage = context;
	const struct sample_facts *facts = &stack->facts;
	struct stack_frame frames[MAX_STACK_DEPTH];
	struct sample sample = { .pid = facts->pid,
				 .kind = facts->kind,
				 .woken_tid = facts->woken_tid,
				 .at_ns = facts->at_ns,
				 .weight_ns = facts->weight_ns,
				 .depth = stack->depth,
				 .frames = frames };
	const char *at = stack->frames;
	struct named_frame frame;

	for (uint32_t i = stack->depth; i-- > 0;) {
		at = resolved_stack__read(at, &frame);
		frames[i] = intern_frame(stage->config.names, &frame);
	}
	stage->now = MAX(stage->now, sample.at_ns);
	emit(stage, (struct event){ .kind = EVENT_SAMPLE,
				    .cpu = facts->cpu,
				    .tid = facts->tid,
				    .sample = &sample });
	stage->totals.samples++;
}

static struct stack_taker as_taker(struct stack_stage *stage)
{
	return (struct stack_taker){ emit_resolved, stage };
}

static void add_process(struct stack_sink *stacks, const struct sampled_process *process)
{
	resolver__add_process(stage_of(stacks)->resolver, process);
}

static void remove_process(struct stack_sink *stacks, uint32_t pid)
{
	resolver__remove_process(stage_of(stacks)->resolver, pid, stage_of(stacks)->now);
}

static void add_mapping(struct stack_sink *stacks, const struct record_mapping *mapping)
{
	resolver__add_mapping(stage_of(stacks)->resolver, mapping);
}

static void add_code(struct stack_sink *stacks, uint32_t pid, const struct record_code *code)
{
	resolver__add_code(stage_of(stacks)->resolver, pid, code);
}

static void add_stack(struct stack_sink *stacks, const struct sample_facts *facts,
		      const struct record_stack *stack, size_t size)
{
	struct stack_stage *stage = stage_of(stacks);

	if (stage->may_wait)
		resolver__collect(stage->resolver, true, as_taker(stage));
	if (!resolver__submit(stage->resolver, facts, stack, size))
		stage->refused++;
}

static void begin_last_stacks(struct stack_sink *stacks)
{
	stage_of(stacks)->may_wait = true;
}

/* Coming in, stacks_until tells which stacks were handed on. Going out, which have been named. */
static void pass_watermark(struct stack_stage *stage, struct event watermark)
{
	stage->now = MAX(stage->now, watermark.stacks_until);
	resolver__collect(stage->resolver, false, as_taker(stage));
	watermark.stacks_until = resolver__pass_time(stage->resolver, watermark.stacks_until);
	pass_on(stage, &watermark);
	stage->now = MAX(stage->now, watermark.ts + 1);
}

/* A refused stack has no gap of its own, and is counted in the next one. */
static void pass_gap_end(struct stack_stage *stage, struct event gap)
{
	uint64_t lost[LOSS_KINDS];

	memcpy(lost, gap.lost, sizeof(lost));
	lost[LOSS_SAMPLES] += stage->refused;
	stage->totals.lost[LOSS_SAMPLES] += stage->refused;
	stage->refused = 0;
	gap.lost = lost;
	pass_on(stage, &gap);
}

static void pass_end(struct stack_stage *stage, struct event end)
{
	uint64_t lost[LOSS_KINDS] = { 0 };

	stage->refused += resolver__finish(stage->resolver, as_taker(stage));
	lost[LOSS_SAMPLES] = stage->refused;
	if (stage->refused) {
		emit(stage, (struct event){ .kind = EVENT_GAP_BEGIN });
		emit(stage, (struct event){ .kind = EVENT_GAP_END, .lost = lost });
		stage->totals.lost[LOSS_SAMPLES] += stage->refused;
	}
	/* Naming the last stacks comes after the last survey, and may have left something out. */
	for (int kind = 0; kind < OMISSION_KINDS; kind++) {
		uint64_t count = left_out__take(kind);

		stage->totals.omitted[kind] += count;
		if (count)
			emit(stage, (struct event){ .kind = EVENT_OMISSION,
						    .omission = { count, (uint8_t)kind } });
	}
	end.ts = stage->now;
	pass_on(stage, &end);
}

static int consume(void *context, const struct event *event)
{
	struct stack_stage *stage = context;

	stage->now = MAX(stage->now, event->ts);
	if (event->kind == EVENT_WATERMARK)
		pass_watermark(stage, *event);
	else if (event->kind == EVENT_GAP_END)
		pass_gap_end(stage, *event);
	else if (event->kind == EVENT_END)
		pass_end(stage, *event);
	else
		pass_on(stage, event);
	return stage->error;
}

int stack_stage__create(const struct stack_stage_config *config, struct stack_stage **created)
{
	struct stack_stage *stage = calloc(1, sizeof(*stage));
	int error;

	if (!stage)
		return log__out_of_memory();
	stage->stacks = (struct stack_sink){ add_process, remove_process, add_mapping,
					     add_code,	  add_stack,	  begin_last_stacks };
	stage->config = *config;
	error = resolver__create(config->use_unwind_tables, &config->naming, &stage->resolver);
	if (error)
		free(stage);
	else
		*created = stage;
	return error;
}

void stack_stage__destroy(struct stack_stage *stage)
{
	if (stage)
		resolver__destroy(stage->resolver);
	free(stage);
}

struct stack_sink *stack_stage__stacks(struct stack_stage *stage)
{
	return &stage->stacks;
}

struct sink stack_stage__events(struct stack_stage *stage)
{
	return (struct sink){ consume, stage };
}

void stack_stage__add_totals(const struct stack_stage *stage, struct capture_totals *totals)
{
	totals->events += stage->totals.events;
	totals->samples += stage->totals.samples;
	totals->lost[LOSS_SAMPLES] += stage->totals.lost[LOSS_SAMPLES];
	for (int kind = 0; kind < OMISSION_KINDS; kind++)
		totals->omitted[kind] += stage->totals.omitted[kind];
}
