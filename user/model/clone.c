#include "model/clone.h"

#include <stdlib.h>
#include <string.h>

/* One walk serves all three, so that they agree on where each piece lies. */
struct walk {
	enum {
		MEASURE,
		COPY,
		ATTACH,
	} job;
	uint8_t *block;
	size_t used;
};

/* `field` is the address of any pointer. Returns what it then points to. */
static void *visit(struct walk *walk, void *field, size_t size)
{
	void *data;

	memcpy(&data, field, sizeof(data));
	if (!data)
		return NULL;
	if (walk->job == COPY)
		memcpy(walk->block + walk->used, data, size);
	if (walk->job != MEASURE) {
		data = walk->block + walk->used;
		memcpy(field, &data, sizeof(data));
	}
	walk->used += (size + 7) / 8 * 8;
	return data;
}

static void visit_text(struct walk *walk, const char **field)
{
	const char *text = walk->job == ATTACH ? (char *)walk->block + walk->used : *field;

	if (*field)
		visit(walk, field, strlen(text) + 1);
}

static void visit_bytes(struct walk *walk, struct bytes *bytes)
{
	visit(walk, &bytes->data, bytes->size);
}

static void visit_args(struct walk *walk, const struct arg **field, uint8_t count)
{
	struct arg *args = visit(walk, field, count * sizeof(*args));

	for (uint8_t i = 0; args && i < count; i++)
		if (args[i].type == ARG_TEXT)
			visit_text(walk, &args[i].text);
}

static void visit_source(struct walk *walk, struct event *event)
{
	struct source_event *source = visit(walk, &event->source, sizeof(*source));

	visit_args(walk, &source->args, source->arg_count);
}

static void visit_process(struct walk *walk, struct event *event)
{
	struct process_info *info = visit(walk, &event->process, sizeof(*info));
	const char **argv = visit(walk, &info->argv, info->argc * sizeof(*argv));

	for (uint32_t i = 0; argv && i < info->argc; i++)
		visit_text(walk, &argv[i]);
	visit_text(walk, &info->exe);
}

static void visit_sample(struct walk *walk, struct event *event)
{
	struct sample *sample = visit(walk, &event->sample, sizeof(*sample));

	visit(walk, &sample->frames, sample->depth * sizeof(*sample->frames));
}

static void visit_track(struct walk *walk, struct event *event)
{
	struct app_track *track = visit(walk, &event->track, sizeof(*track));

	visit_text(walk, &track->name);
	visit_text(walk, &track->unit);
}

static void visit_app(struct walk *walk, struct event *event)
{
	struct app_event *app = visit(walk, &event->app, sizeof(*app));

	visit_text(walk, &app->name);
	visit_text(walk, &app->category);
	visit_bytes(walk, &app->args);
	visit_bytes(walk, &app->flows);
	visit_bytes(walk, &app->native);
}

static void visit_resource(struct walk *walk, const struct resource **field)
{
	const void *resource =
		walk->job == ATTACH ? (const void *)(walk->block + walk->used) : *field;

	if (*field)
		visit(walk, field, resource__size(resource));
}

static size_t visit_event(struct walk walk, struct event *event)
{
	switch (event->kind) {
	case EVENT_SLICE_BEGIN:
	case EVENT_SLICE_END:
	case EVENT_INSTANT:
		visit_args(&walk, &event->slice.args, event->slice.arg_count);
		break;
	case EVENT_SOURCE:
		visit_source(&walk, event);
		break;
	case EVENT_PROCESS:
		visit_process(&walk, event);
		break;
	case EVENT_THREAD:
		visit(&walk, &event->thread, sizeof(*event->thread));
		break;
	case EVENT_SAMPLE:
		visit_sample(&walk, event);
		break;
	case EVENT_METRICS:
		visit(&walk, &event->metrics, sizeof(*event->metrics));
		break;
	case EVENT_GAP_END:
		visit(&walk, &event->lost, LOSS_KINDS * sizeof(*event->lost));
		break;
	case EVENT_APP_TRACK:
		visit_track(&walk, event);
		break;
	case EVENT_APP:
		visit_app(&walk, event);
		break;
	case EVENT_SWITCH:
		visit_resource(&walk, &event->switched.prev.resource);
		break;
	case EVENT_WAKING:
		visit_resource(&walk, &event->waking.resource);
		break;
	case EVENT_WAIT:
		visit_resource(&walk, &event->wait.resource);
		break;
	case EVENT_FORK:
	case EVENT_THREAD_STATE:
	case EVENT_COUNTER:
	case EVENT_THREAD_END:
	case EVENT_GAP_BEGIN:
	case EVENT_OMISSION:
	case EVENT_CLOCKS:
	case EVENT_WATERMARK:
	case EVENT_END:
		break;
	}
	return walk.used;
}

size_t event__payload_size(const struct event *event)
{
	return visit_event((struct walk){ .job = MEASURE }, (struct event *)event);
}

void event__copy_payload(struct event *event, void *block)
{
	visit_event((struct walk){ .job = COPY, .block = block }, event);
}

size_t event__attach_payload(struct event *event, void *block)
{
	return visit_event((struct walk){ .job = ATTACH, .block = block }, event);
}

struct event *event__clone(const struct event *event)
{
	struct event *clone = malloc(sizeof(*clone) + event__payload_size(event));

	if (clone) {
		*clone = *event;
		event__copy_payload(clone, clone + 1);
	}
	return clone;
}
