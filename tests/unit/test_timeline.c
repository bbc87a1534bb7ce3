/* Lining up, uniting, filtering, checkpoints and binding, each on a few hand-made events. */
#include <string.h>
#include <sys/mman.h>

#include "event_text.h"
#include "timeline/binding.h"
#include "timeline/checkpoint.h"
#include "timeline/process_filter.h"
#include "timeline/timeline.h"
#include "trace_file.h"
#include "unit.h"

#define START 1000
#define WALL_CLOCK 1700000000000000000ULL
#define ALL_KINDS UINT32_MAX
#define KIND(kind) (1U << EVENT_##kind)

static struct names *names;

/* The events of some kinds as text, without the fields that are 0, empty or the same everywhere. */
struct transcript {
	uint32_t kinds;
	char text[4096];
};

static bool is_telling(const char *field)
{
	static const char *const constant[] = { "start=1",  "wait=other", "state=R",
						"arg0=app", "name=app",	  "category=mark" };
	const char *value = strchr(field, '=');

	for (size_t i = 0; i < ARRAY_SIZE(constant); i++)
		if (strcmp(field, constant[i]) == 0)
			return false;
	return !value || (value[1] && strcmp(value, "=0") != 0);
}

static int transcribe(void *context, const struct event *event)
{
	struct transcript *transcript = context;
	char line[1024] = "", *rest = line, *text = transcript->text;
	FILE *stream;

	if (!(transcript->kinds & 1U << event->kind))
		return 0;
	stream = fmemopen(line, sizeof(line), "w");
	event_text__print(stream, event);
	fclose(stream);
	for (const char *field; (field = strsep(&rest, "\t\n")) && *field;)
		if (is_telling(field))
			snprintf(text + strlen(text), sizeof(transcript->text) - strlen(text),
				 "%s ", field);
	text[strlen(text) - 1] = '\n';
	return 0;
}

static const struct name *name(const char *text)
{
	return text ? names__intern(names, text) : NULL;
}

static void put(const struct sink *sink, struct event event)
{
	assert_int_equal(sink__put(sink, &event), 0);
}

static void put_thread(const struct sink *sink, uint64_t ts, uint32_t tid, uint32_t pid)
{
	struct thread_info info = { .traced = true, .pid = pid, .start_ns = 1, .name = "app" };

	put(sink, (struct event){ .ts = ts, .kind = EVENT_THREAD, .tid = tid, .thread = &info });
}

/* Its leader follows a nanosecond later. */
static void put_process(const struct sink *sink, uint64_t ts, uint32_t pid, uint32_t ppid)
{
	const char *argv[] = { "app" };
	struct process_info info = { .ppid = ppid, .start_ns = 1, .argc = 1, .argv = argv };

	put(sink, (struct event){ .ts = ts, .kind = EVENT_PROCESS, .tid = pid, .process = &info });
	put_thread(sink, ts + 1, pid, pid);
}

static void put_switch(const struct sink *sink, uint64_t ts, uint32_t prev, uint32_t next)
{
	put(sink, (struct event){ .ts = ts,
				  .kind = EVENT_SWITCH,
				  .tid = prev,
				  .switched = { .next_tid = next,
						.prev.state = prev ? STATE_SLEEPING : 0 } });
}

static void put_waking(const struct sink *sink, uint64_t ts, uint32_t tid, uint32_t waker)
{
	put(sink, (struct event){
			  .ts = ts, .kind = EVENT_WAKING, .tid = tid, .waking.waker_tid = waker });
}

static void put_mark(const struct sink *sink, uint64_t ts, enum event_kind kind, uint32_t tid,
		     const char *text)
{
	put(sink, (struct event){ .ts = ts,
				  .kind = kind,
				  .tid = tid,
				  .slice = { .name = name(text), .kind = text ? SLICE_MARK : 0 } });
}

/* On a track of the thread, or with no `tid` of CPU 0. With no `text` it is an end. */
static void put_source(const struct sink *sink, uint64_t ts, uint32_t tid, const char *text)
{
	struct source_event source = { .type = text ? SOURCE_BEGIN : SOURCE_END,
				       .owner = tid ? OWNER_THREAD : OWNER_CPU,
				       .track = name("work"),
				       .name = name(text) };

	put(sink, (struct event){ .ts = ts, .kind = EVENT_SOURCE, .tid = tid, .source = &source });
}

