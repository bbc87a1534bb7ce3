#include "timeline/translator.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"

/* Odd and large, which keeps an app's flows clear of the operations' small numbers. */
#define FLOW_STRIDE 0x9e3779b97f4a7c15ULL

struct translator translator__init(struct id_counters *counters, int64_t offset_ns)
{
	return (struct translator){ .counters = counters,
				    .input = counters->inputs++,
				    .offset_ns = offset_ns };
}

/* A task may have started before the timeline's clock did. 0 means that nobody knows. */
static uint64_t moved(const struct translator *translator, uint64_t ts)
{
	int64_t result = (int64_t)(ts + (uint64_t)translator->offset_ns);

	if (!ts)
		return 0;
	return (uint64_t)MAX(result, 1);
}

static int renumber(struct idmap *numbers, uint32_t *last, uint32_t *id)
{
	uintptr_t number = (uintptr_t)idmap__get(numbers, *id);

	if (*id && !number) {
		number = ++*last;
		if (idmap__put(numbers, *id, (void *)number))
			return log__out_of_memory();
	}
	*id = (uint32_t)number;
	return 0;
}

static int translate_track(struct translator *translator, struct event *event)
{
	struct app_track *track = &translator->track;
	uint32_t *last = &translator->counters->tracks;
	int error;

	*track = *event->track;
	event->track = track;
	error = renumber(&translator->tracks, last, &track->id);
	return error ? error : renumber(&translator->tracks, last, &track->parent);
}

static int translate_app(struct translator *translator, struct event *event)
{
	struct app_event *app = &translator->app;
	struct id_counters *counters = translator->counters;
	int error;

	*app = *event->app;
	event->app = app;
	app->at_ns += (uint64_t)translator->offset_ns;
	for (size_t i = 0; i < app->flows.size / sizeof(uint64_t); i++) {
		memcpy(&translator->flows[i], app->flows.data + i * sizeof(uint64_t),
		       sizeof(uint64_t));
		translator->flows[i] += (translator->input + 1ULL) * FLOW_STRIDE;
	}
	app->flows.data = (const uint8_t *)translator->flows;
	error = renumber(&translator->tracks, &counters->tracks, &app->track);
	if (error)
		return error;
	return renumber(&translator->sequences, &counters->sequences, &app->sequence);
}

int translator__apply(struct translator *translator, struct event *event)
{
	event->ts += (uint64_t)translator->offset_ns;
	if (event__is_slice(event) && event->slice.flow)
		event->slice.flow =
			event->slice.flow * translator->counters->inputs + translator->input;
	switch (event->kind) {
	case EVENT_SLICE_END:
		event->slice.cut_ns = moved(translator, event->slice.cut_ns);
		break;
	case EVENT_PROCESS:
		translator->process = *event->process;
		translator->process.start_ns = moved(translator, event->process->start_ns);
		event->process = &translator->process;
		break;
	case EVENT_THREAD:
		translator->thread = *event->thread;
		translator->thread.start_ns = moved(translator, event->thread->start_ns);
		event->thread = &translator->thread;
		break;
	case EVENT_SAMPLE:
		translator->sample = *event->sample;
		translator->sample.at_ns = moved(translator, event->sample->at_ns);
		event->sample = &translator->sample;
		break;
	case EVENT_METRICS:
		translator->metrics = *event->metrics;
		translator->metrics.begin_ns = moved(translator, event->metrics->begin_ns);
		translator->metrics.end_ns = moved(translator, event->metrics->end_ns);
		event->metrics = &translator->metrics;
		break;
	case EVENT_CLOCKS:
		event->clocks.boot_ns = moved(translator, event->clocks.boot_ns);
		break;
	case EVENT_APP_TRACK:
		return translate_track(translator, event);
	case EVENT_APP:
		return translate_app(translator, event);
	case EVENT_SWITCH:
	case EVENT_WAKING:
	case EVENT_FORK:
	case EVENT_THREAD_STATE:
	case EVENT_WAIT:
	case EVENT_SLICE_BEGIN:
	case EVENT_INSTANT:
	case EVENT_COUNTER:
	case EVENT_THREAD_END:
	case EVENT_SOURCE:
	case EVENT_GAP_BEGIN:
	case EVENT_GAP_END:
	case EVENT_OMISSION:
	case EVENT_WATERMARK:
	case EVENT_END:
		break;
	}
	return 0;
}

void translator__free(struct translator *translator)
{
	idmap__clear(&translator->tracks, NULL);
	idmap__clear(&translator->sequences, NULL);
}
