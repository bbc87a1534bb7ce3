#include "commands/stuck/sentences.h"

#include "base/text.h"
#include "base/units.h"
#include "model/wait.h"
#include "report/waits_text.h"

#define MAX_LISTED 3
#define MAX_SHOWN_FRAMES 12
#define MAX_FUNCTION_WIDTH 80
#define MAX_COMMAND_WIDTH 120
#define STACK_INDENT 4
#define LIBC_START "__libc_start_"

static void print_task(const char *name, uint32_t id)
{
	text__print(stdout, name[0] ? name : "(unknown)", 0);
	printf(" %u", id);
}

void sentences__process(const struct seen_process *process)
{
	print_task(process->name, process->pid);
	if (!process->command)
		return;
	fputs(" (", stdout);
	text__print(stdout, process->command, MAX_COMMAND_WIDTH);
	putchar(')');
}

static void print_subject(const struct scene *scene, struct seen_thread *const *alike, size_t count)
{
	const struct seen_process *process = alike[0]->process;

	if (count == 1) {
		print_task(alike[0]->name, alike[0]->tid);
		if (alike[0]->tid != process->pid && scene->processes_by_pid.count > 1) {
			fputs(" of ", stdout);
			print_task(process->name, process->pid);
		}
		return;
	}
	printf("%s threads of ", units__count(count).text);
	print_task(process->name, process->pid);
	for (size_t i = 0; i < MIN(count, MAX_LISTED); i++) {
		fputs(i ? ", " : " (", stdout);
		print_task(alike[i]->name, alike[i]->tid);
	}
	fputs(count > MAX_LISTED ? ", ...)" : ")", stdout);
}

static void print_activity(const struct seen_thread *thread, bool is_plural)
{
	const char *is = is_plural ? "are" : "is";

	if (seen_thread__has_exited(thread)) {
		printf(" %s exited", is_plural ? "have" : "has");
	} else if (thread->state == STATE_STOPPED || thread->state == STATE_TRACED) {
		printf(" %s stopped by a %s", is,
		       thread->state == STATE_STOPPED ? "signal" : "debugger");
	} else if (!thread->resource) {
		printf(" %s running", is);
	} else {
		printf(" %s%s %s ", is_plural ? "wait" : "waits",
		       thread->state == STATE_UNINTERRUPTIBLE ? " uninterruptibly" : "",
		       thread->resource->kind == RESOURCE_UNKNOWN ? "in" : "for");
		waits_text__resource(stdout, thread->resource, thread->wait);
	}
}

static const char *relation_to_holders(const struct seen_thread *thread)
{
	if (thread->resource->kind == RESOURCE_PIPE)
		return ", whose other end is held by ";
	return thread->resource->kind == RESOURCE_CHILD ? ", " : ", held by ";
}

static void print_holder(const struct scene *scene, const struct seen_thread *waiter,
			 const struct holder *holder)
{
	if (holder->tid ? holder->tid == waiter->tid : holder->process == waiter->process) {
		fputs(holder->tid ? "itself" : "its own process", stdout);
		return;
	}
	print_task(scene__name_of(scene, holder), holder__id(holder));
	if (holder->process != waiter->process && holder__id(holder) != holder->process->pid) {
		fputs(" of ", stdout);
		print_task(holder->process->name, holder->process->pid);
	}
}

static void print_holders(const struct scene *scene, const struct seen_thread *thread)
{
	const struct holders *holders = &thread->holders;
	const struct seen_thread *only =
		holders->count == 1 ? scene__thread_of(scene, holders->items) : NULL;
	const char *conjunction = thread->resource->kind == RESOURCE_CHILD ? " or " : " and ";

	/* The resource of a join is the thread's name already. */
	if (thread->resource->kind == RESOURCE_JOIN) {
		printf(" %u", holder__id(holders->items));
		return;
	}
	for (size_t i = 0; i < MIN(holders->count, MAX_LISTED); i++) {
		fputs(i ? conjunction : relation_to_holders(thread), stdout);
		print_holder(scene, thread, &holders->items[i]);
	}
	if (holders->count > MAX_LISTED)
		printf("%s%zu more", conjunction, holders->count - MAX_LISTED);
	if (!only || only == thread || thread->is_in_ring)
		return;
	fputs(", which", stdout);
	if (only->is_in_ring)
		fputs(" is in a ring above", stdout);
	else
		print_activity(only, false);
}

