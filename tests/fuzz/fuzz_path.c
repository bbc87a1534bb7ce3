/* Events that need not make sense, through the critical path. Every walk must end, and must tile.
 */
#include "analysis/path/builder.h"
#include "analysis/path/explanation.h"
#include "fuzz.h"
#include "model/source_terms.h"

#define HOSTS 2
#define THREADS 5

struct choice {
	uint8_t kind, tid, other, detail, resource, delay;
};

struct player {
	struct sink sink;
	struct names *names;
	struct event event;
};

static void put_message(struct player *player, const struct choice *choice)
{
	struct names *names = player->names;
	struct arg args[] = {
		{ .key = names__intern(names, KEY_STREAM), .number = choice->other % 3 },
		{ .key = names__intern(names, KEY_OFFSET), .number = choice->resource % 4 },
		{ .key = names__intern(names, KEY_BYTES), .number = 2 }
	};
	struct source_event source = { .type = SOURCE_INSTANT,
				       .arg_count = ARRAY_SIZE(args),
				       .track = names__intern(names, MESSAGE_TRACK),
				       .name = names__intern(
					       names, choice->detail & 1 ? TCP_SENT : TCP_RECEIVED),
				       .args = args };

	player->event.source = &source;
	sink__put(&player->sink, &player->event);
}

static void describe(struct player *player, uint32_t pid, bool traced)
{
	const char *argv[] = { pid == 1 ? "make" : "cc", "-o", ">x" };
	struct process_info process = { .ppid = 1,
					.rank = { true, pid },
					.is_command = pid == 1,
					.argc = ARRAY_SIZE(argv),
					.argv = argv };
	struct thread_info thread = { .traced = traced, .pid = pid };
	struct event event = player->event;

	event.kind = EVENT_PROCESS;
	event.tid = pid;
	event.process = &process;
	sink__put(&player->sink, &event);
	event.kind = EVENT_THREAD;
	event.tid = player->event.tid;
	event.thread = &thread;
	sink__put(&player->sink, &event);
}

static void put(struct player *player, const struct choice *choice)
{
	static const uint8_t kinds[] = { EVENT_SWITCH,	     EVENT_SWITCH,	EVENT_SWITCH,
					 EVENT_WAKING,	     EVENT_WAKING,	EVENT_FORK,
					 EVENT_THREAD_STATE, EVENT_SLICE_BEGIN, EVENT_SLICE_END,
					 EVENT_THREAD,	     EVENT_THREAD_END,	EVENT_SOURCE,
					 EVENT_GAP_BEGIN,    EVENT_GAP_END };
	static const uint64_t lost[LOSS_KINDS];
	union resource_space space;
	struct resource fields = { .kind = choice->resource % RESOURCE_KINDS,
				   .brings_work = choice->resource & 0x80 };
	struct blocking blocking = { .state = choice->detail % (STATE_UNKNOWN + 1),
				     .wait = (choice->detail >> 4) % WAIT_KINDS,
				     .holder_tid = choice->other >> 5,
				     .resource = choice->resource
							 ? resource__make(&space, fields, "x")
							 : NULL };
	uint32_t other = choice->other % (THREADS + 1);
	struct event *event = &player->event;

	*event = (struct event){ .ts = event->ts + (uint64_t)choice->delay * choice->delay * 100,
				 .kind = kinds[choice->kind % ARRAY_SIZE(kinds)],
				 .cpu = choice->kind >> 7,
				 .tid = choice->tid % (THREADS + 1),
				 .host = choice->tid >> 7 };
	if (event->kind == EVENT_THREAD) {
		describe(player, 1 + other % 2, choice->detail);
	} else if (event->kind == EVENT_SOURCE) {
		put_message(player, choice);
	} else {
		if (event->kind == EVENT_SWITCH) {
			event->switched.next_tid = other;
			event->switched.prev = blocking;
		} else if (event->kind == EVENT_WAKING) {
			event->waking.waker_tid = other;
			event->waking.cause = choice->detail % WAKE_CAUSES;
			event->waking.resource = blocking.resource;
		} else if (event->kind == EVENT_FORK) {
			event->fork.creator_tid = other;
		} else if (event->kind == EVENT_THREAD_STATE) {
			event->state.state = blocking.state;
		} else if (event->kind == EVENT_GAP_END) {
			event->lost = lost;
		} else if (event__is_slice(event)) {
			event->slice.name = event->kind == EVENT_SLICE_BEGIN
						    ? names__intern(player->names, "a")
						    : NULL;
			event->slice.lane = choice->detail & 1;
			event->slice.kind = event->slice.lane ? SLICE_PHASE : SLICE_MARK;
		}
		sink__put(&player->sink, event);
	}
}

static void check_segment(void *now, const struct path_segment *segment)
{
	if (segment->range.start_ns != *(uint64_t *)now)
		abort();
	*(uint64_t *)now = segment->range.end_ns;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct trace_header headers[HOSTS] = { { .host_count = HOSTS },
							    { .host_count = HOSTS } };
	struct question question = { .kind = size % SUBJECT_KINDS,
				     .pattern = "*",
				     .tid = 1,
				     .to_ns = size % 2 * size * 100000 };
	struct player player = { .names = names__create(), .event.ts = 1 };
	AUTO_STATE state = state__create(HOSTS);
	struct path_builder *builder =
		path_builder__create(&question, headers, state, player.names);
	struct explanation explanation;

	player.sink = state__sink(state, path_builder__sink(builder));
	for (uint32_t i = 0; i < HOSTS * THREADS; i++) {
		player.event.host = i % HOSTS;
		player.event.tid = 1 + i / HOSTS;
		describe(&player, player.event.tid == 2 ? 2 : 1, true);
	}
	for (size_t at = 0; at + sizeof(struct choice) <= size; at += sizeof(struct choice))
		put(&player, (const struct choice *)(data + at));
	if (explanation__make(&explanation, path_builder__finish(builder)))
		abort();
	for (uint64_t place = 0; place < explanation.chosen.count; place++) {
		struct path_subject subject = explanation__subject(&explanation, place);
		uint64_t now = subject.start_ns;

		explanation__play(&explanation, &subject, check_segment, &now);
		if (now != subject.end_ns)
			abort();
	}
	explanation__free(&explanation);
	names__destroy(player.names);
	return 0;
}
