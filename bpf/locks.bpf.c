/* Futexes and file locks, with their holders. */
#include "waits.h"

#define FUTEX_PRIVATE 0x80
#define FUTEX_TID_MASK 0x3fffffffU

/* Words of the copy. glibc's pthread_mutex_t is the futex, a count, its owner and its users. */
#define FUTEX_WORD (FUTEX_FAR_LEAD / 4)
#define OWNER_WORD (FUTEX_WORD + 2)
#define USERS_WORD (FUTEX_WORD + 3)
#define KIND_WORD (FUTEX_WORD + 4)
#define MUTEX_KIND_LIMIT 1024

/*
 * glibc's pthread_cond_t begins with two counts of waiters, the next one's and the oldest group's.
 * It ends with a count of references and two futexes.
 */
#define REFERENCES_WORD (FUTEX_WORD - 1)
#define REFERENCE_SHIFT 3
#define MAX_CONDITION_WAITERS 0x100000

#define MAX_FILE_LOCKS 32

static __always_inline bool is_condition_at(const struct wait_memory *memory, __u32 lead)
{
	__u64 next = memory->longs[(FUTEX_FAR_LEAD - lead) / 8] >> 1;
	__u64 oldest = memory->longs[(FUTEX_FAR_LEAD - lead) / 8 + 1];

	/* From 2.41 the oldest group's start is no longer doubled. */
	if (lead == OLD_CONDITION_LEAD)
		oldest >>= 1;
	return next - oldest - 1 < MAX_CONDITION_WAITERS;
}

/* How far the futex's pair lies into a condition variable, or 0 if it is in none. */
static __always_inline __u32 condition_lead(const struct wait_memory *memory)
{
	if ((memory->words[REFERENCES_WORD] >> REFERENCE_SHIFT) - 1 >= MAX_CONDITION_WAITERS)
		return 0;
	if (is_condition_at(memory, OLD_CONDITION_LEAD))
		return OLD_CONDITION_LEAD;
	return is_condition_at(memory, NEW_CONDITION_LEAD) ? NEW_CONDITION_LEAD : 0;
}

static __always_inline bool may_be_gils_condition(const struct wait_memory *memory, __u32 lead)
{
	return lead == OLD_CONDITION_LEAD
		       ? looks_like_gil(memory, GIL_CONDITION + OLD_CONDITION_LEAD)
		       : looks_like_gil(memory, GIL_CONDITION + NEW_CONDITION_LEAD);
}

/* 0 unless the words look like a glibc mutex. The collector checks that there is such a thread. */
static __always_inline __u32 mutex_owner(const struct wait_memory *memory, __u64 address)
{
	if (address % 8 || !memory->words[USERS_WORD] ||
	    memory->words[KIND_WORD] >= MUTEX_KIND_LIMIT)
		return 0;
	return memory->words[OWNER_WORD] < TID_LIMIT ? memory->words[OWNER_WORD] : 0;
}

/*
 * Fills in the use, moves the address to the object's start, and returns the holder or 0. What it
 * takes for a GIL is yet to be examined.
 */
static __always_inline __u32 classify_futex(const struct wait_memory *memory, __u32 command,
					    __u32 expected, struct futex_facts *facts)
{
	__u32 owner = mutex_owner(memory, facts->address), lead;

	facts->use = FUTEX_USE_MUTEX;
	if (command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2)
		return facts->address % 8 ? 0 : memory->words[FUTEX_WORD] & FUTEX_TID_MASK;
	/* A robust mutex keeps its owner in the futex too. */
	if (owner && (expected == FUTEX_CONTENDED || expected == (owner | FUTEX_HAS_WAITERS)))
		return owner;
	if (command == FUTEX_WAIT && expected == FUTEX_CONTENDED)
		return 0;
	lead = condition_lead(memory);
	if (lead) {
		facts->use =
			may_be_gils_condition(memory, lead) ? FUTEX_USE_GIL : FUTEX_USE_CONDITION;
		facts->address = (facts->address & ~7ULL) - lead;
	} else {
		facts->use = facts->is_shared ? FUTEX_USE_SHARED : FUTEX_USE_UNKNOWN;
	}
	return 0;
}

/* Returns the holder or 0. */
static __always_inline __u32 confirm_gil(__u64 task, __u32 slot, __u64 futex,
					 struct futex_facts *facts)
{
	__u64 gil = examine_gil(task, slot, (futex & ~7ULL) - facts->address + GIL_CONDITION);

	if (gil)
		facts->address -= GIL_CONDITION;
	else
		facts->use = FUTEX_USE_CONDITION;
	return gil;
}

/*
 * Handing the GIL over takes waits for its other futexes. They have no holder, since whoever
 * has one of its mutexes may only be asking for the GIL.
 */
static __always_inline void describe_if_in_gil(__u64 task, __u32 slot, __u64 futex,
					       struct record_resource *record)
{
	__u64 lead = find_gil_around(slot, futex);