static void print_holding(const struct scene *scene, const struct seen_thread *thread)
{
	if (thread->bond == BOND_TIMED)
		fputs(" (with a timeout)", stdout);
	if (thread->holders.count)
		print_holders(scene, thread);
	else if (thread->lost_owner)
		printf(", taken by thread %u, which has exited or was left behind by a fork",
		       thread->lost_owner);
	else if (resource__is(thread->resource, RESOURCE_PIPE))
		fputs(", whose other end was not found", stdout);
	else if (resource__is(thread->resource, RESOURCE_MUTEX) ||
		 resource__is(thread->resource, RESOURCE_FILE_LOCK))
		fputs(", whose holder is unknown", stdout);
}

static bool is_in_libc(const struct stack_frame *frame)
{
	const char *file = basename(frame->module->text);

	return text__starts_with(file, "libc.so") || text__starts_with(file, "libc-") ||
	       text__starts_with(file, "libpthread");
}

static void print_frame(const struct stack_frame *frame)
{
	text__print(stdout, frame->function->text, MAX_FUNCTION_WIDTH);
	if (!frame->file || !frame->line || is_in_libc(frame))
		return;
	fputs(" (", stdout);
	text__print(stdout, basename(frame->file->text), MAX_FUNCTION_WIDTH);
	printf(":%u)", frame->line);
}

/* Narrows the frames to Python's, with whatever lies between. Returns whether there are any. */
static bool find_python(const struct stack_frame *frames, uint32_t *outer, uint32_t *end)
{
	uint32_t first = *outer, last = *end;

	while (first < last && frames[first].language != LANGUAGE_PYTHON)
		first++;
	while (first < last && frames[last - 1].language != LANGUAGE_PYTHON)
		last--;
	if (first == last)
		return false;
	*outer = first;
	*end = last;
	return true;
}

/* Of the C library's frames at either end, only the function that the program called says much. */
static void print_stack(const struct seen_thread *thread, int indent)
{
	const struct stack_frame *frames = thread->frames;
	uint32_t outer = 0, end = thread->depth, innermost;

	if (thread->kernel_function) {
		printf("%*sin the kernel's ", indent, "");
		text__print(stdout, thread->kernel_function, 0);
		putchar('\n');
	}
	if (!end)
		return;
	while (end > 1 && is_in_libc(&frames[end - 1]) && is_in_libc(&frames[end - 2]))
		end--;
	/* The outermost frame of a main thread is the program's own entry point. */
	if (end > 2 && text__starts_with(frames[1].function->text, LIBC_START))
		outer++;
	while (outer + 1 < end && is_in_libc(&frames[outer]))
		outer++;
	printf("%*sin ", indent, "");
	innermost = end - 1;
	if (find_python(frames, &outer, &end) && innermost >= end) {
		print_frame(&frames[innermost]);
		fputs(innermost > end ? " < ... < " : " < ", stdout);
	}
	for (uint32_t shown = 0; end > outer && shown < MAX_SHOWN_FRAMES; shown++) {
		fputs(shown ? " < " : "", stdout);
		print_frame(&frames[--end]);
		/* Frames with no symbol all have their file's name. */
		while (end > outer && frames[end].function->text[0] == '[' &&
		       frames[end - 1].function == frames[end].function)
			end--;
	}
	puts(end > outer ? " < ..." : "");
}

static void print_age(struct seen_thread *const *alike, size_t count, int indent)
{
	uint64_t least_ns = UINT64_MAX;

	for (size_t i = 0; i < count; i++)
		least_ns = MIN(least_ns, alike[i]->age_ns);
	if (least_ns >= NS_PER_S)
		printf("%*sfor at least %s\n", indent, "", units__time(least_ns).text);
}

void sentences__threads(const struct scene *scene, struct seen_thread *const *alike, size_t count,
			int indent)
{
	printf("%*s", indent, "");
	print_subject(scene, alike, count);
	print_activity(alike[0], count > 1);
	print_holding(scene, alike[0]);
	putchar('\n');
	print_stack(alike[0], indent + STACK_INDENT);
	print_age(alike, count, indent + STACK_INDENT);
}
