/* Marks, as any process may send them, from the stitcher through to a file that must read back. */
#include <string.h>

#include "analysis/analysis.h"
#include "formats/perfetto/read/reader.h"
#include "fuzz.h"
#include "live/stitch/stitcher.h"
#include "trace_file.h"

#define THREADS 3

/* A mark is these bytes, and then its name. */
struct choice {
	uint8_t thread, kind, id, name_size;
	uint64_t value_bits;
} __attribute__((packed));

static void send_marks(struct stitcher *stitcher, const uint8_t *data, size_t size)
{
	uint64_t ts = 1000;
	struct choice choice;

	for (uint32_t tid = 1; tid <= THREADS; tid++) {
		struct record_task task = { .head = { RECORD_TASK, TASK_IS_TRACED, TASK_FOUND, tid,
						      ts++ },
					    .visible_tid = tid,
					    .visible_pid = tid };

		stitcher__record(stitcher, 0, &task.head, sizeof(task));
	}
	for (size_t at = 0; at + sizeof(choice) <= size; at += choice.name_size) {
		struct record_mark mark = { .head = { .type = RECORD_MARK, .ts = ts++ } };

		memcpy(&choice, data + at, sizeof(choice));
		at += sizeof(choice);
		mark.head.tid = choice.thread % (THREADS + 1);
		mark.kind = choice.kind;
		mark.id = choice.id & 0x80 ? choice.value_bits : choice.id;
		mark.value_bits = choice.value_bits;
		memcpy(mark.name, data + at,
		       MIN(MIN(choice.name_size, sizeof(mark.name)), size - at));
		/* With the top bit, the thread enters or leaves a call first. */
		if (choice.thread & 0x80) {
			union slot call = { .words = { 0 } };

			call.head = (struct record){ choice.thread & 0x40 ? RECORD_ENTER
									  : RECORD_RETURN,
						     0, 0, mark.head.tid, ts };

			stitcher__record(stitcher, 0, &call.head, sizeof(call));
		}
		stitcher__record(stitcher, 0, &mark.head, sizeof(mark));
	}
	if (stitcher__finish(stitcher, ts))
		abort();
}

static void read_back(int fd)
{
	struct names *names = names__create();
	struct trace_reader *reader;
	struct analyser *analyser;
	const struct event *event;
	struct report *report;
	struct sink sink;

	if (lseek(fd, 0, SEEK_SET) || trace_reader__open(fd, "marks", names, &reader))
		abort();
	analyser = analyser__create(trace_reader__header(reader), trace_reader__state(reader),
				    names, NULL);
	sink = analyser__sink(analyser);
	while (trace_reader__next(reader, &event) > 0)
		sink__put(&sink, event);
	if (analyser__finish(analyser, &report) || !report->is_complete ||
	    trace_reader__damage(reader).bad_chunks)
		abort();
	trace_reader__close(reader);
	report__destroy(report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct syscall_selection syscalls = { .any = true };
	struct stitcher_config config = {
		.cpu_count = 1, .sched = true, .syscalls = &syscalls, .names = names__create()
	};
	struct trace_header header = { .format_version = TRACE_FORMAT_VERSION };
	MEMORY_FILE file = memory_file__create("", 0);
	struct trace_file trace =
		trace_file__open(file.fd, &header, (struct compression){ .kind = CODEC_NONE });
	struct stitcher *stitcher;

	config.sink = trace.sink;
	stitcher = stitcher__create(&config);
	send_marks(stitcher, data, size);
	stitcher__destroy(stitcher);
	trace_file__close(&trace);
	names__destroy(config.names);
	read_back(file.fd);
	return 0;
}
