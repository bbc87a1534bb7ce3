#include "commands/stuck/file_holders.h"

#include <fcntl.h>
#include <linux/kcmp.h>
#include <sys/file.h>
#include <sys/syscall.h>

#include "base/text.h"

#define PIPE_PREFIX "pipe:["

static bool is_reading(const struct open_call *call)
{
	return call->is_known && (call->nr == SYS_read || call->nr == SYS_readv);
}

static bool is_writing(const struct open_call *call)
{
	return call->is_known && (call->nr == SYS_write || call->nr == SYS_writev);
}

/* A poll or a splice does not show its pipe in its first argument, but the process has an end. */
static bool want_pipe_by_name(const struct file_search *search, const struct seen_thread *thread,
			      struct claim *wanted)
{
	const char *name = thread->resource->name;

	if (!text__starts_with(name, PIPE_PREFIX))
		return false;
	wanted->file = (struct file_id){ search->pipe_device,
					 strtoull(name + strlen(PIPE_PREFIX), NULL, 10) };
	vector__for_each (&search->descriptors.claims, claim) {
		if (claim->pid != wanted->pid || !file_id__equal(claim->file, wanted->file))
			continue;
		wanted->reads |= claim->reads;
		wanted->writes |= claim->writes;
	}
	return wanted->reads != wanted->writes;
}

static bool want_pipe(const struct file_search *search, struct seen_thread *thread,
		      struct claim *wanted)
{
	const struct open_call *call = &thread->call;
	struct file_facts facts;

	wanted->kind = CLAIM_PIPE_END;
	if (!is_reading(call) && !is_writing(call)) {
		if (!want_pipe_by_name(search, thread, wanted))
			return false;
		thread->wait = wanted->writes ? WAIT_OUTPUT : WAIT_INPUT;
		return true;
	}
	if (!descriptors__describe(thread->tid, call->args[0], &facts) || !facts.is_pipe)
		return false;
	wanted->file = facts.id;
	wanted->writes = is_writing(call);
	/* Anybody may yet open a pipe that has a name. */
	if (facts.id.device == search->pipe_device)
		thread->bond = BOND_FIRM;
	return true;
}

static bool want_range(const struct seen_thread *thread, const struct file_facts *facts,
		       struct claim *wanted)
{
	struct flock lock;
	uint64_t start;

	if (!inspect__memory(thread->tid, thread->call.args[2], &lock, sizeof(lock)))
		return false;
	start = (uint64_t)lock.l_start;
	if (lock.l_whence != SEEK_SET)
		start += lock.l_whence == SEEK_CUR ? facts->position : facts->size;
	wanted->kind =
		thread->call.args[1] == F_OFD_SETLKW ? CLAIM_DESCRIPTION_LOCK : CLAIM_PROCESS_LOCK;
	wanted->writes = lock.l_type == F_WRLCK;
	/* A negative length counts backwards, and 0 has no end. */
	wanted->first = lock.l_len < 0 ? start + (uint64_t)lock.l_len : start;
	wanted->last = lock.l_len ? start + (uint64_t)MAX(lock.l_len, 0) - 1 : UINT64_MAX;
	return true;
}

static bool want_lock(struct seen_thread *thread, struct claim *wanted)
{
	const struct open_call *call = &thread->call;
	struct file_facts facts;

	if (!call->is_known || (call->nr != SYS_flock && call->nr != SYS_fcntl) ||
	    !descriptors__describe(thread->tid, call->args[0], &facts))
		return false;
	wanted->file = facts.id;
	wanted->fd = (uint32_t)call->args[0];
	wanted->kind = CLAIM_FLOCK;
	wanted->writes = call->args[1] & LOCK_EX;
	wanted->last = UINT64_MAX;
	if (call->nr == SYS_fcntl && !want_range(thread, &facts, wanted))
		return false;
	thread->bond = BOND_FIRM;
	return true;
}

static bool have_one_owner(const struct claim *a, const struct claim *b)
{
	if (a->kind != b->kind)
		return false;
	if (a->kind == CLAIM_PROCESS_LOCK)
		return a->pid == b->pid;
	return (a->pid == b->pid && a->fd == b->fd) ||
	       syscall(SYS_kcmp, a->pid, b->pid, KCMP_FILE, a->fd, b->fd) == 0;
}

static bool can_end_wait(const struct claim *held, const struct claim *wanted)
{
	if (!file_id__equal(held->file, wanted->file) ||
	    (held->kind == CLAIM_PIPE_END) != (wanted->kind == CLAIM_PIPE_END))
		return false;
	if (wanted->kind == CLAIM_PIPE_END)
		return wanted->writes ? held->reads : held->writes;
	/* flock's locks and fcntl's do not see each other. */
	if ((held->kind == CLAIM_FLOCK) != (wanted->kind == CLAIM_FLOCK))
		return false;
	return (held->writes || wanted->writes) && held->first <= wanted->last &&
	       wanted->first <= held->last && !have_one_owner(held, wanted);
}

/* A process's claims lie together. */
static int collect(const struct file_search *search, const struct claim *wanted,
		   struct seen_thread *thread, struct u32_vector *pids)
{
	vector__for_each (&search->descriptors.claims, held) {
		if (!can_end_wait(held, wanted))
			continue;
		if (held->kind == CLAIM_PIPE_END && vector__append(&thread->other_ends, *held))
			return -ENOMEM;
		if ((!pids->count || *vector__last(pids) != held->pid) &&
		    vector__append(pids, held->pid))
			return -ENOMEM;
	}
	return 0;
}

static int search_near(struct file_search *search, const struct seen_thread *thread)
{
	int error = descriptors__search_relatives(&search->descriptors, thread->process->pid);

	if (!error && thread->listed_holder)
		error = descriptors__search_relatives(&search->descriptors, thread->listed_holder);
	return error;
}

int file_holders__find(struct file_search *search, struct seen_thread *thread,
		       struct u32_vector *pids)
{
	struct claim wanted = { .pid = thread->process->pid };
	bool is_pipe = thread->resource->kind == RESOURCE_PIPE;
	int error = search_near(search, thread);

	if (error)
		return error;
	if (is_pipe ? want_pipe(search, thread, &wanted) : want_lock(thread, &wanted)) {
		error = collect(search, &wanted, thread, pids);
		if (!error && !pids->count && !search->is_everywhere) {
			search->is_everywhere = true;
			error = descriptors__search_everywhere(&search->descriptors);
			if (!error)
				error = collect(search, &wanted, thread, pids);
		}
	} else if (thread->listed_holder && !thread->call.has_moved) {
		thread->bond = BOND_UNCHECKED;
		error = vector__append(pids, thread->listed_holder);
	}
	return error;
}
