/* What `weft stuck` has found: the threads, what each waits for, and who can end that wait. */
#pragma once

#include "base/arena.h"
#include "base/idmap.h"
#include "commands/stuck/descriptors.h"
#include "model/event.h"

struct seen_thread;

DEFINE_VECTOR(seen_threads, struct seen_thread *);

struct seen_process {
	uint32_t pid;
	char name[THREAD_NAME_SIZE];
	const char *command; /* NULL if it is unknown or withheld */
	bool is_target, was_asked_for;
	bool was_looked_at;	     /* or else only its name is known */
	struct seen_threads threads; /* those that have not exited */
	uint32_t exited_threads;
};

/* Whoever can end a wait. Any thread of a process can release what the process holds. */
struct holder {
	struct seen_process *process;
	uint32_t tid; /* or 0 for the whole process */
};

DEFINE_VECTOR(holders, struct holder);

/* Whether only its holders can end a wait. */
enum bond {
	BOND_NONE,
	BOND_UNCHECKED, /* so it seems, but its call or some holder could not be read */
	BOND_TIMED,	/* they, or its timeout */
	BOND_FIRM,
};

struct seen_thread {
	struct seen_process *process;
	uint32_t tid, own_tid; /* the second is the id that it knows itself by */
	char name[THREAD_NAME_SIZE];
	uint8_t state;			 /* enum thread_state */
	uint8_t wait;			 /* enum wait_kind */
	const struct resource *resource; /* NULL unless it waits */
	uint32_t listed_holder;		 /* the one that the kernel's list named, or 0 */
	uint64_t since_ns, age_ns;	 /* its wait had begun by then, that long ago; or 0 */
	const char *kernel_function;	 /* in which it sleeps uninterruptibly, or NULL */
	uint32_t depth;
	const struct stack_frame *frames; /* outermost first */

	struct open_call call;
	struct holders holders;
	struct claims other_ends; /* of its pipe */
	enum bond bond;
	bool awaits_any_child;
	uint32_t lost_owner; /* a mutex's owner that is no thread of the process, or 0 */

	bool is_trapped; /* nobody who could end its wait can run */
	bool is_in_ring;
	size_t trail; /* for the search for rings */
};

/* Each thread waits for the next, and the last for the first. */
struct wait_ring {
	struct seen_threads threads;
	bool is_deadlock; /* or else a wait may time out, or could not be checked */
};

/* A zeroed one is empty, but needs `names` before the first look. */
struct scene {
	struct arena arena;
	struct names *names;
	struct idmap processes_by_pid, threads_by_tid;
	struct seen_threads threads;
	VECTOR(struct wait_ring) rings;
	bool searched_everywhere; /* for descriptors, and not only among relatives */
	uint32_t unreadable_processes;
};

/* Finds the process, or adds one that has not been looked at. NULL if out of memory. */
struct seen_process *scene__need_process(struct scene *scene, uint32_t pid);

/* NULL if out of memory. */
struct seen_thread *scene__add_thread(struct scene *scene, struct seen_process *process,
				      uint32_t tid);

void scene__forget_rings(struct scene *scene);
void scene__free(struct scene *scene);

static inline struct seen_thread *scene__thread(const struct scene *scene, uint32_t tid)
{
	return idmap__get(&scene->threads_by_tid, tid);
}

static inline bool seen_thread__has_exited(const struct seen_thread *thread)
{
	return thread->state == STATE_DEAD || thread->state == STATE_ZOMBIE;
}

static inline uint32_t holder__id(const struct holder *holder)
{
	return holder->tid ? holder->tid : holder->process->pid;
}

/* The one thread that the holder stands for. NULL if there are several, or it was not seen. */
const struct seen_thread *scene__thread_of(const struct scene *scene, const struct holder *holder);
const char *scene__name_of(const struct scene *scene, const struct holder *holder);