struct recording {
	struct input input;
	struct trace_file file;
	struct sink sink;
};

/* `booted_at` is the wall clock at the host's time 0, counted from WALL_CLOCK. */
static struct recording begin_recording(const char *host, uint64_t booted_at)
{
	struct recording recording = { .input = { .path = host, .fd = memfd_create(host, 0) } };
	struct trace_header header = { .start_ns = START };

	trace_header__describe_host(&header);
	snprintf(header.host, sizeof(header.host), "%s", host);
	snprintf(header.boot_id, sizeof(header.boot_id), "%s", host);
	recording.file = trace_file__open(recording.input.fd, &header, DEFAULT_COMPRESSION);
	recording.sink = recording.file.sink;
	put(&recording.sink,
	    (struct event){ .ts = START,
			    .kind = EVENT_CLOCKS,
			    .clocks = { START, START, WALL_CLOCK + booted_at + START } });
	return recording;
}

static struct input end_recording(struct recording *recording, uint64_t ts)
{
	put(&recording->sink, (struct event){ .ts = ts, .kind = EVENT_END });
	trace_file__close(&recording->file);
	return recording->input;
}

/* It closes the inputs. */
static void assert_merge(struct input first, struct input second, uint32_t kinds,
			 const char *expected)
{
	struct transcript transcript = { .kinds = kinds };
	struct timeline *timeline;

	assert_int_equal(timeline__open((struct input[]){ first, second }, 2, &timeline), 0);
	assert_int_equal(timeline__play(timeline, NULL, (struct sink){ transcribe, &transcript }),
			 0);
	timeline__close(timeline);
	close(first.fd);
	close(second.fd);
	assert_string_equal(transcript.text, expected);
}

/* It has one instant, named after the host, at 2000 on its own clock. */
static struct input one_instant(const char *host, uint64_t booted_at, uint32_t tid,
				int64_t shift_ns)
{
	struct recording recording = begin_recording(host, booted_at);

	recording.input.shift_ns = shift_ns;
	put_process(&recording.sink, 1100, tid, 0);
	put_mark(&recording.sink, 2000, EVENT_INSTANT, tid, host);
	return end_recording(&recording, 3000);
}

static void hosts_are_lined_up_by_their_wall_clocks(void **unused)
{
	(void)unused;
	assert_merge(one_instant("a", 0, 10, 0), one_instant("b", 700, 10, 0), KIND(INSTANT),
		     "2000 instant 10 name=a\n"
		     "2700 instant 10 host=1 name=b\n");
	assert_merge(one_instant("a", 700, 10, 0), one_instant("b", 0, 10, 0), KIND(INSTANT),
		     "1300 instant 10 host=1 name=b\n"
		     "2000 instant 10 name=a\n");
}

static void a_shift_moves_only_its_own_input(void **unused)
{
	(void)unused;
	assert_merge(one_instant("a", 0, 10, 30), one_instant("b", 700, 10, -200), KIND(INSTANT),
		     "2030 instant 10 name=a\n"
		     "2500 instant 10 host=1 name=b\n");
}

/* The earliest start, at -4000, goes to one millisecond. */
static void no_time_becomes_negative(void **unused)
{
	(void)unused;
	assert_merge(one_instant("a", 0, 10, 0), one_instant("b", 0, 10, -5000), KIND(INSTANT),
		     "1001000 instant 10 host=1 name=b\n"
		     "1006000 instant 10 name=a\n");
}

static void one_host_keeps_its_boot_clock_when_the_wall_clock_is_adjusted(void **unused)
{
	(void)unused;
	assert_merge(one_instant("a", 0, 10, 0), one_instant("a", 700, 20, 5), KIND(INSTANT),
		     "2000 instant 10 name=a\n"
		     "2005 instant 20 name=a\n");
}

/* `lag` is how much later than the kernel's event this recorder ran. */
static struct input watch_thread(uint64_t lag)
{
	struct recording recording = begin_recording("a", 0);
	const struct sink *sink = &recording.sink;

