#include "base/json_writer.h"
#include "commands/stuck/answer.h"

#define JSON_VERSION 1

static const char *state_name(const struct seen_thread *thread)
{
	if (thread->state == STATE_STOPPED || thread->state == STATE_TRACED)
		return "stopped";
	if (thread->state == STATE_RUNNABLE || thread->state == STATE_PREEMPTED)
		return "runnable";
	return thread->state == STATE_UNINTERRUPTIBLE ? "uninterruptible" : "sleeping";
}

/* 0 is null. */
static void write_id(struct json *json, const char *key, uint32_t id)
{
	if (id)
		json__integer(json, key, id);
	else
		json__text(json, key, NULL);
}

static void write_identity(struct json *json, const struct seen_thread *thread)
{
	json__integer(json, "pid", thread->process->pid);
	json__integer(json, "tid", thread->tid);
	json__text(json, "name", thread->name);
	json__text(json, "cmdline", thread->process->command);
	json__bool(json, "target", thread->process->is_target);
}

static void write_holders(struct json *json, const struct scene *scene,
			  const struct holders *holders)
{
	write_id(json, "holder_tid", holders->count ? holder__id(holders->items) : 0);
	json__text(json, "holder", holders->count ? scene__name_of(scene, holders->items) : NULL);
	json__array(json, "holders");
	vector__for_each (holders, holder) {
		json__object(json, NULL);
		json__integer(json, "pid", holder->process->pid);
		write_id(json, "tid", holder->tid);
		json__text(json, "name", scene__name_of(scene, holder));
		json__end_object(json);
	}
	json__end_array(json);
}

static void write_stack(struct json *json, const struct seen_thread *thread)
{
	json__array(json, "stack");
	for (uint32_t i = thread->depth; i-- > 0;) {
		json__object(json, NULL);
		json__text(json, "function", thread->frames[i].function->text);
		json__text(json, "module", thread->frames[i].module->text);
		if (thread->frames[i].file)
			json__text(json, "file", thread->frames[i].file->text);
		if (thread->frames[i].line)
			json__integer(json, "line", thread->frames[i].line);
		json__end_object(json);
	}
	json__end_array(json);
}

static void write_wait(struct json *json, const struct scene *scene,
		       const struct seen_thread *thread)
{
	json__text(json, "state", state_name(thread));
	json__text(json, "kind", resource_kind_names[thread->resource->kind]);
	json__text(json, "resource", thread->resource->name);
	json__text(json, "part", wait_names[thread->wait]);
	if (thread->since_ns)
		json__integer(json, "since_ns", thread->since_ns);
	else
		json__text(json, "since_ns", NULL);
	write_holders(json, scene, &thread->holders);
	write_id(json, "lost_owner", thread->lost_owner);
	json__text(json, "kernel_function", thread->kernel_function);
	write_stack(json, thread);
}

static void write_threads(struct json *json, const char *key, const struct scene *scene,
			  bool are_waiting)
{
	json__array(json, key);
	vector__for_each (&scene->threads, thread) {
		if (seen_thread__has_exited(*thread) ||
		    are_waiting != ((*thread)->resource != NULL))
			continue;
		json__object(json, NULL);
		write_identity(json, *thread);
		if (are_waiting)
			write_wait(json, scene, *thread);
		json__end_object(json);
	}
	json__end_array(json);
}

static void write_rings(struct json *json, const char *key, const struct scene *scene,
			bool are_deadlocks)
{
	json__array(json, key);
	vector__for_each (&scene->rings, ring) {
		if (ring->is_deadlock != are_deadlocks)
			continue;
		json__array(json, NULL);
		vector__for_each (&ring->threads, thread)
			json__integer(json, NULL, (*thread)->tid);
		json__end_array(json);
	}
	json__end_array(json);
}

static int write_scene(struct json *json, const void *context)
{
	const struct scene *scene = context;

	json__integer(json, "version", JSON_VERSION);
	write_rings(json, "deadlocks", scene, true);
	write_rings(json, "possible_deadlocks", scene, false);
	write_threads(json, "stuck", scene, true);
	write_threads(json, "running", scene, false);
	json__bool(json, "searched_all", scene->searched_everywhere);
	json__integer(json, "unreadable_processes", scene->unreadable_processes);
	return 0;
}

int answer__print_json(const struct scene *scene)
{
	return json__write(stdout, false, write_scene, scene);
}
