#include "live/stitch/waits.h"

#include "live/stitch/emit.h"
#include "live/stitch/futexes.h"
#include "live/stitch/lock_takers.h"
#include "live/stitch/lookup.h"
#include "live/stitch/resources.h"
#include "model/wait.h"

/* Passed by value, like a blocking, since a struct that is stored in pieces is slow to load. */
struct awaited {
	const struct resource *resource; /* or NULL */
	uint32_t holder_tid;
};

/* A name that tells of the call, where nothing names what the call waits for. */
static const struct resource *resource_of_call(struct stitcher *stitcher, struct blocking blocking,
					       const struct syscall_info *call)
{
	enum resource_kind kind = RESOURCE_UNKNOWN;
	const char *name = call ? call->name : "outside any syscall";

	if (blocking.state == STATE_STOPPED || blocking.state == STATE_TRACED) {
		name = "stopped";
	} else if (call && strcmp(call->name, "io_uring_enter") == 0) {
		kind = RESOURCE_IO_URING;
		name = "io_uring";
	} else if (blocking.io_wait) {
		kind = RESOURCE_DISK;
	} else if (blocking.wait == WAIT_CHILD) {
		kind = RESOURCE_CHILD;
		name = "child";
	} else if (blocking.wait == WAIT_SLEEP && call && !(call->classes & CLASS_SIGNAL)) {
		kind = RESOURCE_TIMER;
		name = "sleep";
	}
	return resources__plain(stitcher, kind, name, false);
}

static uint32_t visible_holder(struct stitcher *stitcher, uint32_t kernel_tid, bool is_visible)
{
	const struct thread *holder = idmap__get(&stitcher->threads, kernel_tid);

	if (holder)
		return holder->tid;
	return is_visible ? kernel_tid : 0;
}

/* A set waits for work if it can bring no reply and no output, or serves and is owed nothing. */
static const struct resource *resource_of_set(struct stitcher *stitcher, const char *name,
					      uint64_t traits)
{
	if ((traits & TRAIT_AWAITS_PEERS) ||
	    (traits & (TRAIT_IS_REMOTE | TRAIT_SERVES)) == TRAIT_IS_REMOTE)
		return resources__plain(stitcher, RESOURCE_NETWORK, SEVERAL_PEERS, false);
	return resources__plain(stitcher, RESOURCE_UNKNOWN, name,
				(traits & TRAIT_SERVES) || !(traits & TRAIT_AWAITS));
}

static struct awaited read_plain_key(struct stitcher *stitcher, const struct thread *thread,
				     uint64_t key)
{
	struct awaited awaited = { 0 };
	uint32_t value = (uint32_t)(key >> KEY_VALUE_SHIFT);
	enum plain_key plain = (uint8_t)(key & ~KEY_AWAITS_ROOM);

	switch (plain) {
	case KEY_EPOLL:
	case KEY_POLL:
		awaited.resource =
			resource_of_set(stitcher, plain == KEY_EPOLL ? EPOLL_SET : POLL_SET, value);
		break;
	case KEY_RECLAIM:
		awaited.resource = resources__plain(stitcher, RESOURCE_RECLAIM, "memory", false);
		break;
	case KEY_ANONYMOUS_FAULT:
		awaited.resource =
			resources__plain(stitcher, RESOURCE_PAGE_FAULT, "anonymous memory", false);
		break;
	case KEY_ONLY_CHILD:
	case KEY_CHOSEN_CHILD:
		awaited.resource = resources__plain(stitcher, RESOURCE_CHILD, "child", false);
		if (plain == KEY_ONLY_CHILD)
			awaited.holder_tid = visible_holder(stitcher, value,
							    thread->tid == thread->info.kernel_tid);
		else if (!thread->info.nested.count && value <= MAX_TID)
			awaited.holder_tid = value;
		break;
	case KEY_NONE:
		break;
	}
	return awaited;
}

/* Work comes as input or through a condition, and never as room to write. */
static bool may_be_idle(const struct thread *thread, uint64_t key)
{
	return thread->wait != WAIT_OUTPUT && !(key & KEY_AWAITS_ROOM);
}

static inline struct awaited read_key(struct stitcher *stitcher, const struct thread *thread,
				      uint64_t key)
{
	struct awaited awaited = { 0 };
	struct known_resource *known;

	if (!(key & KEY_IS_HASHED))
		return read_plain_key(stitcher, thread, key);
	known = resources__find(stitcher, key);
	if (!known)
		return awaited;
	awaited.resource = known->resource;
	if (known->resource->brings_work && !may_be_idle(thread, key))
		awaited.resource = resources__variant(stitcher, known, false);
	else if (known->is_javas && futexes__serves_java(thread))
		awaited.resource = resources__variant(stitcher, known, true);
	if (known->holder)
		awaited.holder_tid =
			visible_holder(stitcher, known->holder, known->holder_is_visible);
	return awaited;
}

