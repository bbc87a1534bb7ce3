/* Chooses what a blocked task waits for, and has the waits that need no file of their own. */
#include "waits.h"

#include "ring.h"

#define F_SETLKW 7
#define F_SETLKW64 14
#define F_OFD_SETLKW 38
#define P_PID 1

#define TASK_KILLABLE 0x102
#define DIRTIER_NOTE_NS 100000000

#define FAULT_STACK_WORDS 96
#define PAGE_OFFSET_MASK 0xfffULL

#define MAX_GROUP_DEPTH 16

static __always_inline void copy_range(struct wait_memory *memory, __u32 offset,
				       const struct memory_range *range, __u32 limit)
{
	bpf_probe_read_user(memory->bytes + offset, bounded(range->size, limit),
			    (void *)range->address);
}

/* A read that fails leaves zeroes. */
__noinline int copy_wait_memory(__u32 slot, __u32 wait, __u64 first, __u64 second, __u64 third)
{
	struct describer *describer = describer_of(slot);
	struct blocked_call call = { wait, first, second, third };
	struct memory_range ranges[2];
	struct wait_memory *memory;

	if (!describer || slot == DESCRIBER_LIST || !find_wait_memory(&call, ranges))
		return 0;
	memory = &describer->memory;
	if (wait == WAITS_IN_FUTEX) {
		if (bpf_probe_read_user(memory->bytes + ranges[0].offset, FUTEX_LEAD + FUTEX_TAIL,
					(void *)ranges[0].address))
			copy_range(memory, FUTEX_FAR_LEAD, &ranges[1], FUTEX_TAIL);
	} else if (wait == WAITS_IN_POLL) {
		copy_range(memory, 0, &ranges[0], WAIT_MEMORY_SIZE);
	} else {
		__builtin_memset(memory->bytes, 0, WAIT_MEMORY_SIZE);
		copy_range(memory, 0, &ranges[0], FD_SET_SIZE);
		copy_range(memory, FD_SET_SIZE, &ranges[1], FD_SET_SIZE);
	}
	return 0;
}

/* For any of the sizes that a page can have. */
static __always_inline bool is_at_page(struct vm_area_struct *area, __u64 address, __u64 page)
{
	__u64 bytes = address - READ(area, vm_start), pages = page - READ(area, vm_pgoff);

	return bytes == pages << 12 || bytes == pages << 14 || bytes == pages << 16;
}

/* The area of the fault, if a struct vm_fault of this address space lies here; or 0. */
__noinline __u64 area_of_fault(__u64 place, __u64 space)
{
	struct vm_fault *fault = (struct vm_fault *)place;
	struct vm_area_struct *area = READ(fault, vma);
	__u64 address = READ(fault, address);

	if ((__s64)area >= 0 || (__s64)address <= 0 || (address & PAGE_OFFSET_MASK))
		return 0;
	if ((__u64)READ(area, vm_mm) != space || address < READ(area, vm_start) ||
	    address >= READ(area, vm_end))
		return 0;
	return is_at_page(area, address, READ(fault, pgoff)) ? (__u64)area : 0;
}

/*
 * No field of a task says where it faulted, and the tracepoints fire for every minor fault too.
 * But the fault's description is on its kernel stack, a few frames below the saved registers.
 */
__noinline __u64 find_faulting_area(__u64 address)
{
	struct task_struct *task = (struct task_struct *)address;
	__u64 space = (__u64)READ(task, mm), area = 0;
	__u64 place =
		(__u64)READ(task, stack) + KERNEL_STACK_SIZE - bpf_core_type_size(struct pt_regs);

#pragma nounroll
	for (int word = 0; word < FAULT_STACK_WORDS; word++) {
		place -= sizeof(__u64);
		area = area_of_fault(place, space);
		if (area)
			break;
	}
	return area;
}

static __always_inline __u64 key_of_fault(__u64 task, __u32 slot, __u32 form)
{
	struct vm_area_struct *area = (struct vm_area_struct *)find_faulting_area(task);
	__u64 file = (__u64)READ(area, vm_file);

	if (!area)
		return KEY_NONE;
	return file ? key_of_path(path_of(file), slot, form, 0) : KEY_ANONYMOUS_FAULT;
}

/*
 * The pause looks like any other wait for a disk, but for the note that came just before. A writer
 * that was let off has had its count of pages reset since.
 */
static __always_inline bool is_paused_for_writeback(struct task_struct *task)
{
	struct cpu_state *cpu = this_cpu_state();

	if (!cpu || cpu->dirtier.tid != (__u32)READ(task, pid))
		return false;
	cpu->dirtier.tid = 0;
	return task_state(task) == TASK_KILLABLE && cpu->dirtier.pages &&
	       cpu->dirtier.pages == (__u32)READ(task, nr_dirtied) &&
	       bpf_ktime_get_boot_ns() - cpu->dirtier.ts < DIRTIER_NOTE_NS;
}

static __always_inline __u64 key_of_child(struct task_struct *task, __s32 chosen)
{
	struct signal_struct *process = READ(task, signal);
	struct list_head *first = READ(task, children.next);
	void *list = (void *)task + bpf_core_field_offset(task->children);

	if (READ(process, nr_threads) == 1 && first != list && first == READ(task, children.prev))
		return (__u64)READ(HOLDER_OF(first, struct task_struct, sibling), pid)
			       << KEY_VALUE_SHIFT |
		       KEY_ONLY_CHILD;
	return chosen > 0 ? (__u64)chosen << KEY_VALUE_SHIFT | KEY_CHOSEN_CHILD : KEY_NONE;
}

