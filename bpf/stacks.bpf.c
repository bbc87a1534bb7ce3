/* Samples of running tasks, and the stacks of those that are blocked when asked. */
#include "stacks.h"

#include "identity.h"

/* A sample describes no task: it may have interrupted the program that is doing so. */
SEC("perf_event")
int on_sample(void *context)
{
	__u32 tags = read_tags(current_tid());
	struct record_stack *record = stack_space(STACK_SLOT_SAMPLE);

	if (!record || (tags & (TAG_TRACED | TAG_DESCRIBED)) != (TAG_TRACED | TAG_DESCRIBED))
		return 0;
	take_stack(context, record, 0);
	send_stack(record);
	return 0;
}

/* Another task's memory cannot be read from here, so the collector adds the user stack. */
SEC("iter/task")
int list_blocked(struct bpf_iter__task *context)
{
	struct record_stack *record = stack_space(STACK_SLOT_LIST);
	struct task_struct *task = context->task;
	__u32 tags;
	long size;

	if (!task || !record)
		return 0;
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
	if (!(task->flags & (PF_KTHREAD | PF_IO_WORKER)))
		read_user_regs(task_user_regs(task), record);
	bpf_seq_write(context->meta->seq, record, STACK_HEAD_SIZE);
	return 0;
}