struct blocking waits__begin(struct stitcher *stitcher, struct thread *thread,
			     struct blocking blocking, const struct syscall_info *call,
			     uint64_t key)
{
	bool is_blocked = !blocking__is_runnable(&blocking) && blocking.state <= STATE_TRACED;
	struct awaited awaited = { 0 };

	thread->is_blocked = is_blocked;
	thread->wait = blocking.wait;
	thread->found_in = NULL;
	thread->wait_key = key;
	if (key)
		awaited = read_key(stitcher, thread, key);
	if (is_blocked && !awaited.resource)
		awaited.resource = resource_of_call(stitcher, blocking, call);
	/* The kernel counts these two as waits for I/O, whatever ends them. */
	thread->waits_for_io = blocking.io_wait &&
			       !resource__is(awaited.resource, RESOURCE_IO_URING) &&
			       !resource__is(awaited.resource, RESOURCE_WRITEBACK);
	thread->waits_for_work = awaited.resource && awaited.resource->brings_work;
	blocking.resource = awaited.resource;
	blocking.holder_tid = awaited.holder_tid;
	return blocking;
}

static enum wake_cause cause_of(const struct thread *thread, uint8_t flags)
{
	if (flags & WAKING_TO_DIE)
		return CAUSE_DEATH;
	if (flags & WAKING_BY_TIMER)
		return CAUSE_TIMER;
	if (flags & WAKING_BY_NETWORK)
		return CAUSE_NETWORK;
	if (flags & WAKING_BY_DISK)
		return CAUSE_DISK;
	/* Many disks complete in their hard interrupt, which says nothing of itself. */
	if (thread->is_blocked && thread->waits_for_io)
		return CAUSE_DISK;
	return thread->is_blocked && thread->wait == WAIT_SLEEP ? CAUSE_TIMER : CAUSE_UNTOLD;
}

/* A socket is no longer full when it wakes its writer, so the block's key counts too. */
static bool awaited_room(const struct thread *thread, uint64_t ready_key)
{
	return (ready_key & KEY_AWAITS_ROOM) || thread->wait_key == (ready_key | KEY_AWAITS_ROOM);
}

void waits__end(struct stitcher *stitcher, struct thread *thread,
		const struct record_waking *record, struct event *waking)
{
	struct known_resource *known =
		record->wait_key ? resources__find(stitcher, record->wait_key) : NULL;

	/* With no waker, it has interrupted the idle task. */
	if (record->head.flags || !record->head.tid)
		waking->waking.cause = cause_of(thread, record->head.flags);
	if (known && known->takes_after_set && known->resource->kind != RESOURCE_QUOTA)
		waking->waking.resource =
			resources__variant(stitcher, known, thread->waits_for_work);
	else if (known && awaited_room(thread, record->wait_key))
		waking->waking.resource = resources__variant(stitcher, known, false);
	else if (known)
		waking->waking.resource = known->resource;
	thread->is_blocked = false;
	thread->wait_key = KEY_NONE;
}

void waits__describe(struct stitcher *stitcher, const struct record_resource *record, size_t size)
{
	struct awaited awaited;
	struct thread *thread;

	if (record->head.small != FORM_PLAIN && !resources__add(stitcher, record, size))
		return;
	thread = record->head.flags & RESOURCE_IS_LISTED ? traced_thread(stitcher, record->head.tid)
							 : NULL;
	if (!thread || thread->cpu != NO_CPU ||
	    thread->is_blocked == (record->head.small == FORM_QUOTA))
		return;
	awaited = read_key(stitcher, thread, record->key);
	if (!awaited.resource)
		awaited.resource = thread->found_in;
	if (!awaited.resource)
		return;
	if (record->head.small == FORM_FILE_LOCK && awaited.holder_tid &&
	    lock_takers__has_let_go(awaited.holder_tid, record->inode))
		awaited.holder_tid = 0;
	thread->wait_key = record->key;
	thread->waits_for_work = awaited.resource->brings_work;
	emit(stitcher,
	     &(struct event){ .kind = EVENT_WAIT,
			      .tid = thread->tid,
			      .wait = { awaited.holder_tid, awaited.resource, record->age_ns } });
}

const struct resource *waits__untraced_work(struct stitcher *stitcher)
{
	return resources__plain(stitcher, RESOURCE_CPU, UNTRACED_WORK, false);
}
