#include "analysis/path/rules.h"

#include "base/text.h"

/* A wait this much shorter than the work before it would be a coincidence, for a result. */
#define BRIEF_WAIT_RATIO 20

/* A sleep that it was in when the waiter blocked is what was waited for, so it counts as work. */
static uint64_t began_present_work(const struct followed_thread *waker, uint64_t blocked_ns)
{
	return !waker->roused_by && waker->busy_since_ns > blocked_ns ? waker->rested_ns
								      : waker->busy_since_ns;
}

/* The locks, conditions and joins of Python, Java, Rust and Go all look alike to the kernel. */
static enum path_rule rule_of_futex(const struct wake_up *wake_up)
{
	const struct followed_thread *waiter = wake_up->waiter, *waker = wake_up->waker;
	const struct resource *resource = wake_up->wait->blocking.resource;
	uint64_t blocked_ns = waiter->next.blocked_ns;
	uint64_t worked_ns = blocked_ns - MIN(blocked_ns, waiter->roused_ns);

	if (!waker || wake_up->ts - blocked_ns < worked_ns / BRIEF_WAIT_RATIO)
		return RULE_HOLDER;
	if (resource && waker->futex_key == resource->key)
		return RULE_HOLDER;
	/* It works on what the waiter gave it, or has worked beside the waiter all along. */
	if (waker->roused_by == waiter->id ||
	    began_present_work(waker, blocked_ns) <= blocked_ns - worked_ns / 2)
		return RULE_ARRIVAL;
	/* It had nothing to do until a third thread gave it something, so it passes that on. */
	if (waker->roused_by && waker->busy_since_ns > blocked_ns)
		return RULE_ARRIVAL;
	return RULE_MAYBE_JOIN;
}

/*
 * Neither of a pair of sockets was accepted, and each side's wait follows its own send. Taken for a
 * reply, a worker's wait for its next job would keep the path on that worker, however early it was.
 */
static bool gets_work_from_pair(const struct wake_up *wake_up)
{
	const struct followed_thread *waiter = wake_up->waiter, *waker = wake_up->waker;

	if (wake_up->shows_sends)
		return !waiter->has_sent || (waiter->first_pair.was_read &&
					     waiter->first_pair.fd == waiter->loop.call_fd);
	return waker && waker->process && waiter->process &&
	       waiter->process->ppid == waker->process->pid;
}

static enum path_rule rule_of_socket(const struct wake_up *wake_up, const struct resource *socket)
{
	if (socket->brings_work)
		return wake_up->waiter->awaits_peer ? RULE_OTHER_WORK : RULE_ARRIVAL;
	if (text__starts_with(socket->name, "socket:[") && gets_work_from_pair(wake_up))
		return RULE_ARRIVAL;
	return RULE_REPLY;
}

enum path_rule rules__choose(const struct wake_up *wake_up)
{
	const struct blocking *blocking = &wake_up->wait->blocking;
	const struct resource *resource = blocking->resource;

	if (wake_up->wait->waker.cause == CAUSE_DEATH)
		return RULE_KILL;
	if (blocking->wait == WAIT_OUTPUT)
		return RULE_HOLDER;
	if (!resource)
		return blocking->wait == WAIT_LOCK ? rule_of_futex(wake_up) : RULE_ARRIVAL;
	switch (resource->kind) {
	case RESOURCE_FUTEX:
		return resource->brings_work ? RULE_ARRIVAL : rule_of_futex(wake_up);
	case RESOURCE_SOCKET:
	case RESOURCE_NETWORK:
		return rule_of_socket(wake_up, resource);
	case RESOURCE_FILE:
		return resource->brings_work || text__starts_with(resource->name, "anon_inode:")
			       ? RULE_ARRIVAL
			       : RULE_HOLDER;
	case RESOURCE_MUTEX:
	case RESOURCE_GIL:
	case RESOURCE_FILE_LOCK:
	case RESOURCE_PAGE_FAULT:
	case RESOURCE_DISK:
	case RESOURCE_RECLAIM:
	case RESOURCE_WRITEBACK:
		return RULE_HOLDER;
	case RESOURCE_UNKNOWN:
		/* A sleep that no signal can end is mostly for one of the kernel's own locks. */
		return blocking->state == STATE_UNINTERRUPTIBLE ? RULE_HOLDER : RULE_ARRIVAL;
	default:
		return RULE_ARRIVAL;
	}
}

bool rules__needs_a_thread(const struct wait *wait)
{
	const struct resource *resource = wait->blocking.resource;

	return wait->blocking.wait == WAIT_CHILD || resource__is(resource, RESOURCE_JOIN) ||
	       resource__is(resource, RESOURCE_CHILD) || resource__is(resource, RESOURCE_MUTEX) ||
	       resource__is(resource, RESOURCE_FILE_LOCK) || resource__is(resource, RESOURCE_PIPE);
}