	if (!lead || !examine_gil(task, slot, lead))
		return;
	record->futex.use = FUTEX_USE_GIL;
	record->futex.address = (futex & ~7ULL) - lead;
	record->holder = 0;
}

__noinline __u64 key_of_futex(__u64 address, __u32 slot, __u64 futex, __u32 operation,
			      __u32 expected)
{
	struct futex_facts facts = { .address = futex, .is_shared = !(operation & FUTEX_PRIVATE) };
	struct task_struct *task = (struct task_struct *)address;
	struct task_struct *leader = READ(task, group_leader);
	struct describer *describer = describer_of(slot);
	struct record_resource *record;
	struct mm_struct *space;
	__u32 holder;
	__u64 key;

	if (!describer)
		return KEY_NONE;
	holder = classify_futex(&describer->memory, operation & FUTEX_COMMAND_MASK, expected,
				&facts);
	if (unlikely(facts.use == FUTEX_USE_GIL))
		holder = confirm_gil(address, slot, futex, &facts);
	key = mix(mix(READ(leader, start_boottime), (__u64)leader), READ(task, self_exec_id));
	key = mix(mix(key, facts.address), (__u64)holder << 32 | facts.use);
	/* A join expects the thread's id, and the next thread may get the same stack. */
	key = hashed_key(mix(key, facts.use == FUTEX_USE_SHARED ? expected : 0), FORM_FUTEX);
	if (likely(is_described(key, slot)))
		return key;
	/* The process may be gone by the time that the collector looks for a symbol. */
	space = READ(task, mm);
	record = begin_description(key, FORM_FUTEX, path_of((__u64)READ(space, exe_file)), slot);
	if (!record)
		return key;
	facts.code_start = READ(space, start_code);
	record->futex = facts;
	record->holder = holder;
	if (facts.use != FUTEX_USE_GIL && !facts.is_shared)
		describe_if_in_gil(address, slot, futex, record);
	return key | KEY_IS_NEW;
}

#define LOCK_OFFSET(field)                                           \
	(bpf_core_type_exists(struct file_lock_core)                 \
		 ? OPAQUE_OFFSET(struct file_lock_core, flc_##field) \
		 : OPAQUE_OFFSET(struct file_lock___old, fl_##field))

#define BLOCKS_THIS_WAITER (1ULL << 32)
#define BLOCKS_SOME_WAITER (1ULL << 33)

/* The pid of the granted lock at a list's node, with a bit for whom it blocks; or 0 for nobody. */
__noinline __u64 judge_file_lock(__u64 node, __u32 waiter_pid)
{
	void *lock = (void *)node - LOCK_OFFSET(list);
	struct list_head *blocked = lock + LOCK_OFFSET(blocked_requests);
	struct list_head *first = READ(blocked, next), *last = READ(blocked, prev);
	__u64 to_pid = LOCK_OFFSET(pid) - (__u64)LOCK_OFFSET(blocked_member);
	__u32 pid = READ_AT((__u32 *)(lock + LOCK_OFFSET(pid)));

	if (first == blocked)
		return 0;
	if (READ_AT((__u32 *)((void *)first + to_pid)) == waiter_pid ||
	    READ_AT((__u32 *)((void *)last + to_pid)) == waiter_pid)
		return pid | BLOCKS_THIS_WAITER;
	return pid | BLOCKS_SOME_WAITER;
}

/*
 * A waiter hangs under the lock that blocks it, or under an earlier waiter. So if it is under no
 * lock directly, the holder is known only if just one lock has waiters.
 */
static __always_inline __u32 find_lock_holder(struct list_head *list, __u32 waiter_pid,
					      volatile struct blockers *found)
{
	struct list_head *node = READ(list, next);

	found->pid = found->count = 0;
#pragma nounroll
	for (int i = 0; i < MAX_FILE_LOCKS && node != list; i++, node = READ(node, next)) {
		__u64 verdict = judge_file_lock((__u64)node, waiter_pid);

		if (verdict & BLOCKS_THIS_WAITER)
			return verdict;
		found->pid |= verdict;
		found->count += verdict / BLOCKS_SOME_WAITER;
	}
	return node == list && found->count == 1 ? found->pid : 0;
}

__noinline __u64 key_of_file_lock(__u64 task, __u64 file, __u32 slot, __u32 is_flock)
{
	struct inode *inode = READ((struct file *)file, f_inode);
	struct file_lock_context *locks = READ(inode, i_flctx);
	struct describer *describer = describer_of(slot);
	__u64 flocks = OPAQUE_OFFSET(locks->flc_flock);
	__u64 others = OPAQUE_OFFSET(locks->flc_posix);
	__u32 holder = 0;

	if (locks && describer)
		holder = find_lock_holder((void *)locks + (is_flock ? flocks : others),
					  READ((struct task_struct *)task, tgid),
					  &describer->blockers);
	/* A lock of an open file description has the pid -1. */
	return key_of_path(path_of(file), slot, FORM_FILE_LOCK, holder < TID_LIMIT ? holder : 0);
}
