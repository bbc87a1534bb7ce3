#include "formats/perfetto/read/decode_tasks.h"

#include <errno.h>

#include "base/text.h"

static struct nested_ids nested_ids_of(const int32_t *ids, size_t count)
{
	struct nested_ids nested = { 0 };

	for (; nested.count < MIN(count, ARRAY_SIZE(nested.ids)); nested.count++)
		nested.ids[nested.count] = ids[nested.count];
	return nested;
}

static int decode_process(struct decoder *decoder, const Pf__Process *process, uint64_t ts)
{
	struct arena *storage = &decoder->out->storage;
	struct process_info *info = arena__alloc(storage, sizeof(*info));
	const char **argv = arena__alloc(storage, process->n_cmdline * sizeof(*argv));
	struct event *event = decoder__add(decoder, EVENT_PROCESS, ts);

	if (!info || !argv || !event)
		return -ENOMEM;
	if (!process->n_cmdline)
		return -EBADMSG;
	*info = (struct process_info){
		.ppid = (uint32_t)process->ppid,
		.uid = (uint32_t)process->uid,
		.start_ns = process->start_ns,
		.nested = nested_ids_of(process->nested_pids, process->n_nested_pids),
		.rank = { process->has_rank, process->rank },
		.is_kernel = process->is_kernel,
		.is_command = process->is_command,
		.argv_is_name = process->cmdline_is_name,
		.exe = process->exe ? decoder__keep_text(decoder, process->exe) : NULL,
		.argc = (uint32_t)process->n_cmdline,
		.argv = argv,
	};
	for (size_t i = 0; i < process->n_cmdline; i++) {
		argv[i] = decoder__keep_text(decoder, process->cmdline[i]);
		if (!argv[i])
			return -ENOMEM;
	}
	event->tid = (uint32_t)process->pid;
	event->process = info;
	return 0;
}

static int decode_thread(struct decoder *decoder, const Pf__Thread *thread, uint64_t ts)
{
	struct thread_info *info = arena__alloc(&decoder->out->storage, sizeof(*info));
	struct event *event = decoder__add(decoder, EVENT_THREAD, ts);

	if (!info || !event)
		return -ENOMEM;
	event->tid = (uint32_t)thread->tid;
	event->thread = info;
	*info = (struct thread_info){
		.pid = (uint32_t)thread->pid,
		.kernel_tid = thread->has_kernel_tid ? thread->kernel_tid : event->tid,
		.start_ns = thread->start_ns,
		.nested = nested_ids_of(thread->nested_tids, thread->n_nested_tids),
		.traced = !thread->untraced,
	};
	text__clean_into(info->name, sizeof(info->name), thread->name ? thread->name : "");
	return 0;
}

int decode_process_tree(struct decoder *decoder, const Pf__Packet *packet)
{
	const Pf__ProcessTree *tree = packet->process_tree;
	uint64_t ts = packet->has_noticed_ns ? packet->noticed_ns : packet->timestamp;
	int error = 0;

	for (size_t i = 0; i < tree->n_processes && !error; i++)
		error = decode_process(decoder, tree->processes[i], ts);
	for (size_t i = 0; i < tree->n_threads && !error; i++)
		error = decode_thread(decoder, tree->threads[i], ts);
	return error;
}

int decode_task_state(struct decoder *decoder, const Pf__Packet *packet)
{
	struct event *event = decoder__add(decoder, EVENT_THREAD_STATE, packet->timestamp);

	if (!event)
		return -ENOMEM;
	event->tid = (uint32_t)packet->task_state->tid;
	event->state =
		schema__blocking(packet->task_state->exact_state, packet->task_state->detail);
	return 0;
}