/* Finding a file may block in any call: on a folder, or on a FIFO that is being opened. */
static __always_inline __u64 key_of_lookup(struct task_struct *task, __u32 slot)
{
	struct nameidata *lookup = READ(task, nameidata);

	if (!lookup || !READ(lookup, path.dentry))
		return KEY_NONE;
	return key_of_path((__u64)lookup + bpf_core_field_offset(lookup->path), slot, FORM_FILE, 0);
}

static __always_inline bool waits_for_lock(__u32 command)
{
	return command == F_SETLKW || command == F_SETLKW64 || command == F_OFD_SETLKW;
}

__noinline __u64 key_of_block(__u64 task, __u32 how, __u64 first, __u64 second, __u64 third)
{
	__u32 slot = how & HOW_SLOT_MASK, wait = (__u8)(how >> HOW_WAIT_SHIFT);
	bool io_wait = how & HOW_IO_WAIT;
	bool is_paused = io_wait && is_paused_for_writeback((struct task_struct *)task);
	__u64 file;

	switch (wait) {
	case WAITS_FOR_UNKNOWN:
		return key_of_lookup((struct task_struct *)task, slot);
	case WAITS_OUTSIDE_CALLS:
		return key_of_fault(task, slot, is_paused ? FORM_WRITEBACK : FORM_PAGE_FAULT);
	case WAITS_IN_WAIT4:
		return key_of_child((struct task_struct *)task, (__s32)first);
	case WAITS_IN_WAITID:
		return key_of_child((struct task_struct *)task, first == P_PID ? (__s32)second : 0);
	case WAITS_IN_FUTEX:
		copy_wait_memory(slot, wait, first, second, third);
		return key_of_futex(task, slot, first, second, third);
	case WAITS_IN_POLL:
	case WAITS_IN_SELECT:
		copy_wait_memory(slot, wait, first, second, third);
		return key_of_poll(task, slot, wait == WAITS_IN_POLL ? second : first,
				   wait == WAITS_IN_SELECT);
	default:
		break;
	}
	/* sendfile waits for a disk when it reads, and for room when it writes. */
	file = file_of(task, wait == WAITS_IN_SENDFILE && io_wait && !is_paused ? second : first);
	if (!file)
		return KEY_NONE;
	if (wait == WAITS_IN_EPOLL)
		return key_of_epoll(file, slot);
	if (wait == WAITS_IN_FLOCK || (wait == WAITS_IN_FCNTL && waits_for_lock(second)))
		return key_of_file_lock(task, file, slot, wait == WAITS_IN_FLOCK);
	if (is_paused)
		return key_of_path(path_of(file), slot, FORM_WRITEBACK, 0);
	return key_of_file(file, slot);
}

static __always_inline struct kernfs_node *parent_of_node(struct kernfs_node *node)
{
	if (bpf_core_field_exists(node->__parent))
		return READ(node, __parent);
	return READ((struct kernfs_node___old *)node, parent);
}

/* Adds the folder's name, and returns the one above; or 0 if there are no more names. */
__noinline __u64 climb_group(__u64 address, __u32 slot)
{
	struct kernfs_node *node = (struct kernfs_node *)address, *parent = parent_of_node(node);
	struct describer *describer = describer_of(slot);

	if (!describer)
		return 0;
	if (!parent)
		describer->record.head.flags |= PATH_IS_WHOLE;
	return parent && append_name(&describer->record, READ(node, name)) ? (__u64)parent : 0;
}

/* The queue of the nearest group that has run out, or NULL. */
static __always_inline struct cfs_rq *find_spent_queue(struct task_struct *task)
{
	struct sched_entity *entity = (void *)task + bpf_core_field_offset(task->se);

#pragma nounroll
	for (int depth = 0; depth < MAX_GROUP_DEPTH && entity; depth++) {
		struct cfs_rq *queue = READ(entity, cfs_rq);

		if (READ(queue, runtime_enabled) && READ(queue, runtime_remaining) <= 0)
			return queue;
		entity = READ(entity, parent);
	}
	return NULL;
}

__noinline __u64 key_of_quota(__u64 task, __u32 slot)
{
	struct record_resource *record;
	struct task_group *group;
	struct kernfs_node *node;
	struct cgroup *cgroup;
	struct cfs_rq *queue;
	__u64 key, folder;

	if (!bpf_core_field_exists(struct cfs_rq, throttle_count))
		return KEY_NONE;
	queue = find_spent_queue((struct task_struct *)task);
	if (!queue)
		return KEY_NONE;
	group = READ(queue, tg);
	cgroup = READ(group, css.cgroup);
	node = READ(cgroup, kn);
	key = hashed_key(mix((__u64)node, READ(node, id)), FORM_QUOTA);
	if (is_described(key, slot) || !(record = begin_description(key, FORM_QUOTA, 0, slot)))
		return key;
	record->inode = READ(node, id);
	folder = (__u64)node;
#pragma nounroll
	for (int depth = 0; depth < MAX_GROUP_DEPTH && folder; depth++)
		folder = climb_group(folder, slot);
	return key | KEY_IS_NEW;
}
