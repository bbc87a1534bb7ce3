#include "formats/perfetto/write/sample_encoder.h"

#include <errno.h>
#include <string.h>

#include "base/hash.h"
#include "base/log.h"
#include "formats/perfetto/schema.h"

#define PERFETTO_UNIT_NANOSECONDS 1
#define PERFETTO_MODE_KERNEL 1
#define PERFETTO_MODE_USER 2
#define PERFETTO_KIND_INTERPRETED 3
#define PERFETTO_KIND_JIT 4
#define NAME_ID_BITS 18
#define TABLE_BITS 3

_Static_assert(MAX_NAMES == 1 << NAME_ID_BITS, "three ids and a table must fit in a key");

enum table {
	FUNCTIONS,
	SOURCE_PATHS,
	MAPPINGS,
	FRAME_FUNCTIONS,
	FRAME_FILES,
	FRAME_SCOPES,
	FRAMES,
	CALLSTACKS,
};

struct encoding {
	struct idmap *iids;
	enum sample_kind kind;
	struct buffer *out;
	int error;
};

static void append(struct encoding *encoding, Pf__Packet *packet)
{
	PB_SET(*packet, sequence_id, SEQUENCE_FIRST_STACKS + encoding->kind);
	if (!encoding->error)
		encoding->error = schema__append_packet(encoding->out, packet);
}

static void append_interned(struct encoding *encoding, Pf__InternedData *data)
{
	Pf__Packet packet = PF__PACKET__INIT;

	packet.interned_data = data;
	append(encoding, &packet);
}

/* Returns whether the iid is new, and so needs defining. */
static bool find_iid(struct encoding *encoding, enum table table, uint64_t key, uint64_t *iid)
{
	struct idmap *iids = encoding->iids;

	key = key << TABLE_BITS | table;
	*iid = (uintptr_t)idmap__get(iids, key);
	if (*iid)
		return false;
	*iid = iids->count + 1;
	if (idmap__put(iids, key, (void *)(uintptr_t)*iid))
		encoding->error = log__out_of_memory();
	return true;
}

static Pf__InternedString interned_string(uint64_t iid, const char *text)
{
	Pf__InternedString entry = PF__INTERNED_STRING__INIT;

	PB_SET(entry, iid, iid);
	entry.text = (char *)text;
	return entry;
}

static uint64_t intern_text(struct encoding *encoding, enum table table, const struct name *name)
{
	Pf__InternedData data = PF__INTERNED_DATA__INIT;
	Pf__InternedString entry, *entries = &entry;
	uint64_t iid;

	if (find_iid(encoding, table, name->id, &iid)) {
		entry = interned_string(iid, name->text);
		data.n_function_names = table == FUNCTIONS;
		data.n_source_paths = table == SOURCE_PATHS;
		data.function_names = data.source_paths = &entries;
		append_interned(encoding, &data);
	}
	return iid;
}

/* A mapping, its path and its build id share an iid. */
static uint64_t intern_mapping(struct encoding *encoding, const struct stack_frame *frame)
{
	Pf__Mapping mapping = PF__MAPPING__INIT, *mappings = &mapping;
	Pf__InternedString path, *paths = &path, build_id, *build_ids = &build_id;
	Pf__InternedData data = PF__INTERNED_DATA__INIT;
	uint64_t iid;

	if (!find_iid(encoding, MAPPINGS,
		      (uint64_t)frame->module->id << NAME_ID_BITS | frame->build_id->id, &iid))
		return iid;
	/* Perfetto puts a slash before each part of a path. */
	path = interned_string(iid, frame->module->text + (frame->module->text[0] == '/'));
	build_id = interned_string(iid, frame->build_id->text);
	PB_SET(mapping, iid, iid);
	PB_SET(mapping, build_id, iid);
	mapping.n_path_parts = 1;
	mapping.path_parts = &iid;
	mapping.has_path_is_relative = mapping.path_is_relative = frame->module->text[0] != '/';
	data.n_mappings = data.n_mapping_paths = data.n_build_ids = 1;
	data.mappings = &mappings;
	data.mapping_paths = &paths;
	data.build_ids = &build_ids;
	append_interned(encoding, &data);
	return iid;
}

/* Perfetto takes frames with one name and address for one, so each line needs an address. */
static uint64_t stand_in_address(const struct stack_frame *frame)
{
	const char *file = frame->file ? frame->file->text : "";

	return hash__bytes(file, strlen(file)) >> 33 << 32 | frame->line;
}

static void describe_frame(struct encoding *encoding, const struct stack_frame *frame, uint64_t iid)
{
	Pf__Frame entry = PF__FRAME__INIT, *entries = &entry;
	Pf__InternedData data = PF__INTERNED_DATA__INIT;

	PB_SET(entry, iid, iid);
	PB_SET(entry, function, intern_text(encoding, FUNCTIONS, frame->function));
	PB_SET(entry, mapping, intern_mapping(encoding, frame));
	if (frame->file)
		PB_SET(entry, source_path, intern_text(encoding, SOURCE_PATHS, frame->file));
	if (frame->qualified)
		PB_SET(entry, qualified, intern_text(encoding, FUNCTIONS, frame->qualified));
	if (frame->line)
		PB_SET(entry, line, frame->line);
	if (frame->file || frame->line)
		PB_SET(entry, rel_pc, stand_in_address(frame));
	if (frame->language != LANGUAGE_NATIVE) {
		PB_SET(entry, language, frame->language);
		PB_SET(entry, kind,
		       frame->language == LANGUAGE_JIT ? PERFETTO_KIND_JIT
						       : PERFETTO_KIND_INTERPRETED);
	}
	entry.has_is_inlined = entry.is_inlined = frame->is_inlined;
	data.n_frames = 1;
	data.frames = &entries;
	append_interned(encoding, &data);
}