	put_process(sink, 1100 + lag, 10, 0);
	put_waking(sink, 1200 + lag, 10, 0);
	put_switch(sink, 1300 + lag, 0, 10);
	put_mark(sink, 1400 + lag, EVENT_SLICE_BEGIN, 10, "span");
	put_mark(sink, 1500 + lag, EVENT_INSTANT, 10, "tick");
	put_mark(sink, 1550 + lag, EVENT_INSTANT, 10, "tick");
	put_mark(sink, 1600 + lag, EVENT_SLICE_END, 10, NULL);
	put_switch(sink, 1700 + lag, 10, 0);
	put(sink, (struct event){ .ts = 1800 + lag, .kind = EVENT_THREAD_END, .tid = 10 });
	return end_recording(&recording, 2000 + lag);
}

static void what_two_recordings_saw_is_told_once(void **unused)
{
	(void)unused;
	assert_merge(watch_thread(5), watch_thread(0), ALL_KINDS & ~(KIND(CLOCKS) | KIND(PROCESS)),
		     "1101 thread 10 pid=10 traced=1\n"
		     "1200 waking 10\n"
		     "1300 switch 0 next=10\n"
		     "1400 begin 10 name=span\n"
		     "1500 instant 10 name=tick\n"
		     "1550 instant 10 name=tick\n"
		     "1600 end 10 category=syscall\n"
		     "1700 switch 10 state=S\n"
		     "1805 thread_end 10\n"
		     "2005 recording_end 0\n");
}

static void a_traced_thread_takes_the_place_of_untraced_time(void **unused)
{
	struct recording first = begin_recording("a", 0), second = begin_recording("a", 0);

	(void)unused;
	put_process(&first.sink, 1100, 10, 0);
	put_process(&second.sink, 1110, 20, 0);
	put_switch(&first.sink, 1200, 0, 10);
	put_switch(&second.sink, 1300, 0, 20);
	put_switch(&first.sink, 1305, 10, 0);
	put_switch(&second.sink, 1400, 20, 0);
	assert_merge(end_recording(&first, 2000), end_recording(&second, 2100), KIND(SWITCH),
		     "1200 switch 0 next=10\n"
		     "1305 switch 10 next=20 state=S\n"
		     "1400 switch 20 state=S\n");
}

static void what_only_one_recording_saw_ends_when_it_leaves(void **unused)
{
	struct recording first = begin_recording("a", 0), second = begin_recording("a", 0);

	(void)unused;
	put_process(&first.sink, 1100, 10, 0);
	put_switch(&first.sink, 1200, 0, 10);
	put_mark(&first.sink, 1300, EVENT_SLICE_BEGIN, 10, "span");
	assert_merge(end_recording(&first, 1500), end_recording(&second, 2000),
		     ALL_KINDS & ~KIND(CLOCKS),
		     "1100 process 10\n"
		     "1101 thread 10 pid=10 traced=1\n"
		     "1200 switch 0 next=10\n"
		     "1300 begin 10 name=span\n"
		     "1500 end 10 category=syscall unfinished=the recording ended\n"
		     "1500 switch 10 prio=120 state=?\n"
		     "1500 thread 10 pid=10\n"
		     "2000 recording_end 0\n");
}

static void a_source_track_comes_from_one_recording_at_a_time(void **unused)
{
	struct recording first = begin_recording("a", 0), second = begin_recording("a", 0);

	(void)unused;
	put_source(&first.sink, 1200, 0, "owned");
	put_source(&second.sink, 1205, 0, "echo");
	put_source(&second.sink, 1600, 0, NULL);
	put_source(&second.sink, 1700, 0, "taken");
	put_source(&second.sink, 1800, 0, NULL);
	assert_merge(end_recording(&first, 1500), end_recording(&second, 2000), KIND(SOURCE),
		     "1200 source 0 type=begin owner=cpu track=work name=owned\n"
		     "1500 source 0 type=end owner=cpu track=work unfinished=the recording ended\n"
		     "1700 source 0 type=begin owner=cpu track=work name=taken\n"
		     "1800 source 0 type=end owner=cpu track=work\n");
}

/* Keeps process 10. */
static void assert_filtered(void (*script)(const struct sink *), const char *expected)
{
	struct transcript transcript = { .kinds = ALL_KINDS };
	const struct u32_vector pids = { (uint32_t[]){ 10 }, 1, 1 };
	AUTO_STATE state = state__create(1);
	struct process_filter filter =
		process_filter__init(&pids, state, (struct sink){ transcribe, &transcript });
	struct sink sink = state__sink(state, process_filter__sink(&filter));

	script(&sink);
	process_filter__free(&filter);
	assert_string_equal(transcript.text, expected);
}

