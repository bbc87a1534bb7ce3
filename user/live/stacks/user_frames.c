#include "live/stacks/user_frames.h"

#include "base/util.h"

/* A run is the Python frames of one call of the evaluator. */
struct weaving {
	struct python_codes *codes;
	const struct frame_query *query;
	const struct record_stack *stack;
	const struct native_stack *native;
	const struct python_frame *first, *next, *end;
	uint8_t roles[MAX_NATIVE_FRAMES];
	size_t evaluators_left, runs_left;
	struct buffer *resolved;
	bool is_stored;
};

static const struct python_frame *end_of_run(const struct weaving *weaving)
{
	const struct python_frame *frame = weaving->next;

	while (frame + 1 < weaving->end && frame->evaluator == EVALUATOR_GOES_ON)
		frame++;
	return frame;
}

static void add_run(struct weaving *weaving)
{
	for (const struct python_frame *last = end_of_run(weaving); weaving->next <= last;
	     weaving->next++) {
		struct named_frame frame;

		if (!weaving->next->code)
			continue;
		frame = python_codes__name(weaving->codes, weaving->next);
		if (weaving->query->withhold_paths) {
			frame.file = NULL;
			frame.line = 0;
		}
		weaving->is_stored &= resolved_stack__add(weaving->resolved, &frame);
	}
	weaving->runs_left--;
}

/* From 3.11 a run has a variable on the native stack, which tells its evaluator with no symbols. */
static bool is_placed(const struct weaving *weaving, size_t index)
{
	const struct native_stack *native = weaving->native;

	return end_of_run(weaving)->evaluator >= EVALUATOR_PLACED && index + 1 < native->depth &&
	       native->frames[index + 1].sp;
}

static bool belongs_at(const struct weaving *weaving, size_t index)
{
	bool counts_all = !weaving->native->is_truncated &&
			  !(weaving->stack->head.flags & STACK_PYTHON_IS_CUT);

	if (is_placed(weaving, index))
		return weaving->stack->sp + (end_of_run(weaving)->evaluator - EVALUATOR_PLACED) <
		       weaving->native->frames[index + 1].sp;
	/* The innermost evaluator may not have begun its frame yet. */
	return weaving->roles[index] == ROLE_EVALUATOR &&
	       !(counts_all && weaving->evaluators_left > weaving->runs_left);
}

static void weave_at(struct weaving *weaving, size_t index)
{
	bool takes_run = weaving->runs_left && belongs_at(weaving, index);
	bool lies_between = weaving->runs_left && weaving->next > weaving->first;
	enum interpreter_role role = weaving->roles[index];

	/* The interpreter's own calls from one Python function to the next say nothing. */
	if (role == ROLE_NONE || !(takes_run || lies_between))
		weaving->is_stored &= native_frames__add(
			weaving->query, &weaving->native->frames[index].place, weaving->resolved);
	if (role == ROLE_EVALUATOR)
		weaving->evaluators_left--;
	if (!takes_run)
		return;
	/* If the counts disagree, the outermost evaluator takes what is left. */
	do
		add_run(weaving);
	while (weaving->runs_left &&
	       (is_placed(weaving, index)
			? belongs_at(weaving, index)
			: !weaving->evaluators_left && !weaving->native->is_truncated));
}

/* Returns whether the Python frames, if any, can be trusted. */
static bool find_evaluators(struct weaving *weaving, struct interpreters *interpreters)
{
	uint32_t version = weaving->stack->python_depth ? weaving->stack->python_version : 0;
	bool is_trusted = true;

	for (size_t i = 0; i < weaving->native->depth; i++) {
		const struct code_place *place = &weaving->native->frames[i].place;

		weaving->roles[i] = interpreters__role_at(place);
		if (weaving->roles[i] == ROLE_EVALUATOR && !weaving->evaluators_left++)
			is_trusted = interpreters__note(interpreters, place->module, version);
	}
	return is_trusted;
}

/* 0 if unknown. */
static uint64_t frame_size(const struct native_stack *native, size_t index)
{
	return index + 1 < native->depth ? native->frames[index + 1].sp - native->frames[index].sp
					 : 0;
}

/*
 * A compiler moves the evaluator's rare paths away, and in a stripped file they have no symbol.
 * They still have its frame. Only versions before 3.11 need this.
 */
static void find_cold_evaluators(struct weaving *weaving, uint64_t *evaluator_size)
{
	const struct native_stack *native = weaving->native;

	for (size_t i = 0; i < native->depth; i++)
		if (weaving->roles[i] == ROLE_EVALUATOR && frame_size(native, i))
			*evaluator_size = frame_size(native, i);
	for (size_t i = 0; i < native->depth && weaving->evaluators_left < weaving->runs_left;
	     i++) {
		if (weaving->roles[i] != ROLE_NAMELESS || !*evaluator_size ||
		    frame_size(native, i) != *evaluator_size)
			continue;
		weaving->roles[i] = ROLE_EVALUATOR;
		weaving->evaluators_left++;
	}
}

bool user_frames__add(struct user_frames *frames, const struct frame_query *query,
		      const struct record_stack *stack, const struct native_stack *native,
		      struct buffer *resolved)
{
	const struct python_frame *first = (const void *)(stack->user + stack->user_size);
	struct weaving weaving = {
		&frames->codes,	  query, stack, native, first, first, first, .resolved = resolved,
		.is_stored = true
	};
	bool is_cut = false;

	if (find_evaluators(&weaving, &frames->interpreters)) {
		weaving.end += stack->python_depth;
		is_cut = stack->head.flags & STACK_PYTHON_IS_CUT;
	}
	for (const struct python_frame *frame = first; frame < weaving.end; frame++)
		weaving.runs_left +=
			frame->evaluator != EVALUATOR_GOES_ON || frame + 1 == weaving.end;
	find_cold_evaluators(&weaving, &frames->evaluator_size);
	for (size_t i = 0; i < native->depth && (weaving.runs_left || !is_cut); i++)
		weave_at(&weaving, i);
	while (weaving.runs_left)
		add_run(&weaving);
	return weaving.is_stored &&
	       (!(is_cut || native->is_truncated) || resolved_stack__truncate(resolved));
}

void user_frames__free(struct user_frames *frames)
{
	interpreters__finish(&frames->interpreters);
	python_codes__free(&frames->codes);
}