/* A frame is too large for one key, so its function's iid is part of a second. */
static uint64_t intern_frame(struct encoding *encoding, const struct stack_frame *frame)
{
	uint64_t key = (uint64_t)frame->function->id << NAME_ID_BITS | frame->module->id, iid;

	key = (key << NAME_ID_BITS | frame->build_id->id) << 2 | frame->language;
	find_iid(encoding, FRAME_FUNCTIONS, key << 1 | frame->is_inlined, &iid);
	if (frame->file)
		find_iid(encoding, FRAME_FILES, iid << NAME_ID_BITS | frame->file->id, &iid);
	if (frame->qualified)
		find_iid(encoding, FRAME_SCOPES, iid << NAME_ID_BITS | frame->qualified->id, &iid);
	if (find_iid(encoding, FRAMES, iid << 32 | frame->line, &iid))
		describe_frame(encoding, frame, iid);
	return iid;
}

/*
 * A stack is known by the iid of its outer part and its last frame, so equal keys are equal stacks.
 */
static uint64_t intern_callstack(struct encoding *encoding, const struct sample *sample)
{
	Pf__Callstack entry = PF__CALLSTACK__INIT, *entries = &entry;
	Pf__InternedData data = PF__INTERNED_DATA__INIT;
	uint64_t frames[MAX_STACK_DEPTH], iid = 0;

	for (uint32_t i = 0; i < sample->depth; i++) {
		frames[i] = intern_frame(encoding, &sample->frames[i]);
		find_iid(encoding, CALLSTACKS, iid << 30 | frames[i], &iid);
	}
	if (find_iid(encoding, CALLSTACKS, iid << 30, &iid)) {
		PB_SET(entry, iid, iid);
		entry.n_frames = sample->depth;
		entry.frames = frames;
		data.n_callstacks = 1;
		data.callstacks = &entries;
		append_interned(encoding, &data);
	}
	return iid;
}

static void start_chunk(struct encoding *encoding)
{
	bool is_waking = encoding->kind == SAMPLE_WAKING;
	Pf__SampleCounter counter = PF__SAMPLE_COUNTER__INIT;
	Pf__StackSampleDefaults stack_defaults = PF__STACK_SAMPLE_DEFAULTS__INIT;
	Pf__PacketDefaults defaults = PF__PACKET_DEFAULTS__INIT;
	Pf__Packet packet = PF__PACKET__INIT;

	counter.name = is_waking ? "time that the woken thread was blocked" : "time blocked";
	PB_SET(counter, unit, PERFETTO_UNIT_NANOSECONDS);
	stack_defaults.source = is_waking ? "waker" : "off-cpu";
	stack_defaults.weight = &counter;
	defaults.stack_sample = &stack_defaults;
	packet.defaults = encoding->kind == SAMPLE_RUNNING ? NULL : &defaults;
	PB_SET(packet, sequence_flags, SEQUENCE_STATE_CLEARED);
	append(encoding, &packet);
}

/* Blocks and wakings need a weight, which only the newer message has. Every viewer knows the older
 * one. */
int sample_encoder__add(struct sample_encoder *encoder, const struct event *event,
			struct buffer *out)
{
	const struct sample *sample = event->sample;
	struct encoding encoding = { &encoder->iids[sample->kind], sample->kind, out, 0 };
	Pf__SampledTask task = PF__SAMPLED_TASK__INIT;
	Pf__StackSample weighted = PF__STACK_SAMPLE__INIT;
	Pf__PerfSample running = PF__PERF_SAMPLE__INIT;
	Pf__Packet packet = schema__plain_packet(sample->at_ns);

	if (!encoding.iids->count)
		start_chunk(&encoding);
	if (sample->kind != SAMPLE_RUNNING) {
		PB_SET(task, pid, sample->pid);
		PB_SET(task, tid, event->tid);
		weighted.task = &task;
		PB_SET(weighted, callstack, intern_callstack(&encoding, sample));
		PB_SET(weighted, weight, sample->weight_ns);
		if (sample->woken_tid)
			PB_SET(weighted, woken_tid, sample->woken_tid);
		packet.stack_sample = &weighted;
	} else {
		bool in_kernel =
			strcmp(sample->frames[sample->depth - 1].module->text, KERNEL_MODULE) == 0;

		PB_SET(running, cpu, event->cpu);
		PB_SET(running, pid, sample->pid);
		PB_SET(running, tid, event->tid);
		PB_SET(running, callstack, intern_callstack(&encoding, sample));
		PB_SET(running, mode, in_kernel ? PERFETTO_MODE_KERNEL : PERFETTO_MODE_USER);
		PB_SET(running, period_ns, sample->weight_ns);
		packet.perf_sample = &running;
	}
	PB_SET(packet, noticed_ns, event->ts);
	append(&encoding, &packet);
	return encoding.error;
}

void sample_encoder__restart(struct sample_encoder *encoder)
{
	for (int kind = 0; kind < SAMPLE_KINDS; kind++)
		idmap__clear(&encoder->iids[kind], NULL);
}
