#include "live/stitch/futexes.h"

#include "base/text.h"

static uint32_t own_tid(const struct thread *thread)
{
	const struct nested_ids *nested = &thread->info.nested;

	return nested->count ? (uint32_t)nested->ids[nested->count - 1] : thread->tid;
}

/* A lock names its owner by the id that the owner knows itself by. */
static const struct thread *find_owner(struct stitcher *stitcher, const struct thread *waiter,
				       const struct record_resource *record)
{
	const struct thread *thread = idmap__get(&stitcher->threads, record->holder);
	bool is_in_first_namespace = own_tid(waiter) == waiter->info.kernel_tid;

	if (is_in_first_namespace && thread &&
	    (thread->process == waiter->process || record->futex.is_shared))
		return thread;
	if (is_in_first_namespace)
		return NULL;
	for (thread = waiter->process->threads; thread; thread = thread->next)
		if (own_tid(thread) == record->holder)
			return thread;
	return NULL;
}

/* The kernel clears a word, and wakes its futex, as a thread exits. */
static const struct thread *find_joined(const struct thread *waiter, uint64_t address)
{
	for (const struct thread *thread = waiter->process->threads; thread; thread = thread->next)
		if (thread != waiter && thread->exit_word == (uint32_t)address)
			return thread;
	return NULL;
}

bool futexes__serves_java(const struct thread *thread)
{
	static const char *const prefixes[] = {
		"GC Thread#",	   "G1 ",
		"C1 CompilerThre", "C2 CompilerThre",
		"VM Thread",	   "VM Periodic Tas",
		"Service Thread",  "Monitor Deflati",
		"Sweeper thread",  "Notification Th",
		"Signal Dispatch", "Reference Handl",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (text__starts_with(thread->info.name, prefixes[i]))
			return true;
	return false;
}

/* Java parks a thread on a condition whether it wants a lock or work. */
static enum resource_kind kind_of(enum futex_use use, const struct variable_answer *variable)
{
	if (use == FUTEX_USE_MUTEX)
		return RESOURCE_MUTEX;
	if (variable->runs_java)
		return RESOURCE_FUTEX;
	return use == FUTEX_USE_CONDITION ? RESOURCE_CONDITION : RESOURCE_FUTEX;
}

static struct variable_answer name_variable(struct stitcher *stitcher, const struct thread *waiter,
					    const struct record_resource *record,
					    const char *executable)
{
	struct variable_query query = {
		.pid = waiter ? waiter->info.pid : 0,
		.address = record->futex.address,
		.executable = { .start = record->futex.code_start,
				.inode = record->inode,
				.path = executable },
	};
	struct variable_answer variable = { 0 };

	if (waiter && stitcher->config.variables)
		variable = variables__find(stitcher->config.variables, &query);
	if (variable.got_stuck)
		stitcher->totals.omitted[OMITTED_TARGET_READS]++;
	if (!variable.name[0])
		snprintf(variable.name, sizeof(variable.name), "0x%llx", record->futex.address);
	return variable;
}

/* From Python 3.12 each of a process's interpreters may have its own, told apart by its address. */
static void describe_gil(const struct thread *waiter, const struct record_resource *record,
			 struct known_resource *known, union resource_space *space)
{
	struct first_gil *first = &waiter->process->first_gil;
	char name[sizeof("GIL 0x") + 2 * sizeof(uint64_t)] = "GIL";

	if (!first->address || first->code_start != record->futex.code_start)
		*first = (struct first_gil){ record->futex.address, record->futex.code_start };
	if (first->address != record->futex.address)
		snprintf(name, sizeof(name), "GIL 0x%llx", record->futex.address);
	known->holder = record->holder;
	resource__make(space, (struct resource){ .kind = RESOURCE_GIL, .pid = waiter->info.pid },
		       name);
}

void futexes__describe(struct stitcher *stitcher, const struct record_resource *record,
		       const char *executable, struct known_resource *known,
		       union resource_space *space)
{
	const struct thread *waiter = idmap__get(&stitcher->threads, record->head.tid);
	struct resource fields = { .kind = RESOURCE_FUTEX, .pid = waiter ? waiter->info.pid : 0 };
	const struct thread *holder = NULL;
	struct variable_answer variable;

	if (waiter && record->futex.use == FUTEX_USE_GIL) {
		describe_gil(waiter, record, known, space);
		return;
	}
	if (waiter && record->futex.use == FUTEX_USE_SHARED)
		holder = find_joined(waiter, record->futex.address);
	if (holder) {
		known->holder = holder->info.kernel_tid;
		resource__make(space, (struct resource){ .kind = RESOURCE_JOIN },
			       holder->info.name);
		return;
	}
	variable = name_variable(stitcher, waiter, record, executable);
	if (waiter) {
		fields.kind = kind_of(record->futex.use, &variable);
		holder = record->holder ? find_owner(stitcher, waiter, record) : NULL;
	}
	known->is_javas = variable.runs_java && fields.kind == RESOURCE_FUTEX;
	fields.brings_work = fields.kind == RESOURCE_CONDITION;
	known->holder = holder ? holder->info.kernel_tid : 0;
	resource__make(space, fields, variable.name);
}
