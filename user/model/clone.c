#include "model/clone.h"

#include <stdlib.h>
#include <string.h>

/* Each copy is made twice: with no block, to measure, and then for real. */
struct copier {
	uint8_t *block;
	size_t used;
};

static void *keep(struct copier *copier, const void *data, size_t size)
{
	void *copy =
		copier->block && data ? memcpy(copier->block + copier->used, data, size) : NULL;

	copier->used += (size + 7) / 8 * 8;
	return copy;
}

static const char *keep_text(struct copier *copier, const char *text)
{
	return text ? keep(copier, text, strlen(text) + 1) : NULL;
}

static const struct arg *keep_args(struct copier *copier, const struct event *event)
{
	struct arg args[MAX_ARGS];

	for (uint8_t i = 0; i < event->slice.arg_count; i++) {
		args[i] = event->slice.args[i];
		if (args[i].type == ARG_TEXT)
			args[i].text = keep_text(copier, args[i].text);
	}
	return keep(copier, args, event->slice.arg_count * sizeof(args[0]));
}

static const struct process_info *keep_process(struct copier *copier, struct process_info info)
{
	const char **argv = keep(copier, info.argv, info.argc * sizeof(*argv));

	for (uint32_t i = 0; i < info.argc; i++) {
		const char *word = keep_text(copier, info.argv[i]);

		if (argv)
			argv[i] = word;
	}
	info.argv = argv;
	info.exe = keep_text(copier, info.exe);
	return keep(copier, &info, sizeof(info));
}

static const struct sample *keep_sample(struct copier *copier, struct sample sample)
{
	sample.frames = keep(copier, sample.frames, sample.depth * sizeof(*sample.frames));
	return keep(copier, &sample, sizeof(sample));
}

static const struct app_track *keep_track(struct copier *copier, struct app_track track)
{
	track.name = keep_text(copier, track.name);
	track.unit = keep_text(copier, track.unit);
	return keep(copier, &track, sizeof(track));
}

static const struct app_event *keep_app(struct copier *copier, struct app_event app)
{
	app.name = keep_text(copier, app.name);
	app.category = keep_text(copier, app.category);
	app.args.data = keep(copier, app.args.data, app.args.size);
	app.flows.data = keep(copier, app.flows.data, app.flows.size);
	app.native.data = keep(copier, app.native.data, app.native.size);
	return keep(copier, &app, sizeof(app));
}

static void keep_event(struct copier *copier, struct event event)
{
	copier->used = sizeof(event);
	if (event__is_slice(&event))
		event.slice.args = keep_args(copier, &event);
	else if (event.kind == EVENT_PROCESS)
		event.process = keep_process(copier, *event.process);
	else if (event.kind == EVENT_THREAD)
		event.thread = keep(copier, event.thread, sizeof(*event.thread));
	else if (event.kind == EVENT_SAMPLE)
		event.sample = keep_sample(copier, *event.sample);
	else if (event.kind == EVENT_METRICS)
		event.metrics = keep(copier, event.metrics, sizeof(*event.metrics));
	else if (event.kind == EVENT_GAP_END)
		event.lost = keep(copier, event.lost, LOSS_KINDS * sizeof(*event.lost));
	else if (event.kind == EVENT_APP_TRACK)
		event.track = keep_track(copier, *event.track);
	else if (event.kind == EVENT_APP)
		event.app = keep_app(copier, *event.app);
	if (copier->block)
		memcpy(copier->block, &event, sizeof(event));
}

struct event *event__clone(const struct event *event)
{
	struct copier copier = { 0 };

	keep_event(&copier, *event);
	copier.block = malloc(copier.used);
	if (copier.block)
		keep_event(&copier, *event);
	return (struct event *)copier.block;
}