static void put_fork(const struct sink *sink, uint64_t ts, uint32_t pid, uint32_t ppid)
{
	put(sink,
	    (struct event){ .ts = ts, .kind = EVENT_FORK, .tid = pid, .fork.creator_tid = ppid });
	put_process(sink, ts, pid, ppid);
}

static void two_families(const struct sink *sink)
{
	put_process(sink, 100, 10, 0);
	put_process(sink, 200, 20, 0);
	put_fork(sink, 300, 11, 10);
	put_fork(sink, 400, 21, 20);
	put_fork(sink, 500, 12, 11);
	put_switch(sink, 600, 20, 21);
	put_switch(sink, 700, 21, 12);
	put_mark(sink, 800, EVENT_INSTANT, 12, "kept");
	put_mark(sink, 900, EVENT_INSTANT, 21, "dropped");
}

static void the_filter_keeps_descendants(void **unused)
{
	(void)unused;
	assert_filtered(two_families, "100 process 10\n"
				      "101 thread 10 pid=10 traced=1\n"
				      "300 fork 11 creator=10\n"
				      "300 process 11 ppid=10\n"
				      "301 thread 11 pid=11 traced=1\n"
				      "500 fork 12 creator=11\n"
				      "500 process 12 ppid=11\n"
				      "501 thread 12 pid=12 traced=1\n"
				      "700 switch 0 next=12\n"
				      "800 instant 12 name=kept\n");
}

static void a_stranger_wakes(const struct sink *sink)
{
	put_process(sink, 100, 10, 0);
	put_process(sink, 200, 20, 5);
	put_waking(sink, 300, 20, 10);
	put_waking(sink, 400, 10, 20);
	put_waking(sink, 500, 10, 20);
	put(sink, (struct event){ .ts = 600, .kind = EVENT_THREAD_END, .tid = 20 });
}

static void the_filter_introduces_a_waker_once_and_by_name(void **unused)
{
	(void)unused;
	assert_filtered(a_stranger_wakes, "100 process 10\n"
					  "101 thread 10 pid=10 traced=1\n"
					  "400 process 20 name_only=1\n"
					  "400 thread 20 pid=20\n"
					  "400 waking 10 waker=20\n"
					  "500 waking 10 waker=20\n"
					  "600 thread_end 20\n");
}

static void sources_of_each_owner(const struct sink *sink)
{
	put_process(sink, 100, 10, 0);
	put_process(sink, 200, 20, 0);
	put_source(sink, 300, 10, "own");
	put_source(sink, 400, 20, "other");
	put_source(sink, 500, 0, "shared");
}

static void the_filter_keeps_a_source_track_with_its_thread(void **unused)
{
	(void)unused;
	assert_filtered(sources_of_each_owner,
			"100 process 10\n"
			"101 thread 10 pid=10 traced=1\n"
			"300 source 10 type=begin owner=thread track=work name=own\n"
			"500 source 0 type=begin owner=cpu track=work name=shared\n");
}

/* The replay has to be over by 1000. */
static void assert_checkpoint(void (*script)(const struct sink *), uint32_t kinds,
			      const char *expected)
{
	struct transcript transcript = { .kinds = kinds };
	AUTO_STATE state = state__create(1);
	struct checkpoint checkpoint = checkpoint__init(state);
	struct sink sink = state__sink(state, checkpoint__sink(&checkpoint));

	script(&sink);
	assert_int_equal(
		checkpoint__replay(&checkpoint, 1000, &(struct sink){ transcribe, &transcript }),
		0);
	checkpoint__free(&checkpoint);
	assert_string_equal(transcript.text, expected);
}

