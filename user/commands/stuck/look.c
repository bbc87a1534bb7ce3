#include "commands/stuck/look.h"

#include "base/log.h"

struct look {
	struct scene *scene;
	const struct state *state;
	bool at_targets;
	size_t first_new; /* among the scene's threads */
};

static const char *join_words(struct arena *arena, const struct process_info *info)
{
	size_t size = 0;
	char *line, *end;

	for (uint32_t i = 0; i < info->argc; i++)
		size += strlen(info->argv[i]) + 1;
	end = line = size && !info->argv_is_name ? arena__alloc(arena, size) : NULL;
	for (uint32_t i = 0; line && i < info->argc; i++)
		end = stpcpy(i ? stpcpy(end, " ") : end, info->argv[i]);
	return line;
}

static int add_thread(struct look *look, const struct event *event)
{
	const struct thread_info *info = event->thread;
	const struct live_process *live = state__process(look->state, 0, info->pid);
	struct seen_process *process;
	struct seen_thread *thread;

	if (!info->traced || !live || live->info.is_kernel || info->pid == (uint32_t)getpid() ||
	    scene__thread(look->scene, event->tid))
		return 0;
	process = scene__need_process(look->scene, info->pid);
	thread = process ? scene__add_thread(look->scene, process, event->tid) : NULL;
	if (!thread)
		return -ENOMEM;
	if (!process->was_looked_at) {
		process->was_looked_at = true;
		process->is_target = look->at_targets;
		process->command = join_words(&look->scene->arena, &live->info);
	}
	if (event->tid == info->pid || !process->name[0])
		memcpy(process->name, info->name, sizeof(process->name));
	memcpy(thread->name, info->name, sizeof(thread->name));
	thread->own_tid = info->nested.count ? (uint32_t)info->nested.ids[info->nested.count - 1]
					     : event->tid;
	/* Only a thread that is off the CPU gets an event with its state. */
	thread->state = STATE_RUNNABLE;
	return 0;
}

static int note_wait(struct look *look, struct seen_thread *thread, const struct event *event)
{
	const struct resource *resource = event->wait.resource;

	if (event->wait.age_ns && event->wait.age_ns < event->ts) {
		thread->age_ns = event->wait.age_ns;
		thread->since_ns = event->ts - event->wait.age_ns;
	}
	thread->listed_holder = event->wait.holder_tid;
	thread->resource = arena__copy(&look->scene->arena, resource, resource__size(resource));
	return thread->resource ? 0 : -ENOMEM;
}

static int note_stack(struct look *look, struct seen_thread *thread, const struct sample *sample)
{
	if (!sample->depth)
		return 0;
	thread->frames = arena__copy(&look->scene->arena, sample->frames,
				     sample->depth * sizeof(*sample->frames));
	thread->depth = thread->frames ? sample->depth : 0;
	return thread->frames ? 0 : -ENOMEM;
}

static int consume(void *context, const struct event *event)
{
	struct look *look = context;
	struct seen_thread *thread = scene__thread(look->scene, event->tid);
	int error = 0;

	if (event->kind == EVENT_THREAD) {
		error = add_thread(look, event);
	} else if (thread && event->kind == EVENT_THREAD_STATE) {
		thread->state = event->state.state;
		thread->wait = event->state.wait;
	} else if (thread && event->kind == EVENT_THREAD_END) {
		thread->state = STATE_DEAD;
	} else if (thread && event->kind == EVENT_WAIT && event->wait.resource) {
		error = note_wait(look, thread, event);
	} else if (thread && event->kind == EVENT_SAMPLE && event->sample->kind == SAMPLE_BLOCKED) {
		error = note_stack(look, thread, event->sample);
	}
	return error ? log__out_of_memory() : 0;
}

static int settle_threads(struct look *look)
{
	struct scene *scene = look->scene;

	for (size_t i = look->first_new; i < scene->threads.count; i++) {
		struct seen_thread *thread = scene->threads.items[i];
		char function[KERNEL_FUNCTION_SIZE];

		if (seen_thread__has_exited(thread)) {
			thread->resource = NULL;
			thread->process->exited_threads++;
		} else if (vector__append(&thread->process->threads, thread)) {
			return log__out_of_memory();
		}
		if (thread->state == STATE_UNINTERRUPTIBLE &&
		    inspect__kernel_function(thread->tid, function))
			thread->kernel_function = arena__strdup(&scene->arena, function);
	}
	return 0;
}

int look__take(struct scene *scene, struct capture *capture, bool at_targets)
{
	AUTO_STATE state = state__create(1);
	struct look look = { scene, state, at_targets, scene->threads.count };
	int error = state ? capture__start(capture, clock__now(CLOCK_BOOTTIME), state,
					   (struct sink){ consume, &look })
			  : log__out_of_memory();

	if (!error)
		error = capture__stop(capture);
	return error ? error : settle_threads(&look);
}
