#include "commands/stuck/holders.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "commands/stuck/file_holders.h"
#include "model/wait.h"

#define FUTEX_TIMEOUT_ARG 3
#define MUTEX_IS_SHARED 128
#define MUTEX_KIND_LIMIT 1024

/* The start of glibc's pthread_mutex_t. */
struct mutex_words {
	uint32_t futex, count, owner, users, kind;
};

static int add_holder(struct scene *scene, struct seen_thread *thread, uint32_t pid, uint32_t tid)
{
	struct seen_process *process = scene__need_process(scene, pid);
	struct task_status status;

	if (!process)
		return -ENOMEM;
	if (!process->name[0] && inspect__status(pid, &status))
		snprintf(process->name, sizeof(process->name), "%s", status.name);
	return vector__append(&thread->holders, (struct holder){ process, tid });
}

/* The waiter's own process comes last, since another one says more. */
static int add_processes(struct scene *scene, struct seen_thread *thread,
			 const struct u32_vector *pids)
{
	bool has_own = false;
	int error = 0;

	vector__for_each (pids, pid) {
		/* weft may have inherited the descriptor, and will not keep it for long. */
		bool is_passing = *pid == (uint32_t)getpid() && pids->count > 1;

		if (*pid == thread->process->pid)
			has_own = true;
		else if (!is_passing && !error)
			error = add_holder(scene, thread, *pid, 0);
	}
	return has_own && !error ? add_holder(scene, thread, thread->process->pid, 0) : error;
}

static enum bond bond_of_futex(const struct open_call *call)
{
	if (!call->is_known)
		return BOND_UNCHECKED;
	if (call->args[FUTEX_TIMEOUT_ARG])
		return BOND_TIMED;
	return call->nr == SYS_futex ? BOND_FIRM : BOND_UNCHECKED;
}

/* A mutex has its owner's id as the owner knows it, which is taken to be as the waiter does. */
static uint32_t find_shared_owner(const struct scene *scene, const struct seen_thread *waiter,
				  uint32_t owner)
{
	ino_t space = inspect__pid_namespace(waiter->tid);

	if (space == inspect__pid_namespace((uint32_t)getpid()))
		return owner;
	vector__for_each (&scene->threads, thread)
		if (space && (*thread)->own_tid == owner &&
		    inspect__pid_namespace((*thread)->tid) == space)
			return (*thread)->tid;
	return 0;
}

static bool has_thread(const struct seen_process *process, uint32_t own_tid)
{
	vector__for_each (&process->threads, thread)
		if ((*thread)->own_tid == own_tid)
			return true;
	return false;
}

/* An id from another PID namespace, or of a dead owner, may be some stranger's here. */
static int add_owner(struct scene *scene, struct seen_thread *thread, uint32_t pid, uint32_t tid)
{
	if (pid != thread->process->pid && thread->call.is_known &&
	    !inspect__shares_memory(thread->tid, thread->call.args[0], tid))
		return 0;
	return add_holder(scene, thread, pid, tid);
}

/* The kernel's list names only owners that it has listed too. */
static int find_unlisted_owner(struct scene *scene, struct seen_thread *thread,
			       const struct mutex_words *words)
{
	struct task_status status;
	uint32_t tid;

	if (thread->call.args[0] % sizeof(uint64_t) || !words->futex || !words->users ||
	    !words->owner || words->owner > MAX_TID || words->kind >= MUTEX_KIND_LIMIT)
		return 0;
	if (!(words->kind & MUTEX_IS_SHARED)) {
		if (!has_thread(thread->process, words->owner) &&
		    inspect__is_still_in(thread->tid, &thread->call))
			thread->lost_owner = words->owner;
		return 0;
	}
	tid = find_shared_owner(scene, thread, words->owner);
	if (!tid || !inspect__status(tid, &status))
		return 0;
	thread->bond = bond_of_futex(&thread->call);
	return add_owner(scene, thread, status.pid, tid);
}

static int find_owner(struct scene *scene, struct seen_thread *thread)
{
	const struct seen_thread *listed = scene__thread(scene, thread->listed_holder);
	struct mutex_words words;
	bool has_words = thread->resource->kind == RESOURCE_MUTEX && thread->call.is_known &&
			 inspect__memory(thread->tid, thread->call.args[0], &words, sizeof(words));

	if (!listed)
		return has_words ? find_unlisted_owner(scene, thread, &words) : 0;
	/* Its waiter wakes at every switch interval, so no ring through it can be confirmed. */
	if (thread->resource->kind == RESOURCE_GIL)
		return add_holder(scene, thread, listed->process->pid, listed->tid);
	thread->bond = bond_of_futex(&thread->call);
	if (has_words && words.owner != listed->own_tid &&
	    (words.futex & FUTEX_TID_MASK) != listed->own_tid)
		thread->bond = BOND_NONE; /* it has changed hands since */
	else if (!has_words && thread->resource->kind == RESOURCE_MUTEX)
		thread->bond = MIN(thread->bond, BOND_UNCHECKED);
	return add_owner(scene, thread, listed->process->pid, listed->tid);
}

