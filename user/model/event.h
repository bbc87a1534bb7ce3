/*
 * The one event type between producers (capture, the reader, importers) and consumers (the
 * writer, analysis, exporters).
 *
 * Time is CLOCK_BOOTTIME and ids are those of the PID namespace, both as the recorder saw them.
 * A tid names one thread from its EVENT_FORK or EVENT_THREAD to its EVENT_THREAD_END; tid 0 is
 * no traced thread. Text is valid UTF-8. Pointers last for the sink's call only, except names.
 *
 * Events come in time order, and those that share a time in the order in which they happened.
 * The one exception: capture delivers the begin of a slice late when it had to wait to see that the
 * slice was long enough. A watermark promises that nothing as old as it will follow, and may
 * repeat. The reader uses watermarks to deliver everything in order.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/rank.h"
#include "model/app.h"
#include "model/metrics.h"
#include "model/names.h"
#include "model/resource.h"

#define MAX_CPUS 1024 /* Perfetto refuses a trace with more */
#define MAX_TID ((1U << 22) - 1)
#define MAX_HOSTS 4096
#define MAX_TIME_NS (1ULL << 62) /* so that sums and differences cannot overflow */
#define MAX_ARGS 16
#define THREAD_NAME_SIZE 64
#define INSTANT_LANE 1 /* of the marks that are moments */

/* A switch over these has no default, so that the compiler finds every place for a new one. */
enum __attribute__((packed)) event_kind {
	EVENT_SWITCH,
	EVENT_WAKING,
	EVENT_FORK,	    /* tid is born runnable; its EVENT_THREAD follows */
	EVENT_THREAD_STATE, /* what a thread was doing, off the CPU, when it was found */
	EVENT_WAIT,	    /* what the wait that a thread is in turns out to be for */
	EVENT_SLICE_BEGIN,
	EVENT_SLICE_END, /* closes the innermost slice of its thread or lane */
	EVENT_INSTANT,
	EVENT_COUNTER,
	EVENT_SAMPLE, /* comes a little after its moment, and maybe after its thread's end */
	EVENT_METRICS,
	EVENT_PROCESS,	  /* new or changed, with its pid in tid; precedes its threads */
	EVENT_THREAD,	  /* new or changed */
	EVENT_THREAD_END, /* a leader's comes last, and ends the process */
	EVENT_SOURCE,
	EVENT_GAP_BEGIN, /* records of this CPU are missing from here to EVENT_GAP_END */
	EVENT_GAP_END,
	EVENT_OMISSION, /* counts what a limit has left out since the last one of its kind */
	EVENT_CLOCKS,
	EVENT_APP_TRACK, /* precedes its events, and follows its parent */
	EVENT_APP,
	EVENT_WATERMARK,
	EVENT_END, /* the recording finished in good order */
};

/* The values from here to `struct arg` are stored in traces: add to them, never renumber. */

enum thread_state {
	STATE_RUNNABLE,
	STATE_PREEMPTED,
	STATE_SLEEPING,
	STATE_UNINTERRUPTIBLE,
	STATE_STOPPED,
	STATE_TRACED,
	STATE_DEAD,
	STATE_ZOMBIE,
	STATE_PARKED,
	STATE_IDLE,
	STATE_UNKNOWN, /* events were lost, or the thread left the target */
};

/* Six of the eight parts of wall time. The other two are running and runnable. */
enum wait_kind {
	WAIT_OTHER,
	WAIT_INPUT,
	WAIT_OUTPUT,
	WAIT_LOCK,
	WAIT_CHILD,
	WAIT_SLEEP,
	WAIT_KINDS,
};

extern const char *const wait_names[WAIT_KINDS];

/* What a CPU does while no traced thread is on it. */
enum vacancy {
	VACANT_UNTRACED,
	VACANT_IDLE,
	VACANT_LOST,
};

enum wake_context {
	WAKE_BY_THREAD,
	WAKE_BY_HARDIRQ,
	WAKE_BY_SOFTIRQ,
};

/* What is known of a wake-up besides its waker. */
enum wake_cause {
	CAUSE_UNTOLD,
	CAUSE_TIMER,
	CAUSE_DISK,
	CAUSE_NETWORK,
	CAUSE_DEATH, /* the thread is killed, or its process exits */
	WAKE_CAUSES,
};

