/* The steps of taking a stack, samples of running tasks, and the stacks of those that stay blocked.
 */
#include "stacks.h"

#include "identity.h"

#define MAX_STACK_BYTES (64 * 1024 * 1024)
#define MIN_GOROUTINE_STACK 2048
#define YOUNG_PROCESS_NS 1000000000ULL

static __always_inline void read_user_regs(struct pt_regs *user, struct record_stack *record)
{
	record->pc = READ(user, PC_REGISTER);
	record->sp = READ(user, sp);
	record->frame_pointer = READ(user, FRAME_REGISTER);
	record->extra = READ(user, EXTRA_REGISTER);
}

static __always_inline __u64 nearer(__u64 distance, __u64 other)
{
	return other && other < distance ? other : distance;
}

/* A goroutine's record begins with the bounds of its stack, whose size is a power of two. */
static __always_inline __u64 goroutine_stack_top(struct pt_regs *user, __u64 thread_pointer,
						 __u64 sp)
{
	__u64 goroutine = goroutine_of(user, thread_pointer), bounds[2], size;

	if (goroutine < LOWEST_ADDRESS || goroutine % sizeof(__u64) ||
	    bpf_probe_read_user(bounds, sizeof(bounds), (void *)goroutine))
		return 0;
	size = bounds[1] - bounds[0];
	return size >= MIN_GOROUTINE_STACK && !(size & (size - 1)) && sp - bounds[0] < size
		       ? bounds[1]
		       : 0;
}

/* The first thread's frames end where the kernel began its stack, and another's below its TLS. */
static __always_inline __u64 bytes_in_use(struct task_struct *task, __u64 sp, __u64 goroutine_top)
{
	struct mm_struct *space = READ(task, mm);
	__u64 size = nearer(MAX_STACK_BYTES, READ(space, start_stack) - sp);

	size = nearer(nearer(size, READ(task, THREAD_POINTER_FIELD) - sp), goroutine_top - sp);
	return size == MAX_STACK_BYTES ? BLIND_STACK_COPY : nearer(MAX_STACK_COPY, size);
}

/* Returns where the page ends in the copy, or 0 if it is absent, which leaves zeros. */
__noinline __u64 copy_stack_page(__u32 index, __u32 page, __u64 size)
{
	struct stack_work *work = stack_work(index);
	__u64 lead = work ? work->stack.sp % STACK_PAGE : 0;
	__u64 start = page ? page * STACK_PAGE - lead : 0;
	__u64 end = nearer(size, (page + 1) * STACK_PAGE - lead);

	if (!work || start >= end ||
	    bpf_probe_read_user(work->stack.user + bounded(start, MAX_STACK_COPY),
				bounded(end - start, STACK_PAGE), (void *)work->stack.sp + start))
		return 0;
	return end;
}

/* One read fails if the stack ends early, or has a page that was never touched. */
static __always_inline void copy_user_stack(__u32 index, struct record_stack *record, __u64 size)
{
	if (!bpf_probe_read_user(record->user, bounded(size, MAX_STACK_COPY), (void *)record->sp)) {
		record->user_size = size;
		return;
	}
	for (__u32 page = 0; page <= MAX_STACK_COPY / STACK_PAGE; page++) {
		__u64 end = copy_stack_page(index, page, size);

		if (end)
			record->user_size = end;
	}
}

__noinline int take_user_stack(__u32 index, __u32 flags, __u32 max_copy)
{
	struct stack_work *work = stack_work(index);
	struct pt_regs *user = (struct pt_regs *)address_of(current_user_regs());
	bool has_user_stack = current_has_user_stack();
	struct record_stack *record;
	__u64 top = 0;

	if (!work)
		return 0;
	work->python.depth = 0;
	work->python.sp = READ(user, sp);
	if (has_user_stack)
		take_python_frames(index);
	record = &work->stack;
	record->head =
		(struct record){ .type = RECORD_STACK,
				 .flags = flags | (settings.copy_user_stacks ? STACK_IS_COPY : 0) };
	record->user_size = 0;
	record->pc = 0;
	if (!has_user_stack)
		return 0;
	read_user_regs(user, record);
	if (!settings.copy_user_stacks)
		return 0;
	if (!work->python.depth)
		top = goroutine_stack_top(user, work->python.thread_pointer, record->sp);
	copy_user_stack(index, record,
			nearer(max_copy, bytes_in_use(current_task(), record->sp, top)));
	return 0;
}