/* As the waiter numbers it; or 0 if several will do. */
static uint32_t chosen_child(const struct open_call *call)
{
	if (call->nr == SYS_wait4)
		return (uint32_t)MAX((int32_t)call->args[0], 0);
	return call->args[0] == P_PID ? (uint32_t)call->args[1] : 0;
}

static bool is_called(const struct seen_thread *parent, uint32_t child, uint32_t number)
{
	struct task_status status;

	if (parent->tid == parent->own_tid)
		return child == number;
	return inspect__status(child, &status) && status.own_id == number;
}

static int find_children(struct seen_thread *thread, struct u32_vector *pids)
{
	const struct open_call *call = &thread->call;
	bool is_plain = call->is_known && (call->nr == SYS_wait4 || call->nr == SYS_waitid);
	AUTO_VECTOR struct u32_vector children = { 0 };
	uint32_t chosen = is_plain ? chosen_child(call) : 0;
	int error;

	if (thread->listed_holder) {
		thread->bond = is_plain ? BOND_FIRM : BOND_UNCHECKED;
		return vector__append(pids, thread->listed_holder);
	}
	if (!is_plain)
		return 0;
	error = inspect__children(thread->process->pid, &children);
	if (error)
		return error == -ENOMEM ? error : 0;
	vector__for_each (&children, child)
		if ((!chosen || is_called(thread, *child, chosen)) && vector__append(pids, *child))
			return -ENOMEM;
	thread->awaits_any_child = !chosen;
	thread->bond = BOND_FIRM;
	return 0;
}

static bool is_held_by_thread(const struct resource *resource)
{
	return resource__is(resource, RESOURCE_MUTEX) || resource__is(resource, RESOURCE_JOIN) ||
	       resource__is(resource, RESOURCE_GIL);
}

static bool is_held_by_descriptor(const struct resource *resource)
{
	return resource__is(resource, RESOURCE_PIPE) || resource__is(resource, RESOURCE_FILE_LOCK);
}

static bool may_have_holder(const struct resource *resource)
{
	return is_held_by_thread(resource) || is_held_by_descriptor(resource) ||
	       resource__is(resource, RESOURCE_CHILD);
}

static int find_holders(struct scene *scene, struct file_search *search, struct seen_thread *thread)
{
	AUTO_VECTOR struct u32_vector pids = { 0 };
	int error;

	if (is_held_by_thread(thread->resource))
		return find_owner(scene, thread);
	error = is_held_by_descriptor(thread->resource) ? file_holders__find(search, thread, &pids)
							: find_children(thread, &pids);
	return error ? error : add_processes(scene, thread, &pids);
}

static int search_around_targets(const struct scene *scene, struct file_search *search)
{
	const struct seen_process *process;
	int error = 0;

	if (search->is_everywhere)
		return descriptors__search_everywhere(&search->descriptors);
	idmap__for_each (&scene->processes_by_pid, process)
		if (process->is_target && !error)
			error = descriptors__search_relatives(&search->descriptors, process->pid);
	return error;
}

int holders__find(struct scene *scene, bool searches_everywhere)
{
	struct file_search search = { .pipe_device = descriptors__pipe_device(),
				      .is_everywhere = searches_everywhere };
	bool needs_descriptors = false;
	int error = 0;

	vector__for_each (&scene->threads, item) {
		struct seen_thread *thread = *item;

		thread->holders.count = thread->other_ends.count = 0;
		thread->bond = BOND_NONE;
		thread->lost_owner = 0;
		if (may_have_holder(thread->resource))
			thread->call = inspect__call(thread->tid);
		needs_descriptors |= is_held_by_descriptor(thread->resource);
	}
	if (needs_descriptors)
		error = search_around_targets(scene, &search);
	vector__for_each (&scene->threads, thread)
		if (!error && may_have_holder((*thread)->resource))
			error = find_holders(scene, &search, *thread);
	scene->searched_everywhere = search.is_everywhere;
	scene->unreadable_processes = search.descriptors.unreadable;
	descriptors__free(&search.descriptors);
	return error;
}
