#include "formats/perfetto/read/decode_samples.h"

#include <errno.h>

static enum sample_kind kind_of(const Pf__Packet *packet)
{
	return packet->sequence_id - SEQUENCE_FIRST_STACKS;
}

static enum intern_table table_of(const Pf__Packet *packet, enum intern_table table)
{
	return table + kind_of(packet) * SAMPLE_TABLES;
}

#define LOOK_UP(table, iid) decoder__look_up(decoder, table_of(packet, table), iid)

static int remember(struct decoder *decoder, enum intern_table table, uint64_t iid,
		    const void *value, size_t size)
{
	return decoder__remember(decoder, table, iid,
				 arena__copy(&decoder->out->storage, value, size));
}

static int learn_mapping(struct decoder *decoder, const Pf__Packet *packet,
			 const Pf__Mapping *mapping)
{
	const struct name *path =
		mapping->n_path_parts ? LOOK_UP(MAPPING_PATHS, mapping->path_parts[0]) : NULL;
	struct stack_frame frame = { .build_id = LOOK_UP(BUILD_IDS, mapping->build_id) };
	char text[MAX_NAME_LENGTH + 2];

	if (!path || !frame.build_id)
		return -EBADMSG;
	snprintf(text, sizeof(text), "%s%s", mapping->path_is_relative ? "" : "/", path->text);
	frame.module = names__intern(decoder->names, text);
	return remember(decoder, table_of(packet, MAPPINGS), mapping->iid, &frame, sizeof(frame));
}

static int learn_frame(struct decoder *decoder, const Pf__Packet *packet, const Pf__Frame *entry)
{
	const struct stack_frame *mapping = LOOK_UP(MAPPINGS, entry->mapping);
	struct stack_frame frame = {
		.function = LOOK_UP(FUNCTION_NAMES, entry->function),
		.file = entry->has_source_path ? LOOK_UP(SOURCE_PATHS, entry->source_path) : NULL,
		.qualified =
			entry->has_qualified ? LOOK_UP(FUNCTION_NAMES, entry->qualified) : NULL,
		.line = entry->line,
		.language = (uint16_t)entry->language,
		.is_inlined = entry->is_inlined != 0,
	};

	if (!mapping || !frame.function || (entry->has_source_path && !frame.file) ||
	    (entry->has_qualified && !frame.qualified) || entry->language >= FRAME_LANGUAGES)
		return -EBADMSG;
	frame.module = mapping->module;
	frame.build_id = mapping->build_id;
	return remember(decoder, table_of(packet, FRAMES), entry->iid, &frame, sizeof(frame));
}

static int learn_callstack(struct decoder *decoder, const Pf__Packet *packet,
			   const Pf__Callstack *entry)
{
	struct callstack *stack;

	if (!entry->n_frames || entry->n_frames > MAX_STACK_DEPTH)
		return -EBADMSG;
	stack = arena__alloc(&decoder->out->storage,
			     sizeof(*stack) + entry->n_frames * sizeof(stack->frames[0]));
	if (!stack)
		return -ENOMEM;
	for (stack->depth = 0; stack->depth < entry->n_frames; stack->depth++) {
		const struct stack_frame *frame = LOOK_UP(FRAMES, entry->frames[stack->depth]);

		if (!frame)
			return -EBADMSG;
		stack->frames[stack->depth] = *frame;
	}
	if (vector__append(decoder->callstacks, stack))
		return -ENOMEM;
	return decoder__remember(decoder, table_of(packet, CALLSTACKS), entry->iid, stack);
}

static int learn_all(struct decoder *decoder, const Pf__Packet *packet,
		     const Pf__InternedData *data)
{
	int error = decoder__learn_names(decoder, table_of(packet, FUNCTION_NAMES),
					 data->function_names, data->n_function_names);

	if (!error)
		error = decoder__learn_names(decoder, table_of(packet, MAPPING_PATHS),
					     data->mapping_paths, data->n_mapping_paths);
	if (!error)
		error = decoder__learn_names(decoder, table_of(packet, BUILD_IDS), data->build_ids,
					     data->n_build_ids);
	if (!error)
		error = decoder__learn_names(decoder, table_of(packet, SOURCE_PATHS),
					     data->source_paths, data->n_source_paths);
	for (size_t i = 0; i < data->n_mappings && !error; i++)
		error = learn_mapping(decoder, packet, data->mappings[i]);
	for (size_t i = 0; i < data->n_frames && !error; i++)
		error = learn_frame(decoder, packet, data->frames[i]);
	for (size_t i = 0; i < data->n_callstacks && !error; i++)
		error = learn_callstack(decoder, packet, data->callstacks[i]);
	return error;
}

int decode_sample_packet(struct decoder *decoder, const Pf__Packet *packet)
{
	const Pf__StackSample *weighted = packet->stack_sample;
	const Pf__PerfSample *running = packet->perf_sample;
	struct sample sample = { .kind = kind_of(packet), .at_ns = packet->timestamp };
	const struct callstack *stack;
	struct event *event;

	if (packet->interned_data)
		return learn_all(decoder, packet, packet->interned_data);
	if (!weighted && !running)
		return 0;
	stack = LOOK_UP(CALLSTACKS, weighted ? weighted->callstack : running->callstack);
	if (!stack || !weighted != (sample.kind == SAMPLE_RUNNING) ||
	    (weighted ? !weighted->task || weighted->woken_tid > MAX_TID
		      : running->cpu >= MAX_CPUS))
		return -EBADMSG;
	event = decoder__add(decoder, EVENT_SAMPLE, packet->noticed_ns);
	if (!event)
		return -ENOMEM;
	event->tid = weighted ? weighted->task->tid : running->tid;
	event->cpu = weighted ? 0 : (uint16_t)running->cpu;
	sample.pid = weighted ? weighted->task->pid : running->pid;
	sample.woken_tid = weighted ? weighted->woken_tid : 0;
	sample.weight_ns = weighted ? weighted->weight : running->period_ns;
	sample.depth = stack->depth;
	sample.frames = stack->frames;
	event->sample = arena__copy(&decoder->out->storage, &sample, sizeof(sample));
	return event->sample ? 0 : -ENOMEM;
}