static void open_slices(const struct sink *sink)
{
	char path[] = "/file";
	const struct arg args[] = { arg__int(NAME_FD, 3), arg__text(NAME_PATH, path) };

	put(sink, (struct event){ .ts = 50, .kind = EVENT_CLOCKS, .clocks = { 50, 40, 7050 } });
	put_process(sink, 100, 10, 0);
	put_thread(sink, 110, 11, 10);
	put_switch(sink, 200, 11, 10);
	put_mark(sink, 300, EVENT_SLICE_BEGIN, 10, "outer");
	put_mark(sink, 400, EVENT_SLICE_BEGIN, 10, "closed");
	put_mark(sink, 500, EVENT_SLICE_END, 10, NULL);
	put(sink,
	    (struct event){ .ts = 600,
			    .kind = EVENT_SLICE_BEGIN,
			    .tid = 10,
			    .slice = { .name = name("sys_read"), .args = args, .arg_count = 2 } });
	/* An event's text lasts only for the call. */
	memset(path, 'x', strlen(path));
	put(sink,
	    (struct event){ .ts = 700,
			    .kind = EVENT_SLICE_BEGIN,
			    .slice = { .name = name("load"), .kind = SLICE_PHASE, .lane = 1 } });
}

static void a_checkpoint_has_tasks_and_open_slices(void **unused)
{
	(void)unused;
	assert_checkpoint(open_slices, ALL_KINDS,
			  "990 clocks 0 boot=990 monotonic=980 realtime=7990\n"
			  "991 process 10\n"
			  "992 thread 10 pid=10 traced=1\n"
			  "993 thread 11 pid=10 traced=1\n"
			  "994 state 11 state=S\n"
			  "995 switch 0 next=10\n"
			  "996 begin 10 name=outer began=before this piece\n"
			  "997 begin 10 category=syscall name=sys_read fd=3 path=/file "
			  "began=before this piece\n"
			  "998 begin 0 category=phase lane=1 name=load began=before this piece\n");
}

static void put_source_history(const struct sink *sink, struct event event, enum track_owner owner,
			       const char *owner_name)
{
	const struct arg size = arg__int(NAME_SIZE, 8);
	const struct name *work = name("work"), *level = name("level");
	struct source_event history[] = {
		{ .type = SOURCE_BEGIN,
		  .track = work,
		  .name = name("open"),
		  .args = &size,
		  .arg_count = 1 },
		{ .type = SOURCE_BEGIN, .track = work, .name = name("closed") },
		{ .type = SOURCE_END, .track = work },
		{ .type = SOURCE_INSTANT, .track = work, .name = name("past") },
		{ .type = SOURCE_COUNTER, .track = level, .value = 9 },
		{ .type = SOURCE_COUNTER, .track = level, .value = owner + 1 },
	};

	event.kind = EVENT_SOURCE;
	for (size_t i = 0; i < ARRAY_SIZE(history); i++, event.ts++) {
		history[i].owner = owner;
		history[i].owner_name = name(owner_name);
		event.source = &history[i];
		put(sink, event);
	}
}

static void open_sources(const struct sink *sink)
{
	put_process(sink, 100, 10, 0);
	put_thread(sink, 110, 11, 10);
	put_source_history(sink, (struct event){ .ts = 200, .tid = 10 }, OWNER_THREAD, NULL);
	put_source_history(sink, (struct event){ .ts = 300, .cpu = 3 }, OWNER_CPU, NULL);
	put_source_history(sink, (struct event){ .ts = 400 }, OWNER_DEVICE, "vda");
	put_source_history(sink, (struct event){ .ts = 500 }, OWNER_CGROUP, "/job");
	put_source_history(sink, (struct event){ .ts = 600, .tid = 11 }, OWNER_THREAD, NULL);
	put(sink, (struct event){ .ts = 700, .kind = EVENT_THREAD_END, .tid = 11 });
}

static void a_checkpoint_has_each_source_track(void **unused)
{
	(void)unused;
	assert_checkpoint(
		open_sources, KIND(SOURCE),
		"991 source 10 type=begin owner=thread track=work name=open size=8 began=before "
		"this piece\n"
		"992 source 10 type=counter owner=thread track=level value=1\n"
		"993 source 0 cpu=3 type=begin owner=cpu track=work name=open size=8 began=before "
		"this piece\n"
		"994 source 0 cpu=3 type=counter owner=cpu track=level value=2\n"
		"995 source 0 type=begin owner=device owner_name=vda track=work name=open size=8 "
		"began=before this piece\n"
		"996 source 0 type=counter owner=device owner_name=vda track=level value=3\n"
		"997 source 0 type=begin owner=cgroup owner_name=/job track=work name=open size=8 "
		"began=before this piece\n"
		"998 source 0 type=counter owner=cgroup owner_name=/job track=level value=4\n");
}

