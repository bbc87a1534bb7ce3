#include "live/capture/capture.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/util.h"
#include "live/capture/collector.h"
#include "live/capture/peek.h"
#include "live/capture/schedule.h"
#include "live/capture/surveys.h"
#include "live/capture/uprobes.h"

#define OPEN_CALL_NS NS_PER_S

struct capture {
	const struct capture_config *config;
	struct names *names;
	struct programs *programs;
	struct ring *rings;
	struct sampling *sampling; /* or NULL */
	uint32_t cpu_count;
	int failure_fd;
	uint64_t ring_bytes;
	struct int_vector probe_fds;
	struct schedule *schedule;
	struct stack_stage *stack_stage; /* or NULL */
	struct variables *variables;
	struct collector *collector;
};

/* A probe that is set for one process misses its children, so that is only for --no-inherit. */
static int attach(struct capture *capture)
{
	const struct capture_config *config = capture->config;
	int error = programs__attach(capture->programs);

	if (!error)
		error = uprobes__attach(&config->probes, capture->programs, config->pids,
					config->inherit ? 0 : config->pid_count,
					&capture->probe_fds);
	if (!error && config->stacks && !config->only_lists)
		error = sampling__start(programs__sampler_fd(capture->programs), capture->cpu_count,
					config->sample_period_ns, &capture->sampling);
	return error;
}

static int prepare(struct capture *capture)
{
	/* Possible, not online: one that comes online later must find its ring. */
	int cpu_count = libbpf_num_possible_cpus(), error;

	if (cpu_count < 0)
		return log__fail(-cpu_count, "cannot count the CPUs; weft needs /sys mounted");
	if (cpu_count > MAX_CPUS)
		return log__fail(ENOTSUP, "this machine has %d CPUs, and a Perfetto trace holds %d",
				 cpu_count, MAX_CPUS);
	capture->cpu_count = (uint32_t)cpu_count;
	capture->failure_fd = eventfd(0, EFD_CLOEXEC);
	if (capture->failure_fd < 0)
		return log__errno("cannot make an eventfd");
	capture->ring_bytes = rings__choose_size(capture->config->ring_bytes, capture->cpu_count);
	error = programs__load(capture->config, capture->cpu_count, capture->ring_bytes,
			       &capture->programs);
	if (!error)
		error = rings__create(programs__rings_fd(capture->programs), capture->cpu_count,
				      capture->ring_bytes, &capture->rings);
	return error ? error : attach(capture);
}

int capture__create(const struct capture_config *config, struct names *names,
		    struct capture **created)
{
	struct capture *capture = calloc(1, sizeof(*capture));
	int error;

	if (!capture)
		return log__out_of_memory();
	*capture = (struct capture){ .config = config, .names = names, .failure_fd = -1 };
	error = prepare(capture);
	if (error) {
		capture__destroy(capture);
		return error;
	}
	*created = capture;
	return 0;
}

static uint64_t open_call_ns(const struct capture_config *config)
{
	return config->min_duration_ns ? MAX(config->min_duration_ns, OPEN_CALL_NS) : 0;
}

static struct stitcher_config configure_stitcher(const struct capture *capture, uint64_t start_ns)
{
	const struct capture_config *config = capture->config;
	int64_t clock_offset_ns = programs__clock_offset(capture->programs);

	return (struct stitcher_config){
		.cpu_count = capture->cpu_count,
		.sched = config->sched,
		.whole_node = config->target == TARGET_NODE,
		.command_pid =
			config->target == TARGET_COMMAND ? config->pids[0] : config->command_pid,
		.read_rank = peek__rank,
		.looks_for_titles = config->record_text && proc_numbers_as_we_do(),
		.withholds_names = !config->record_text,
		.variables = capture->variables,
		.syscalls = &config->syscalls,
		.open_call_ns = open_call_ns(config),
		.clock_offset_ns = clock_offset_ns,
		.start_ts = start_ns - (uint64_t)clock_offset_ns,
		.probes = config->probes.probes.items,
		.probe_count = (uint32_t)probe_plan__count(&config->probes),
		.sources = sources,
		.source_count = source_count,
		.sample_period_ns = config->sample_period_ns,
		.long_block_ns = config->stacks ? config->long_block_ns : 0,
		.names = capture->names,
	};
}

