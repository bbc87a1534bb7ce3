#include "event_text.h"

#include <inttypes.h>

static const char *const kinds[] = {
	[EVENT_SWITCH] = "switch",     [EVENT_WAKING] = "waking",
	[EVENT_FORK] = "fork",	       [EVENT_THREAD_STATE] = "state",
	[EVENT_WAIT] = "wait",	       [EVENT_SLICE_BEGIN] = "begin",
	[EVENT_SLICE_END] = "end",     [EVENT_INSTANT] = "instant",
	[EVENT_COUNTER] = "counter",   [EVENT_SAMPLE] = "sample",
	[EVENT_METRICS] = "metrics",   [EVENT_PROCESS] = "process",
	[EVENT_THREAD] = "thread",     [EVENT_THREAD_END] = "thread_end",
	[EVENT_SOURCE] = "source",     [EVENT_GAP_BEGIN] = "gap_begin",
	[EVENT_GAP_END] = "gap_end",   [EVENT_OMISSION] = "omission",
	[EVENT_CLOCKS] = "clocks",     [EVENT_APP_TRACK] = "app_track",
	[EVENT_APP] = "app",	       [EVENT_WATERMARK] = "watermark",
	[EVENT_END] = "recording_end",
};

static const char *const states[] = { "R", "R+", "S", "D", "T", "t", "X", "Z", "P", "I", "?" };

/* These avoid fprintf, which under ASan costs more than reading the event did. */
static void put_text(FILE *out, const char *value)
{
	for (; value && *value; value++) {
		if ((unsigned char)*value < ' ')
			fprintf(out, "\\x%02x", *value);
		else
			putc_unlocked(*value, out);
	}
}

static void put_digits(FILE *out, uint64_t value)
{
	char digits[20];
	size_t count = 0;

	do {
		digits[count++] = (char)('0' + value % 10);
		value /= 10;
	} while (value);
	while (count)
		putc_unlocked(digits[--count], out);
}

static void put_key(FILE *out, const char *key)
{
	putc_unlocked('\t', out);
	for (; *key; key++)
		putc_unlocked(*key, out);
	putc_unlocked('=', out);
}

static void text(FILE *out, const char *key, const char *value)
{
	put_key(out, key);
	put_text(out, value);
}

