#include "analysis/functions/table.h"

#include "base/hash.h"
#include "base/log.h"

#define SHARES_PER_FUNCTION 4
#define RECENT_THREADS 4096
#define RECENT_VISITS 65536

/* A collision only counts a visit too many, which overstates the noise. */
struct recent_visits {
	uint32_t sample_counts[RECENT_THREADS];
	uint64_t last_seen[RECENT_VISITS];
};

static uint64_t weight_of(const struct function_time *function)
{
	return function->total_ns + function->blocked_ns;
}

static int drop_lighter_half(struct function_table *table)
{
	AUTO_VECTOR struct u64_vector weights = { 0 }, keys = { 0 };
	const struct function_time *function;
	size_t half = table->functions.count / 2;

	if (vector__reserve(&weights, 2 * half + 1) || vector__reserve(&keys, 2 * half + 1) ||
	    !weights.items)
		return -ENOMEM;
	idmap__for_each (&table->functions, function)
		vector__append(&weights, weight_of(function));
	vector__sort(&weights, u64__compare);
	idmap__for_each (&table->functions, function)
		if (weight_of(function) <= weights.items[half])
			vector__append(&keys, frame__function_key(&function->frame));
	vector__for_each (&keys, key)
		free(idmap__remove(&table->functions, *key));
	table->dropped_count += keys.count;
	idmap__clear(&table->shares, NULL);
	return 0;
}

/* NULL if out of memory. */
static struct function_time *need(struct function_table *table, const struct stack_frame *frame)
{
	uint64_t key = frame__function_key(frame);
	struct function_time *function = idmap__get(&table->functions, key);

	if (function)
		return function;
	function = idmap__put_new(&table->functions, key, sizeof(*function));
	if (function) {
		function->frame = *frame;
		function->frame.line = 0;
		function->standing = (uint8_t)frame__standing(frame);
	}
	return function;
}

/* When the shares are full, all but the leaders start again. */
static int vote(struct function_table *table, struct function_time *function,
		enum function_facet facet, uint64_t value, uint64_t ns)
{
	uint64_t words[] = { frame__function_key(&function->frame), facet, value };
	uint64_t key = hash__words(words, ARRAY_SIZE(words));
	struct leader *leader = &function->leaders[facet];

	ns += leader->value == value ? leader->ns : (uintptr_t)idmap__get(&table->shares, key);
	if (ns > leader->ns)
		*leader = (struct leader){ value, ns };
	if (table->shares.count >= table->limit * SHARES_PER_FUNCTION)
		idmap__clear(&table->shares, NULL);
	return ns ? idmap__put(&table->shares, key, (void *)(uintptr_t)ns) : 0;
}

/*
 * The script that it called; or else the innermost named frame outside the kernel, since what lies
 * between is mostly an interpreter's; or else the way into the kernel.
 */
static const struct name *callee_of(const struct timed_stack *stack, const uint8_t *standings,
				    uint32_t own)
{
	const struct name *callee = NULL;

	for (uint32_t i = own + 1; i < stack->depth; i++) {
		if (standings[i] > STANDING_NATIVE)
			return stack->frames[i].function;
		if (frame__is_named(&stack->frames[i]) &&
		    (standings[i] > STANDING_KERNEL || !callee))
			callee = stack->frames[i].function;
	}
	return callee;
}

/* Whether the thread's previous sample was not in this. */
static bool begins_visit(struct function_table *table, const struct timed_stack *stack,
			 const struct function_time *function, bool is_own)
{
	uint64_t words[] = { stack->thread, frame__function_key(&function->frame), is_own };
	uint64_t key = hash__words(words, ARRAY_SIZE(words));
	uint64_t *seen = &table->recent->last_seen[key % RECENT_VISITS], before = *seen;

	*seen = key + table->recent->sample_counts[stack->thread % RECENT_THREADS];
	return *seen != before + 1;
}

static int add_own(struct function_table *table, const struct timed_stack *stack,
		   struct function_time *function, const uint8_t *standings, uint32_t own)
{
	uint32_t line = stack->frames[own].line;

	function->standing = standings[own];
	function->frame.is_inlined = stack->frames[own].is_inlined;
	if (stack->is_blocked) {
		function->own_blocked_ns += stack->ns;
		function->own_idle_ns += stack->is_idle ? stack->ns : 0;
		return vote(table, function, FACET_BLOCKED_LINE, line, stack->ns) ||
		       vote(table, function, FACET_WAIT, stack->wait, stack->ns);
	}
	function->own_ns += stack->ns;
	if (table->recent)
		function->own_visits += begins_visit(table, stack, function, true);
	return vote(table, function, FACET_LINE, line, stack->ns) ||
	       vote(table, function, FACET_CALLEE, (uintptr_t)callee_of(stack, standings, own),
		    stack->ns);
}

static void add_total(struct function_table *table, const struct timed_stack *stack,
		      struct function_time *function)
{
	if (function->stamp == table->stack_count)
		return;
	function->stamp = table->stack_count;
	if (stack->is_blocked) {
		function->blocked_ns += stack->ns;
		return;
	}
	function->total_ns += stack->ns;
	if (table->recent)
		function->visits += begins_visit(table, stack, function, false);
}

