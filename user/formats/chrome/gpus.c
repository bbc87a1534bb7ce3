#include "formats/chrome/gpus.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "base/util.h"

#define STREAM_PREFIX "stream "

struct labels {
	uint32_t device; /* the node of the device that has this pid, or 0 */
	bool is_cpu, is_gpu;
};

static struct labels *labels_of(struct gpus *gpus, struct app_trace *trace, uint32_t process)
{
	struct labels *labels = idmap__get(&gpus->labels, process);

	if (trace->error)
		return NULL;
	if (!labels)
		labels = idmap__put_new(&gpus->labels, process, sizeof(*labels));
	if (!labels)
		trace->error = log__out_of_memory();
	return labels;
}

bool gpus__label(struct gpus *gpus, struct app_trace *trace, uint32_t process, const char *label)
{
	bool is_cpu = strcmp(label, "CPU") == 0;
	struct labels *labels =
		is_cpu || text__starts_with(label, "GPU ") ? labels_of(gpus, trace, process) : NULL;

	if (labels && is_cpu) {
		labels->is_cpu = true;
		gpus->host_process = process;
	} else if (labels) {
		labels->is_gpu = true;
		if (!labels->device)
			labels->device = app_trace__node(trace, 0, NODE_GROUP, label);
	}
	return labels;
}

static bool is_on_device(const struct gpus *gpus, const struct json_record *event, uint32_t process)
{
	static const char *const categories[] = {
		"kernel", "gpu_memcpy", "gpu_memset",	      "cuda_sync",
		"memcpy", "memset",	"gpu_user_annotation"
	};
	const char *category = json_record__get(event, "cat");
	const struct labels *labels = idmap__get(&gpus->labels, process);

	/* Other programs have a category "kernel" too. */
	for (size_t i = 0; category && i < ARRAY_SIZE(categories); i++)
		if (strcasecmp(category, categories[i]) == 0)
			return text__starts_with(category, "gpu_") || (labels && labels->is_gpu) ||
			       json_record__get(event, "args.stream");
	return false;
}

static uint32_t stream_of(struct gpus *gpus, struct app_trace *trace,
			  const struct json_record *event, uint32_t thread)
{
	struct labels *labels = labels_of(gpus, trace, app_trace__at(trace, thread)->parent);
	const char *pid = json_record__get(event, "pid"), *tid = json_record__get(event, "tid");
	char name[64];

	if (!labels || !pid || !tid)
		return 0;
	snprintf(name, sizeof(name), "GPU %s", pid);
	if (!labels->device)
		labels->device = app_trace__node(trace, 0, NODE_GROUP, name);
	snprintf(name, sizeof(name), "%s%s",
		 text__starts_with(tid, STREAM_PREFIX) ? "" : STREAM_PREFIX, tid);
	return app_trace__node(trace, labels->device, NODE_GROUP, name);
}

uint32_t gpus__place(struct gpus *gpus, struct app_trace *trace, const struct json_record *event,
		     uint32_t thread)
{
	uint32_t stream;

	if (!thread || !is_on_device(gpus, event, app_trace__at(trace, thread)->parent))
		return thread;
	stream = app_trace__at(trace, thread)->twin;
	if (!stream)
		stream = stream_of(gpus, trace, event, thread);
	app_trace__at(trace, thread)->twin = stream;
	return stream ? stream : thread;
}

/* With a pid that only a device has, every thread is a stream, whatever its events are called. */
static void settle_thread(struct app_node *thread, const struct labels *labels)
{
	if (labels->is_gpu && !labels->is_cpu) {
		thread->kind = NODE_GROUP;
		thread->claimed_id = 0;
	} else if (thread->is_named && text__starts_with(thread->name, STREAM_PREFIX)) {
		thread->is_named = false;
	}
}

void gpus__finish(struct gpus *gpus, struct app_trace *trace)
{
	const struct labels *process;

	for (uint32_t number = 1; number <= app_trace__node_count(trace) && !trace->error;
	     number++) {
		struct app_node *node = app_trace__at(trace, number);
		bool is_process = node->kind == NODE_PROCESS;
		const struct labels *labels =
			idmap__get(&gpus->labels, is_process ? number : node->parent);
		bool is_device = labels && labels->is_gpu && !labels->is_cpu;

		if (!labels || !labels->device)
			continue;
		if (node->kind == NODE_THREAD)
			settle_thread(node, labels);
		if (is_device && is_process)
			node->claimed_id = 0;
		else if (is_device)
			node->parent = labels->device;
	}
	idmap__for_each (&gpus->labels, process)
		if (process->device && !trace->error)
			app_trace__at(trace, process->device)->parent = gpus->host_process;
	idmap__clear(&gpus->labels, free);
}