static struct drain_config configure_drain(const struct capture *capture)
{
	return (struct drain_config){
		.rings = capture->rings,
		.cpu_states = programs__cpu_states(capture->programs),
		.slots = programs__slots(capture->programs),
		.slot_count = programs__slot_count(capture->programs),
		.cpu_count = capture->cpu_count,
		.clock_offset_ns = programs__clock_offset(capture->programs),
	};
}

static int create_stages(struct capture *capture, uint64_t start_ns, const struct state *state,
			 struct sink sink)
{
	const struct capture_config *config = capture->config;
	const struct stack_stage_config naming = {
		.use_unwind_tables = config->stacks == STACKS_DWARF,
		.naming = { .withhold_paths = !config->record_text,
			    .gives_advice = !config->only_lists,
			    .patience = config->patience,
			    .debug_fetcher = config->debug_fetcher },
		.names = capture->names,
		.sink = sink,
	};

	capture->schedule = schedule__create(&(struct schedule_config){
		.capture = config,
		.programs = capture->programs,
		.sampling = capture->sampling,
		.state = state,
		.cpu_count = capture->cpu_count,
		.start_ns = start_ns,
		.open_call_ns = open_call_ns(config),
		.clock_offset_ns = programs__clock_offset(capture->programs),
	});
	capture->variables = variables__create();
	if (!capture->schedule || !capture->variables)
		return log__out_of_memory();
	return config->stacks ? stack_stage__create(&naming, &capture->stack_stage) : 0;
}

int capture__start(struct capture *capture, uint64_t start_ns, struct state *state,
		   struct sink sink)
{
	CLEANUP(buffer__free) struct buffer nothing = { 0 };
	/* Before recording, a census lists nothing, and only learns the clock's offset. */
	int error = survey__census(capture->programs, false, &nothing);

	sink = state__sink(state, sink);
	if (!error)
		error = create_stages(capture, start_ns, state, sink);
	if (error)
		return error;
	return collector__start(
		&(struct collector_config){
			.drain = configure_drain(capture),
			.stitching = configure_stitcher(capture, start_ns),
			.surveyor = schedule__surveyor(capture->schedule),
			.stack_stage = capture->stack_stage,
			.sink = sink,
			.state = state,
			.failure_fd = capture->failure_fd,
		},
		&capture->collector);
}

int capture__failure_fd(const struct capture *capture)
{
	return capture->failure_fd;
}

int capture__stop(struct capture *capture)
{
	int error = collector__stop(capture->collector);

	programs__set_recording(capture->programs, false);
	return error;
}

static void destroy_stages(struct capture *capture)
{
	schedule__destroy(capture->schedule);
	collector__destroy(capture->collector);
	stack_stage__destroy(capture->stack_stage);
	variables__destroy(capture->variables);
	capture->schedule = NULL;
	capture->collector = NULL;
	capture->stack_stage = NULL;
	capture->variables = NULL;
}

void capture__retarget(struct capture *capture, const struct new_targets *targets)
{
	destroy_stages(capture);
	programs__set_new_targets(capture->programs, targets);
}

int capture__count_pipe_end(struct capture *capture, struct pipe_end_count *count)
{
	return programs__count_pipe_end(capture->programs, count);
}

struct capture_totals capture__totals(struct capture *capture)
{
	return collector__totals(capture->collector);
}

void capture__count_probe_hits(struct capture *capture, uint64_t hits[MAX_PROBES])
{
	uint64_t by_cpu[MAX_CPUS];

	for (uint32_t probe = 0; probe < probe_plan__count(&capture->config->probes); probe++)
		if (bpf_map_lookup_elem(programs__probes(capture->programs).hits_fd, &probe,
					by_cpu) == 0)
			for (uint32_t cpu = 0; cpu < capture->cpu_count; cpu++)
				hits[probe] += by_cpu[cpu];
}

bool capture__tells_interrupts(const struct capture *capture)
{
	return programs__tell_interrupts(capture->programs);
}

uint64_t capture__ring_bytes(const struct capture *capture)
{
	return capture->ring_bytes;
}

void capture__destroy(struct capture *capture)
{
	if (!capture)
		return;
	if (capture->collector)
		capture__stop(capture);
	destroy_stages(capture);
	sampling__destroy(capture->sampling);
	uprobes__detach(&capture->probe_fds);
	programs__destroy(capture->programs);
	rings__destroy(capture->rings, capture->cpu_count);
	close_fd(&capture->failure_fd);
	free(capture);
}
