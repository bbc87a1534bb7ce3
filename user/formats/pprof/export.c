/* A profile for pprof: each stack of each thread, with its count and its time. */
#include "base/hash.h"
#include "base/log.h"
#include "formats/pprof/tables.h"
#include "formats/stack_picker.h"

/* Beyond this they are written out, and pprof adds up those that come again. */
#define MAX_HELD_STACKS 16384

enum label {
	LABEL_THREAD,
	LABEL_TID,
	LABEL_PID,
	LABEL_HOST,
	LABELS,
};

struct held_stack {
	int64_t values[2]; /* a count, and nanoseconds */
	size_t depth;
	uint64_t words[]; /* a string for each label, and then the locations */
};

struct profile_writer {
	struct stack_picker picker;
	struct pprof_tables tables;
	struct idmap stacks;
	uint64_t period_ns;
};

static void write_stack(struct pprof_tables *tables, struct held_stack *stack)
{
	static const char *const keys[LABELS] = { "thread", "tid", "pid", "host" };
	Pprof__Sample sample = PPROF__SAMPLE__INIT, *samples = &sample;
	Pprof__Label labels[LABELS], *label_list[LABELS];
	Pprof__Profile part = PPROF__PROFILE__INIT;

	for (int i = 0; i < LABELS; i++) {
		pprof__label__init(&labels[i]);
		labels[i].key = pprof_tables__string(tables, keys[i]);
		labels[i].text = (int64_t)stack->words[i];
		if (labels[i].text)
			label_list[sample.n_labels++] = &labels[i];
	}
	sample.labels = label_list;
	sample.n_locations = stack->depth;
	sample.locations = stack->words + LABELS;
	sample.n_values = ARRAY_SIZE(stack->values);
	sample.values = stack->values;
	part.n_samples = 1;
	part.samples = &samples;
	pprof_tables__write(tables, &part);
}

static void write_stacks(struct profile_writer *writer)
{
	struct held_stack *stack;

	idmap__for_each (&writer->stacks, stack)
		write_stack(&writer->tables, stack);
	idmap__clear(&writer->stacks, free);
}

/* As text, since pprof takes a number for an amount. */
static uint64_t id_string(struct pprof_tables *tables, uint32_t id)
{
	char digits[16];

	snprintf(digits, sizeof(digits), "%u", id);
	return (uint64_t)pprof_tables__string(tables, digits);
}

static int add_stack(struct profile_writer *writer, uint32_t tid, const struct picked_stack *picked)
{
	struct pprof_tables *tables = &writer->tables;
	uint64_t words[LABELS + MAX_STACK_DEPTH], key;
	size_t depth = pprof_tables__stack(tables, picked->sample, words + LABELS);
	size_t size = (LABELS + depth) * sizeof(*words);
	struct held_stack *stack;

	words[LABEL_THREAD] = (uint64_t)pprof_tables__string(tables, picked->thread);
	words[LABEL_TID] = id_string(tables, tid);
	words[LABEL_PID] = id_string(tables, picked->sample->pid);
	words[LABEL_HOST] =
		(uint64_t)pprof_tables__string(tables, picked->host ? picked->host : "");
	key = hash__words(words, LABELS + depth);
	stack = idmap__get(&writer->stacks, key);
	if (!stack) {
		if (writer->stacks.count == MAX_HELD_STACKS)
			write_stacks(writer);
		stack = idmap__put_new(&writer->stacks, key, sizeof(*stack) + size);
		if (!stack)
			return log__out_of_memory();
		stack->depth = depth;
		memcpy(stack->words, words, size);
	}
	stack->values[0]++;
	stack->values[1] = (int64_t)((uint64_t)stack->values[1] + picked->sample->weight_ns);
	writer->period_ns = picked->sample->kind == SAMPLE_RUNNING ? picked->sample->weight_ns : 1;
	return tables->error;
}

static int consume(void *context, const struct event *event)
{
	struct profile_writer *writer = context;
	struct picked_stack picked;
	int error = stack_picker__take(&writer->picker, event, &picked);

	return error || !picked.sample ? error : add_stack(writer, event->tid, &picked);
}

static int create(const struct export_target *target, const struct trace_header *headers,
		  struct state *state, struct sink *sink)
{
	struct profile_writer *writer = calloc(1, sizeof(*writer));

	(void)state;
	*sink = (struct sink){ consume, writer };
	if (!writer)
		return log__out_of_memory();
	writer->picker = stack_picker__init(target, headers);
	return pprof_tables__open(&writer->tables, target->fd, target->name);
}

static Pprof__ValueType value_type(struct pprof_tables *tables, const char *name, const char *unit)
{
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

	type.type = pprof_tables__string(tables, name);
	type.unit = pprof_tables__string(tables, unit);
	return type;
}

static int finish(void *context, uint64_t event_count)
{
	struct profile_writer *writer = context;
	struct pprof_tables *tables = &writer->tables;
	bool is_blocked = writer->picker.target.blocked_stacks;
	Pprof__ValueType count = value_type(tables, is_blocked ? "blocks" : "samples", "count");
	Pprof__ValueType time = value_type(tables, is_blocked ? "blocked" : "cpu", "nanoseconds");
	Pprof__ValueType *types[] = { &count, &time };
	Pprof__Profile part = PPROF__PROFILE__INIT;
	int error = stack_picker__check(&writer->picker);

	(void)event_count;
	if (error)
		return error;
	write_stacks(writer);
	part.n_sample_types = ARRAY_SIZE(types);
	part.sample_types = types;
	part.period_type = is_blocked ? &count : &time;
	part.period = (int64_t)writer->period_ns;
	pprof_tables__write(tables, &part);
	return pprof_tables__finish(tables);
}

static void destroy(void *context)
{
	struct profile_writer *writer = context;

	if (!writer)
		return;
	stack_picker__free(&writer->picker);
	pprof_tables__close(&writer->tables);
	idmap__clear(&writer->stacks, free);
	free(writer);
}

const struct export_format pprof_format = { create, finish, destroy, .holds_stacks = true };
