#include "analysis/functions/runs.h"

/* Of a run's time of that kind. A lighter function could not make a change that counts. */
#define LEAST_SHARE 10000
/* Likewise for a box of the flame graph, which could not be seen. */
#define LEAST_BOX_SHARE 1000
/* A larger difference is not chance: the samples and the switches cover different things. */
#define MAX_SCALE 1.25
#define LEFT_OUT UINT32_MAX

static const struct name *intern(struct names *names, const struct name *name)
{
	return name ? names__intern(names, name->text) : NULL;
}

static int add_function(struct function_runs *runs, struct names *names,
			const struct function_time *function)
{
	struct stack_frame frame = function_time__at(function, FACET_LINE);
	struct function_run run = {
		.run = (uint32_t)runs->runs.count - 1,
		.ns = { function->own_ns, function->total_ns, function_time__held_ns(function) },
		.visits = { function->own_visits, function->visits },
	};
	struct compared_function *compared;

	frame.function = intern(names, frame.function);
	frame.module = intern(names, frame.module);
	frame.file = intern(names, frame.file);
	frame.qualified = intern(names, frame.qualified);
	frame.build_id = NULL;
	compared = idmap__get(&runs->by_key, frame__function_key(&frame));
	if (!compared) {
		compared = arena__copy(&runs->storage, &(struct compared_function){ 0 },
				       sizeof(*compared));
		if (!compared || vector__append(&runs->functions, compared) ||
		    idmap__put(&runs->by_key, frame__function_key(&frame), compared))
			return -ENOMEM;
	}
	run.next = compared->runs;
	compared->runs = arena__copy(&runs->storage, &run, sizeof(run));
	compared->frame = frame;
	compared->blocked_line = function_time__at(function, FACET_BLOCKED_LINE).line;
	compared->can_be_own |= function->can_be_own;
	compared->weight += run.ns[FUNCTION_TOTAL] + run.ns[FUNCTION_BLOCKED];
	return compared->runs ? 0 : -ENOMEM;
}

static int add_time(struct function_runs *runs, enum side side, uint32_t place, uint64_t ns)
{
	if (!vector__reach(&runs->new_stacks.nodes, place) || !vector__reach(&runs->base_ns, place))
		return -ENOMEM;
	if (side == SIDE_BASE)
		runs->base_ns.items[place] += ns;
	else
		runs->new_stacks.nodes.items[place].total_ns += ns;
	return 0;
}

/* Moves `place` to the child of that name, or to LEFT_OUT if there is no room for it. */
static int add_box(struct function_runs *runs, enum side side, uint32_t *place,
		   const struct name *name, uint64_t ns)
{
	int result = call_tree__descend(&runs->new_stacks, place,
					&(struct stack_frame){ .function = name });

	if (!result)
		*place = LEFT_OUT;
	return result > 0 ? add_time(runs, side, *place, ns) : result;
}

/* Programs and paths often differ between the sides, so they are left out. */
static int add_stacks(struct function_runs *runs, struct names *names, enum side side,
		      const struct call_tree *tree)
{
	AUTO_FREE uint32_t *places = calloc(tree->nodes.count + 1, sizeof(*places));
	const struct name *narrow = names__intern(names, NARROW_FRAMES);
	uint64_t total_ns = tree->nodes.count ? tree->nodes.items->total_ns : 0;
	int error = places ? add_time(runs, side, 0, total_ns) : -ENOMEM;

	for (size_t i = 1; i < tree->nodes.count && !error; i++) {
		const struct call_node *node = &tree->nodes.items[i];
		uint64_t narrow_ns = node->dropped_ns;
		uint32_t at = places[node->parent];

		if (at != LEFT_OUT && node->total_ns < total_ns / LEAST_BOX_SHARE) {
			narrow_ns = node->total_ns;
			places[i] = LEFT_OUT;
		} else {
			if (at != LEFT_OUT && node->parent)
				error = add_box(runs, side, &at,
						intern(names, node->frame.function),
						node->total_ns);
			places[i] = at;
		}
		if (!error && narrow_ns && at != LEFT_OUT)
			error = add_box(runs, side, &at, narrow, narrow_ns);
	}
	return error;
}