/* What stands for a waker that is no thread. */
extern const char *const wake_cause_names[WAKE_CAUSES];

enum slice_kind {
	SLICE_SYSCALL,
	SLICE_FUNCTION,
	SLICE_USDT,
	SLICE_MARK,
	SLICE_PHASE,
	SLICE_OPERATION,
	SLICE_OPERATION_INPUT,
	SLICE_OPERATION_OUTPUT,
	SLICE_KINDS,
};

/* Their categories in the trace. A syscall has none. */
extern const char *const slice_kind_names[SLICE_KINDS];

enum loss_kind {
	LOSS_SCHED,
	LOSS_SYSCALLS,
	LOSS_PROBES,
	LOSS_SAMPLES,
	LOSS_TASKS,
	LOSS_IRQS,
	LOSS_RETURNS, /* ends of calls, which are counted as recorded or lost by their entries */
	LOSS_SOURCES, /* of every source but interrupts */
	LOSS_KINDS,
};

extern const char *const loss_names[LOSS_KINDS];

/* Unlike a gap, an omission leaves the events around it whole. */
enum omission_kind {
	OMITTED_RETIMED,
	OMITTED_DEEP_SPANS,
	OMITTED_REFUSED_MARKS,
	OMITTED_UNMATCHED_MARKS,
	OMITTED_MARK_NAMES,
	OMITTED_OPEN_SPANS,
	OMITTED_MAPPINGS,
	OMITTED_READINGS,
	OMITTED_IMPORTED,
	OMITTED_RETURN_PROBES,
	OMITTED_OPEN_MARKS,
	OMITTED_SKIPPED_HOOKS,
	OMITTED_TARGET_READS,
	OMITTED_REPLACED_FILES,
	OMITTED_HIDDEN_SWITCHES,
	OMISSION_KINDS,
};

struct omission_info {
	const char *key;
	const char *one, *many; /* what follows a count */
	const char *fate;	/* the rest of that sentence */
	enum loss_kind loss;	/* what it also counts as, or LOSS_KINDS if no event is missing */
};

extern const struct omission_info omissions[OMISSION_KINDS];

struct omission_text {
	char text[192];
};

/* A sentence without its full stop. */
struct omission_text omission__describe(enum omission_kind kind, uint64_t count);

enum arg_type {
	ARG_INT,
	ARG_TEXT,
	ARG_NAME, /* text that recurs */
};

struct arg {
	const struct name *key;
	enum arg_type type;
	union {
		int64_t number;
		const char *text;
		const struct name *name;
	};
};

/* Why a thread is off the CPU. */
struct blocking {
	uint8_t state; /* enum thread_state */
	uint8_t wait;  /* enum wait_kind */
	bool io_wait;
	uint32_t holder_tid; /* or 0. It need not be a thread that the stream has described */
	/*
	 * Or NULL. A runnable thread's is a quota. If no traced thread leaves the CPU, it is of the
	 * kind `cpu` where untraced work has held that.
	 */
	const struct resource *resource;
};

/* A task's ids in the PID namespaces below the recorder's, outermost first. */
struct nested_ids {
	uint32_t count;
	int32_t ids[4];
};

struct process_info {
	uint32_t ppid;
	uint32_t uid;
	uint64_t start_ns;
	struct nested_ids nested;
	struct rank rank;
	bool is_kernel;
	bool is_command;   /* the COMMAND of its recording */
	bool argv_is_name; /* the command line is unknown or withheld, so argv is the name alone */
	const char *exe;   /* as given to exec, or NULL */
	uint32_t argc;
	const char *const *argv;
};

struct thread_info {
	bool traced; /* or else known only as a waker */
	uint32_t pid;
	uint32_t kernel_tid; /* in the first PID namespace */
	uint64_t start_ns;
	struct nested_ids nested;
	char name[THREAD_NAME_SIZE];
};

/* Stored in traces. */
enum frame_language {
	LANGUAGE_NATIVE, /* compiled ahead of time, the kernel's code too */
	LANGUAGE_PYTHON,
	LANGUAGE_JIT,
	FRAME_LANGUAGES,
};