static int begin_stack(struct function_table *table, const struct timed_stack *stack)
{
	table->stack_count++;
	table->idle_ns += stack->is_idle ? stack->ns : 0;
	if (stack->is_blocked)
		table->blocked_ns += stack->ns;
	else
		table->running_ns += stack->ns;
	if (table->counts_visits && !stack->is_blocked) {
		if (!table->recent)
			table->recent = calloc(1, sizeof(*table->recent));
		if (!table->recent)
			return -ENOMEM;
		table->recent->sample_counts[stack->thread % RECENT_THREADS]++;
	}
	return table->functions.count >= table->limit ? drop_lighter_half(table) : 0;
}

int function_table__add(struct function_table *table, const struct timed_stack *stack)
{
	struct function_time *functions[MAX_STACK_DEPTH];
	uint8_t standings[MAX_STACK_DEPTH] = { 0 };
	uint32_t own;

	if (!stack->depth || begin_stack(table, stack))
		return -ENOMEM;
	for (uint32_t i = 0; i < stack->depth; i++) {
		functions[i] = need(table, &stack->frames[i]);
		if (!functions[i])
			return -ENOMEM;
		standings[i] = stack->frames[i].is_inlined == functions[i]->frame.is_inlined
				       ? functions[i]->standing
				       : (uint8_t)frame__standing(&stack->frames[i]);
		add_total(table, stack, functions[i]);
	}
	own = standings__choose(standings, stack->depth);
	if (own >= stack->depth)
		__builtin_unreachable();
	for (uint32_t i = 0; i <= own; i++)
		functions[i]->can_be_own |= standings[i] == standings[own] &&
					    (i == own || standings[i] >= STANDING_NATIVE);
	if (!stack->is_blocked)
		functions[stack->depth - 1]->self_ns += stack->ns;
	return add_own(table, stack, functions[own], standings, own) ? -ENOMEM : (int)own;
}

/* The larger figure first, and of equals the earlier name. */
static int by_figures(const struct function_time *a, const struct function_time *b,
		      const uint64_t (*figures)[2], size_t count)
{
	uint64_t keys[] = { frame__function_key(&a->frame), frame__function_key(&b->frame) };
	int order;

	for (size_t i = 0; i < count; i++)
		if (figures[i][0] != figures[i][1])
			return u64__compare(&figures[i][1], &figures[i][0]);
	order = strcmp(a->frame.function->text, b->frame.function->text);
	return order ? order : u64__compare(&keys[0], &keys[1]);
}

static int by_running(const void *first, const void *second)
{
	const struct function_time *a = *(struct function_time *const *)first;
	const struct function_time *b = *(struct function_time *const *)second;
	const uint64_t figures[][2] = { { a->own_ns, b->own_ns },
					{ a->self_ns, b->self_ns },
					{ a->total_ns, b->total_ns },
					{ a->blocked_ns, b->blocked_ns } };

	return by_figures(a, b, figures, ARRAY_SIZE(figures));
}

uint64_t function_time__blamed_ns(const struct function_time *function)
{
	uint64_t kind = function->leaders[FACET_WAIT].value;

	if (!standing__is_users(function->standing) || kind == RESOURCE_CHILD ||
	    kind == RESOURCE_JOIN)
		return 0;
	return function_time__held_ns(function);
}

static int by_blocked(const void *first, const void *second)
{
	const struct function_time *a = *(struct function_time *const *)first;
	const struct function_time *b = *(struct function_time *const *)second;
	const uint64_t figures[][2] = { { function_time__blamed_ns(a),
					  function_time__blamed_ns(b) },
					{ function_time__held_ns(a), function_time__held_ns(b) },
					{ a->own_blocked_ns, b->own_blocked_ns } };

	return by_figures(a, b, figures, ARRAY_SIZE(figures));
}

int function_table__list(const struct function_table *table, enum function_order order,
			 struct function_list *list)
{
	const struct function_time *function;

	idmap__for_each (&table->functions, function) {
		uint64_t ns =
			order == BLOCKED_FUNCTIONS ? function->own_blocked_ns : function->own_ns;

		if ((ns || order == ALL_FUNCTIONS) && vector__append(list, function))
			return log__out_of_memory();
	}
	vector__sort(list, order == BLOCKED_FUNCTIONS ? by_blocked : by_running);
	return 0;
}

void function_table__free(struct function_table *table)
{
	idmap__clear(&table->functions, free);
	idmap__clear(&table->shares, NULL);
	free(table->recent);
	table->recent = NULL;
}

const struct name *function_time__callee(const struct function_time *function)
{
	const struct leader *callee = &function->leaders[FACET_CALLEE];

	return callee->ns > function->own_ns / 2 ? (const struct name *)(uintptr_t)callee->value
						 : NULL;
}

const char *function_time__wait(const struct function_time *function)
{
	const struct leader *wait = &function->leaders[FACET_WAIT];

	return wait->ns > function->own_blocked_ns / 2 && wait->value != RESOURCE_UNKNOWN
		       ? resource_kind_names[wait->value]
		       : NULL;
}