static void number(FILE *out, const char *key, int64_t value)
{
	put_key(out, key);
	if (value < 0)
		putc_unlocked('-', out);
	put_digits(out, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static void print_resource(FILE *out, const struct resource *resource, uint32_t holder_tid)
{
	if (holder_tid)
		number(out, "holder", holder_tid);
	if (!resource)
		return;
	text(out, "resource_kind", resource_kind_names[resource->kind]);
	text(out, "resource", resource->name);
	number(out, "resource_pid", resource->pid);
	number(out, "brings_work", resource->brings_work);
}

static void print_blocking(FILE *out, struct blocking blocking)
{
	text(out, "state", states[blocking.state]);
	text(out, "wait", wait_names[blocking.wait]);
	number(out, "io_wait", blocking.io_wait);
	print_resource(out, blocking.resource, blocking.holder_tid);
}

static void print_nested(FILE *out, struct nested_ids nested)
{
	text(out, "nested", "");
	for (uint32_t i = 0; i < nested.count; i++)
		fprintf(out, "%s%d", i ? "," : "", nested.ids[i]);
}

static void print_args(FILE *out, const struct arg *args, uint8_t count)
{
	for (uint8_t i = 0; i < count; i++) {
		if (args[i].type == ARG_INT)
			number(out, args[i].key->text, args[i].number);
		else
			text(out, args[i].key->text,
			     args[i].type == ARG_TEXT ? args[i].text : args[i].name->text);
	}
}

static void print_slice(FILE *out, const struct event *event)
{
	text(out, "category", slice_kind_names[event->slice.kind]);
	number(out, "lane", event->slice.lane);
	number(out, "flow", event->slice.flow);
	if (event->kind != EVENT_SLICE_END) {
		text(out, "name", event->slice.name->text);
	} else if (event->slice.cut_ns) {
		number(out, "cut", (int64_t)event->slice.cut_ns);
	}
	print_args(out, event->slice.args, event->slice.arg_count);
}

static void print_source(FILE *out, const struct source_event *source)
{
	static const char *const types[] = { "begin", "end", "instant", "counter" };
	static const char *const owners[] = { "thread", "cpu", "device", "cgroup" };

	text(out, "type", types[source->type]);
	text(out, "owner", owners[source->owner]);
	text(out, "owner_name", source->owner_name ? source->owner_name->text : "");
	text(out, "track", source->track->text);
	text(out, "name", source->name ? source->name->text : "");
	fprintf(out, "\tvalue=%.17g", source->value);
	if (source->lane)
		number(out, "lane", source->lane);
	print_args(out, source->args, source->arg_count);
}

/* For each frame: FILE:LINE, then i if it is inlined, p for Python and j for generated code. */
static void print_places(FILE *out, const struct sample *sample)
{
	static const char *const letters[FRAME_LANGUAGES] = { "", "p", "j" };

	text(out, "places", "");
	for (const struct stack_frame *frame = sample->frames;
	     frame < sample->frames + sample->depth; frame++) {
		put_text(out, frame->file ? frame->file->text : "");
		fprintf(out, ":%u%s%s;", frame->line, frame->is_inlined ? "i" : "",
			letters[frame->language]);
	}
}

static void print_sample(FILE *out, const struct sample *sample)
{
	number(out, "pid", sample->pid);
	number(out, "blocked", sample->kind == SAMPLE_BLOCKED);
	number(out, "woke", sample->woken_tid);
	number(out, "at", (int64_t)sample->at_ns);
	number(out, "weight", (int64_t)sample->weight_ns);
	text(out, "stack", "");
	for (uint32_t i = 0; i < sample->depth; i++)
		fprintf(out, "%s;", sample->frames[i].function->text);
	text(out, "modules", "");
	for (uint32_t i = 0; i < sample->depth; i++)
		fprintf(out, "%s@%s;", sample->frames[i].module->text,
			sample->frames[i].build_id->text);
	print_places(out, sample);
}

static void print_process(FILE *out, const struct process_info *info)
{
	number(out, "ppid", info->ppid);
	number(out, "uid", info->uid);
	number(out, "start", (int64_t)info->start_ns);
	print_nested(out, info->nested);
	number(out, "kernel", info->is_kernel);
	number(out, "name_only", info->argv_is_name);
	if (info->rank.is_known)
		number(out, "rank", info->rank.number);
	if (info->is_command)
		number(out, "command", 1);
	text(out, "exe", info->exe);
	for (uint32_t i = 0; i < info->argc; i++) {
		char key[16];

		snprintf(key, sizeof(key), "arg%u", i);
		text(out, key, info->argv[i]);
	}
}

static void print_thread(FILE *out, const struct thread_info *info)
{
	number(out, "pid", info->pid);
	number(out, "kernel_tid", info->kernel_tid);
	number(out, "start", (int64_t)info->start_ns);
	print_nested(out, info->nested);
	number(out, "traced", info->traced);
	text(out, "name", info->name);
}

void event_text__print(FILE *out, const struct event *event)
{
	put_digits(out, event->ts);
	putc_unlocked('\t', out);
	put_text(out, kinds[event->kind]);
	putc_unlocked('\t', out);
	put_digits(out, (uint32_t)event->tid);
	number(out, "cpu", event->cpu);
	if (event->host)
		number(out, "host", event->host);
	switch (event->kind) {
	case EVENT_APP_TRACK:
		number(out, "track", event->track->id);
		text(out, "name", event->track->name);
		break;
	case EVENT_APP:
		number(out, "track", event->app->track);
		number(out, "type", event->app->type);
		text(out, "name", event->app->name);
		break;
	case EVENT_SWITCH:
		number(out, "next", event->switched.next_tid);
		number(out, "prio", event->switched.next_prio);
		number(out, "vacancy", event->switched.vacancy);
		print_blocking(out, event->switched.prev);
		break;
	case EVENT_WAKING:
		number(out, "waker", event->waking.waker_tid);
		number(out, "prio", event->waking.prio);
		number(out, "target_cpu", event->waking.target_cpu);
		number(out, "context", event->waking.context);
		if (event->waking.cause)
			text(out, "cause", wake_cause_names[event->waking.cause]);
		print_resource(out, event->waking.resource, 0);
		break;
	case EVENT_WAIT:
		print_resource(out, event->wait.resource, event->wait.holder_tid);
		break;
	case EVENT_FORK:
		number(out, "creator", event->fork.creator_tid);
		number(out, "is_thread", event->fork.is_thread);
		break;
	case EVENT_THREAD_STATE:
		print_blocking(out, event->state);
		break;
	case EVENT_SLICE_BEGIN:
	case EVENT_SLICE_END:
	case EVENT_INSTANT:
		print_slice(out, event);
		break;
	case EVENT_COUNTER:
		text(out, "name", event->counter.name->text);
		fprintf(out, "\tvalue=%.17g", event->counter.value);
		break;
	case EVENT_METRICS:
		number(out, "group", event->metrics->group);
		text(out, "device", event->metrics->device);
		number(out, "begin", (int64_t)event->metrics->begin_ns);
		number(out, "end", (int64_t)event->metrics->end_ns);
		number(out, "at_boundary", event->metrics->at_boundary);
		for (int i = 0; i < METRIC_VALUES; i++)
			fprintf(out, "\tvalue%d=%" PRIu64, i, event->metrics->values[i]);
		break;
	case EVENT_SAMPLE:
		print_sample(out, event->sample);
		break;
	case EVENT_PROCESS:
		print_process(out, event->process);
		break;
	case EVENT_THREAD:
		print_thread(out, event->thread);
		break;
	case EVENT_SOURCE:
		print_source(out, event->source);
		break;
	case EVENT_GAP_END:
		for (int kind = 0; kind < LOSS_KINDS; kind++)
			number(out, loss_names[kind], (int64_t)event->lost[kind]);
		break;
	case EVENT_CLOCKS:
		number(out, "boot", (int64_t)event->clocks.boot_ns);
		number(out, "monotonic", (int64_t)event->clocks.monotonic_ns);
		number(out, "realtime", (int64_t)event->clocks.realtime_ns);
		break;
	case EVENT_OMISSION:
		text(out, "kind", omissions[event->omission.kind].key);
		number(out, "count", (int64_t)event->omission.count);
		break;
	case EVENT_THREAD_END:
	case EVENT_GAP_BEGIN:
	case EVENT_WATERMARK:
	case EVENT_END:
		break;
	}
	fputc('\n', out);
}
