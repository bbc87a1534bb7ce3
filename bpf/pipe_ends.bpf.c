/* How many hold an end of a pipe, which shows whether a search of /proc has found them all. */
#include "files.h"
#include "identity.h"
#include "look_records.h"

struct pipe_end_count pipe_end_count SEC(".data") = { 0 };

/* From 6.13 the count is kept less one. */
static __always_inline __u64 count_references(struct file *file)
{
	if (bpf_core_field_exists(file->f_ref))
		return BPF_CORE_READ(file, f_ref.refcnt.counter) + 1;
	return BPF_CORE_READ((struct file___old *)file, f_count.counter);
}

SEC("iter/task")
int count_pipe_end(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct pipe_inode_info *pipe;
	struct file *file;
	__u64 address;

	if (!task)
		return 0;
	address = address_of(task);
	if (visible_tid(address) != pipe_end_count.visible_tid)
		return 0;
	file = (struct file *)file_of(address, pipe_end_count.fd);
	if (!file || file_type(file) != MODE_FIFO)
		return 0;
	pipe = BPF_CORE_READ(file, private_data);
	pipe_end_count.description = (__u64)file;
	pipe_end_count.references = count_references(file);
	pipe_end_count.readers = BPF_CORE_READ(pipe, readers);
	pipe_end_count.writers = BPF_CORE_READ(pipe, writers);
	return 0;
}