/* It has no padding, so equal frames have equal bytes. */
struct stack_frame {
	const struct name *function, *module;
	const struct name *build_id;  /* in hex, or empty */
	const struct name *file;      /* of its source, or NULL */
	const struct name *qualified; /* its name with its class, where that differs; or NULL */
	uint32_t line;		      /* in that file, or 0 */
	uint16_t language;	      /* enum frame_language */
	uint16_t is_inlined;	      /* into the next frame outwards */
};

#define MAX_STACK_DEPTH 512
#define KERNEL_MODULE "[kernel]"
#define UNKNOWN_FRAME "[unknown]"
#define TRUNCATED_FRAME "[truncated]" /* stands for the outer frames that were out of reach */

enum sample_kind {
	SAMPLE_RUNNING,
	SAMPLE_BLOCKED,
	SAMPLE_WAKING, /* where the thread was as it ended another's long block */
	SAMPLE_KINDS,
};

struct sample {
	uint32_t pid;
	uint8_t kind;	    /* enum sample_kind */
	uint32_t woken_tid; /* of a waking */
	uint64_t at_ns;	    /* when it was taken, or when the block began */
	uint64_t weight_ns; /* the sampling period, or the length of the block */
	uint32_t depth;
	const struct stack_frame *frames; /* outermost first */
};

/* Stored in traces. */
enum track_owner {
	OWNER_THREAD, /* the event's tid */
	OWNER_CPU,    /* the event's cpu */
	OWNER_DEVICE,
	OWNER_CGROUP,
	OWNER_KINDS,
};

enum source_type {
	SOURCE_BEGIN,
	SOURCE_END, /* closes the innermost slice of its track */
	SOURCE_INSTANT,
	SOURCE_COUNTER,
	SOURCE_TYPES,
};

/* What an optional source tells, in terms that a consumer can use without knowing the source. */
struct source_event {
	uint8_t type;  /* enum source_type */
	uint8_t owner; /* enum track_owner */
	uint8_t arg_count;
	uint16_t lane; /* if not 0, the track has a row for each of its slices that overlap */
	const struct name *track;      /* which of the owner's tracks it is on */
	const struct name *owner_name; /* of a device or a cgroup */
	const struct name *name;       /* of a begin or an instant */
	const struct arg *args;
	double value; /* of a counter */
};

struct event {
	uint64_t ts;
	enum event_kind kind;
	uint16_t cpu; /* of switches, wakings, forks, gaps, and a source's track on a CPU; else 0 */
	uint32_t tid;
	uint16_t host; /* in a merged trace. Ids and CPUs are each host's own */
	union {
		struct { /* tid leaves the CPU */
			uint32_t next_tid;
			int16_t next_prio;
			uint8_t vacancy; /* enum vacancy, if next_tid is 0 */
			struct blocking prev;
		} switched;
		struct { /* tid is woken */
			uint32_t waker_tid;
			int16_t prio;
			uint16_t target_cpu;
			uint8_t context; /* enum wake_context */
			uint8_t cause;	 /* enum wake_cause */
			/* What ends a poll, or a quota that keeps it from running; or NULL. */
			const struct resource *resource;
		} waking;
		struct {
			uint32_t creator_tid;
			bool is_thread;
		} fork;
		struct blocking state; /* has no holder or resource */
		struct {
			uint32_t holder_tid;
			const struct resource *resource;
			uint64_t age_ns; /* it has lasted at least this long */
		} wait;
		struct {
			union {
				const struct name *name; /* of a begin */
				uint64_t cut_ns; /* of an end: if not 0, unknown since this time */
			};
			const struct arg *args;
			/* If not 0, links it to the last slice that had this number. */
			uint32_t flow;
			/*
			 * If not 0, it is on this lane of its kind, not on its thread: a phase, an
			 * operation, a mark, or a function on a goroutine of tid's process.
			 */
			uint16_t lane;
			uint8_t arg_count;
			uint8_t kind; /* enum slice_kind; an end has its lane's, or else 0 */
		} slice;	      /* also of an instant */
		struct {
			const struct name *name;
			double value;
		} counter;
		const struct sample *sample;
		const struct app_track *track;
		const struct app_event *app;
		const struct metrics *metrics;
		const struct process_info *process;
		const struct thread_info *thread;
		const struct source_event *source;
		uint64_t stacks_until; /* of a capture's watermark: all taken by then have come */
		const uint64_t *lost;  /* LOSS_KINDS counts */
		struct {
			uint64_t count;
			uint8_t kind; /* enum omission_kind */
		} omission;
		struct {
			uint64_t boot_ns;
			uint64_t monotonic_ns;
			uint64_t realtime_ns;
		} clocks;
	};
};