static void an_apps_ids_are_bound_to_recorded_tasks(void **unused)
{
	static const struct {
		uint32_t tid;
		struct thread_info info;
	} recorded[] = {
		{ 10, { .traced = true, .pid = 10 } },
		{ 11, { .traced = true, .pid = 10 } },
		{ 20, { .traced = true, .pid = 20, .nested = { 1, { 1 } } } },
		{ 21, { .traced = true, .pid = 20, .nested = { 1, { 2 } } } },
		{ 30, { .traced = false, .pid = 30 } },
	};
	/* A thread belongs to the process above it. */
	static const struct {
		enum app_node_kind kind;
		uint32_t claimed, bound;
	} nodes[] = {
		{ NODE_PROCESS, 10, 10 }, /* recorded */
		{ NODE_THREAD, 11, 11 },  /* recorded */
		{ NODE_THREAD, 21, 0 },	  /* another process has that tid */
		{ NODE_THREAD, 12, 12 },  /* not recorded, and free */
		{ NODE_PROCESS, 1, 20 },  /* by its id in a container */
		{ NODE_THREAD, 2, 21 },	  /* likewise */
		{ NODE_PROCESS, 30, 0 },  /* taken by a task that was not traced */
		{ NODE_THREAD, 31, 0 },	  /* its process is only a track */
		{ NODE_PROCESS, 40, 40 }, /* not recorded, and free */
		{ NODE_THREAD, 40, 40 },  /* its leader */
		{ NODE_THREAD, 12, 0 },	  /* taken above */
	};
	struct app_trace *trace = app_trace__create("app");
	struct host host = { 0 };
	uint32_t process = 0;

	(void)unused;
	for (size_t i = 0; i < ARRAY_SIZE(recorded); i++) {
		struct event event = { .kind = EVENT_THREAD,
				       .tid = recorded[i].tid,
				       .thread = &recorded[i].info };

		assert_int_equal(task_index__add(&host.tasks, &event), 0);
	}
	for (uint32_t i = 0; i < ARRAY_SIZE(nodes); i++) {
		uint32_t parent = nodes[i].kind == NODE_THREAD ? process : 0;
		char key[] = { (char)('a' + i), '\0' };

		assert_int_equal(app_trace__node(trace, parent, nodes[i].kind, key), i + 1);
		app_trace__at(trace, i + 1)->claimed_id = nodes[i].claimed;
		if (!parent)
			process = i + 1;
	}
	assert_int_equal(binding__count_matches(&host, trace), 4);
	assert_int_equal(binding__bind(&host, trace), 0);
	for (uint32_t i = 0; i < ARRAY_SIZE(nodes); i++)
		assert_int_equal(app_trace__at(trace, i + 1)->bound_id, nodes[i].bound);
	app_trace__destroy(trace);
	task_index__free(&host.tasks);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(hosts_are_lined_up_by_their_wall_clocks),
		cmocka_unit_test(a_shift_moves_only_its_own_input),
		cmocka_unit_test(no_time_becomes_negative),
		cmocka_unit_test(one_host_keeps_its_boot_clock_when_the_wall_clock_is_adjusted),
		cmocka_unit_test(what_two_recordings_saw_is_told_once),
		cmocka_unit_test(a_traced_thread_takes_the_place_of_untraced_time),
		cmocka_unit_test(what_only_one_recording_saw_ends_when_it_leaves),
		cmocka_unit_test(a_source_track_comes_from_one_recording_at_a_time),
		cmocka_unit_test(the_filter_keeps_descendants),
		cmocka_unit_test(the_filter_introduces_a_waker_once_and_by_name),
		cmocka_unit_test(the_filter_keeps_a_source_track_with_its_thread),
		cmocka_unit_test(a_checkpoint_has_tasks_and_open_slices),
		cmocka_unit_test(a_checkpoint_has_each_source_track),
		cmocka_unit_test(an_apps_ids_are_bound_to_recorded_tasks),
	};
	int failures;

	names = names__create();
	failures = cmocka_run_group_tests(tests, NULL, NULL);
	names__destroy(names);
	return failures;
}
