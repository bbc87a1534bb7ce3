#include "formats/stack_picker.h"

#include "base/log.h"
#include "base/units.h"

/* 0 if no host was recorded with it. */
static uint64_t find_option(const struct trace_header *headers, const char *option)
{
	for (uint64_t host = 0; host < MAX(headers->host_count, 1); host++) {
		const char *value = trace_header__option(&headers[host], option);

		if (value)
			return strtoull(value, NULL, 10);
	}
	return 0;
}

static void advise(struct stack_picker *picker)
{
	const struct trace_header *headers = picker->headers;
	uint64_t frequency = find_option(headers, "--frequency ");
	uint64_t long_block_ns = find_option(headers, "--long-block ");
	const char *or_widen = picker->target.is_cut ? ", or widen the cut" : "";
	size_t size = sizeof(picker->advice);

	if (!frequency)
		snprintf(picker->advice, size, "record with --stacks");
	else if (!picker->target.blocked_stacks)
		snprintf(picker->advice, size,
			 "none was on a CPU at any of the %s samples a second. Try --blocked, or "
			 "record with a higher --frequency%s",
			 units__count(frequency).text, or_widen);
	else if (trace_header__option(headers, "--sched none"))
		snprintf(picker->advice, size, "record without --sched none, which hides blocks");
	else
		snprintf(picker->advice, size,
			 "only a block of %s or more got one. Record with a shorter --long-block%s",
			 units__time(long_block_ns).text, or_widen);
}

struct stack_picker stack_picker__init(const struct export_target *target,
				       const struct trace_header *headers)
{
	struct stack_picker picker = { .target = *target, .headers = headers };

	/* Now, since the headers go with the last event. */
	advise(&picker);
	return picker;
}

int stack_picker__take(struct stack_picker *picker, const struct event *event,
		       struct picked_stack *picked)
{
	enum sample_kind wanted = picker->target.blocked_stacks ? SAMPLE_BLOCKED : SAMPLE_RUNNING;
	const char *thread;

	*picked = (struct picked_stack){ 0 };
	if (event->kind == EVENT_THREAD)
		return name_history__add(&picker->thread_names, event);
	if (event->kind != EVENT_SAMPLE || event->sample->kind != wanted)
		return 0;
	thread = name_history__at(&picker->thread_names, event->host, event->tid,
				  event->sample->at_ns);
	picked->sample = event->sample;
	picked->host = picker->headers->host_count > 1 ? picker->headers[event->host].host : NULL;
	picked->thread = thread ? thread : "(unknown)";
	picker->count++;
	return 0;
}

int stack_picker__check(const struct stack_picker *picker)
{
	if (picker->count)
		return 0;
	return log__fail(ENODATA, "there are no stacks of %s threads; %s",
			 picker->target.blocked_stacks ? "blocked" : "running", picker->advice);
}

void stack_picker__free(struct stack_picker *picker)
{
	name_history__free(&picker->thread_names);
}