/* A thread that is often preempted gets more or fewer samples by chance, but its time is exact. */
static double scale_of(const struct report *report)
{
	double scale = (double)report->whole.sum.time.ns[PART_RUNNING] /
		       (double)MAX(report->profile.functions.running_ns, 1);

	return scale < MAX_SCALE && scale > 1 / MAX_SCALE ? scale : 1;
}

int function_runs__add(struct function_runs *runs, struct names *names, enum side side,
		       const struct report *report)
{
	const struct profile *profile = &report->profile;
	const struct function_table *table = &profile->functions;
	uint64_t duration_ns = report->whole.sum.duration_ns;
	const struct function_time *function;

	if (!table->stack_count)
		return 0;
	if (vector__append(&runs->runs,
			   (struct sampled_run){ side, profile->period_ns, table->running_ns,
						 duration_ns, scale_of(report) }))
		return -ENOMEM;
	runs->counts[side]++;
	idmap__for_each (&table->functions, function) {
		bool is_heavy = function->total_ns > table->running_ns / LEAST_SHARE ||
				function_time__held_ns(function) > duration_ns / LEAST_SHARE;

		if (is_heavy && add_function(runs, names, function))
			return -ENOMEM;
	}
	return add_stacks(runs, names, side, &profile->running_stacks);
}

static int by_name_and_weight(const void *first, const void *second)
{
	const struct compared_function *a = *(struct compared_function *const *)first;
	const struct compared_function *b = *(struct compared_function *const *)second;

	if (frame__title(&a->frame) != frame__title(&b->frame))
		return strcmp(frame__title(&a->frame)->text, frame__title(&b->frame)->text);
	return u64__compare(&b->weight, &a->weight);
}

static bool share_a_run(const struct compared_function *a, const struct compared_function *b)
{
	for (const struct function_run *run = a->runs; run; run = run->next)
		for (const struct function_run *other = b->runs; other; other = other->next)
			if (run->run == other->run)
				return true;
	return false;
}

static const char *file_name(const struct stack_frame *frame)
{
	return basename((frame->file ? frame->file : frame->module)->text);
}

static void join(struct compared_function *kept, struct compared_function *other)
{
	struct function_run **end = &kept->runs;

	/* The latest run stays first. */
	if (other->runs->run > kept->runs->run) {
		struct compared_function earlier = *kept;

		*kept = *other;
		*other = earlier;
	}
	while (*end)
		end = &(*end)->next;
	*end = other->runs;
	kept->can_be_own |= other->can_be_own;
	other->runs = NULL;
}

/* Two of one name that no run has together are one function, which was built in another place. */
static void join_namesakes(struct function_runs *runs, bool needs_same_file_name)
{
	struct compared_function **all = runs->functions.items;

	for (size_t i = 0; i < runs->functions.count; i++)
		for (size_t j = i + 1; all[i]->runs && j < runs->functions.count &&
				       frame__title(&all[j]->frame) == frame__title(&all[i]->frame);
		     j++)
			if (all[j]->runs && !share_a_run(all[i], all[j]) &&
			    (!needs_same_file_name ||
			     strcmp(file_name(&all[i]->frame), file_name(&all[j]->frame)) == 0))
				join(all[i], all[j]);
}

void function_runs__finish(struct function_runs *runs)
{
	size_t kept = 0;

	vector__sort(&runs->functions, by_name_and_weight);
	join_namesakes(runs, true);
	join_namesakes(runs, false);
	vector__for_each (&runs->functions, function)
		if ((*function)->runs && (*function)->can_be_own)
			runs->functions.items[kept++] = *function;
	runs->functions.count = kept;
	if (!runs->counts[SIDE_BASE] || !runs->counts[SIDE_NEW]) {
		runs->functions.count = runs->new_stacks.nodes.count = 0;
		return;
	}
	for (size_t i = 0; i < runs->new_stacks.nodes.count; i++) {
		runs->base_ns.items[i] /= runs->counts[SIDE_BASE];
		runs->new_stacks.nodes.items[i].total_ns /= runs->counts[SIDE_NEW];
	}
}

void function_runs__free(struct function_runs *runs)
{
	vector__free(&runs->runs);
	vector__free(&runs->functions);
	vector__free(&runs->base_ns);
	idmap__clear(&runs->by_key, NULL);
	arena__free(&runs->storage);
	call_tree__free(&runs->new_stacks);
}