/* Returns 0, or a negative errno that it has reported, after which the producer stops. */
struct sink {
	int (*consume)(void *context, const struct event *event);
	void *context;
};

static inline int sink__put(const struct sink *sink, const struct event *event)
{
	return sink->consume(sink->context, event);
}

/* The kind that owns the lanes on which a kind of slice is put. */
static inline enum slice_kind slice_kind__lanes(enum slice_kind kind)
{
	return kind > SLICE_OPERATION ? SLICE_OPERATION : kind;
}

static inline bool event__is_slice(const struct event *event)
{
	return event->kind == EVENT_SLICE_BEGIN || event->kind == EVENT_SLICE_END ||
	       event->kind == EVENT_INSTANT;
}

static inline bool event__is_sched(const struct event *event)
{
	return event->kind == EVENT_SWITCH || event->kind == EVENT_WAKING;
}

/* NULL if it has none, or if there is no event. */
static inline const struct arg *event__arg(const struct event *event, enum known_name key)
{
	for (uint8_t i = 0; event && i < event->slice.arg_count; i++)
		if (event->slice.args[i].key == &known_names[key])
			return &event->slice.args[i];
	return NULL;
}

static inline bool event__has_arg(const struct event *event, enum known_name key)
{
	return event__arg(event, key) != NULL;
}

/* NULL if it has none, or an empty one. */
static inline const char *event__text(const struct event *event, enum known_name key)
{
	const struct arg *arg = event__arg(event, key);

	return arg && arg->type == ARG_TEXT && arg->text[0] ? arg->text : NULL;
}

#define LANE_KEY_BITS 44

/* Tells a host's lanes apart. `pid` is that of the event's thread. */
static inline uint64_t event__lane_key(const struct event *event, uint32_t pid)
{
	return (uint64_t)(event->slice.kind == SLICE_FUNCTION ? pid & MAX_TID : 0) << 20 |
	       (uint64_t)slice_kind__lanes(event->slice.kind) << 16 | event->slice.lane;
}

/* Tells the tracks of a host's sources apart, and differs from every lane's key. */
static inline uint64_t event__track_key(const struct event *event)
{
	const struct source_event *source = event->source;
	uint32_t owner_id = event->tid & MAX_TID;

	if (source->owner == OWNER_CPU)
		owner_id = event->cpu;
	else if (source->owner != OWNER_THREAD)
		owner_id = source->owner_name->id;
	return (uint64_t)source->lane << LANE_KEY_BITS | 1ULL << (LANE_KEY_BITS - 1) |
	       (uint64_t)source->track->id << 24 | (uint64_t)source->owner << 22 | owner_id;
}

#define TRACK_TITLE_SIZE (2 * MAX_NAME_LENGTH + 2)

/* What a viewer calls the track, as in "CPU 3 frequency". A thread's does not name its owner. */
void event__track_title(const struct event *event, char title[TRACK_TITLE_SIZE]);

/* What the lanes of a kind are called, or NULL if it has none. */
extern const char *const lane_names[SLICE_KINDS];

static inline struct arg arg__int(enum known_name key, int64_t number)
{
	return (struct arg){ .key = &known_names[key], .type = ARG_INT, .number = number };
}

static inline struct arg arg__text(enum known_name key, const char *text)
{
	return (struct arg){ .key = &known_names[key], .type = ARG_TEXT, .text = text };
}

static inline struct arg arg__name(enum known_name key, const struct name *name)
{
	return (struct arg){ .key = &known_names[key], .type = ARG_NAME, .name = name };
}