__noinline int append_python_frames(__u32 index)
{
	struct stack_work *work = stack_work(index);
	struct record_stack *record;

	if (!work)
		return 0;
	record = &work->stack;
	record->user_size &= ~(sizeof(__u64) - 1);
	record->python_depth = work->python.depth;
	if (!record->python_depth)
		return 0;
	record->python_version = work->python.layout.version;
	if (!work->python.is_whole)
		record->head.flags |= STACK_PYTHON_IS_CUT;
	bpf_probe_read_kernel(record->user + bounded(record->user_size, MAX_STACK_COPY),
			      bounded(record->python_depth, MAX_PYTHON_FRAMES) *
				      sizeof(struct python_frame),
			      work->python.frames);
	return 0;
}

/* A new process may soon be gone with its files, so its stacks count in full towards a wake-up. */
static __always_inline void hurry_if_young(__u64 now, __u64 size)
{
	struct task_struct *leader = READ(current_task(), group_leader);
	struct cpu_state *cpu_state = this_cpu_state();

	if (cpu_state && now - READ(leader, start_boottime) < YOUNG_PROCESS_NS)
		cpu_state->unsignalled_bytes += size - size / settings.stack_discount;
}

__noinline int send_stack(__u32 index)
{
	struct stack_work *work = stack_work(index);
	__u64 size;

	if (!work)
		return 0;
	size = size_to_send(&work->stack);
	work->stack.head.type = RECORD_STACK;
	work->stack.head.tid = bpf_get_current_pid_tgid();
	work->stack.head.ts = bpf_ktime_get_boot_ns();
	hurry_if_young(work->stack.head.ts, size);
	return ring_send(&work->stack.head, bounded(size, sizeof(work->stack)),
			 RECORD_LOSS_SAMPLES);
}

/* A sample describes no task: it may have interrupted the program that is doing so. */
SEC("perf_event")
int on_sample(void *context)
{
	if (current_is_described())
		take_and_send_stack(context, STACK_SLOT_SAMPLE, 0, 0);
	return 0;
}

/* Another task's memory cannot be read from here, so the collector adds the user stack. */
SEC("iter/task")
int list_blocked(struct bpf_iter__task *context)
{
	struct stack_work *work = stack_work(LIST_WORK);
	struct task_struct *task = context->task;
	struct record_stack *record;
	__u32 tags;
	long size;

	if (!task || !work)
		return 0;
	record = &work->stack;
	tags = read_tags(task->pid);
	if ((tags & (TAG_TRACED | TAG_EXITED | TAG_OWN)) != TAG_TRACED || !task_state(task) ||
	    task_is_on_cpu(task))
		return 0;
	size = bpf_get_task_stack(task, record->kernel, sizeof(record->kernel), 0);
	record->head = (struct record){
		.type = RECORD_STACK,
		.flags = STACK_OF_BLOCK | STACK_IS_COPY,
		.small = size > 0 ? (__u64)size / sizeof(__u64) : 0,
		.tid = task->pid,
		.ts = bpf_ktime_get_boot_ns(),
	};
	record->visible_tid = visible_tid(address_of(task));
	record->pc = 0;
	if (!(task->flags & (PF_KTHREAD | PF_IO_WORKER))) {
		struct task_struct *untyped = (struct task_struct *)address_of(task);

		read_user_regs((struct pt_regs *)address_of(task_user_regs(task)), record);
		record->thread_pointer = task->THREAD_POINTER_FIELD;
		record->seed = seed_of_process(untyped) & ~CODE_KEY_OF_KERNEL;
		record->user_size = bytes_in_use(untyped, record->sp, 0);
	}
	bpf_seq_write(context->meta->seq, record, STACK_HEAD_SIZE);
	return 0;
}
