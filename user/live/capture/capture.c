#include "live/capture/capture.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/eventfd.h>

#include "base/log.h"
#include "base/util.h"
#include "live/capture/collector.h"
#include "live/capture/uprobes.h"

struct capture {
	struct collector_config parts;
	uint64_t ring_bytes;
	struct buffer probe_fds;
	struct collector *collector;
};

/* A probe that is set for one process misses its children, so that is only for --no-inherit. */
static int attach(struct capture *capture)
{
	struct collector_config *parts = &capture->parts;
	const struct capture_config *config = parts->capture;
	int error = programs__attach(parts->programs);

	if (!error)
		error = uprobes__attach(&config->probes, parts->programs, config->pids,
					config->inherit ? 0 : config->pid_count,
					&capture->probe_fds);
	if (!error && config->stacks)
		error = sampling__start(programs__sampler_fd(parts->programs), parts->cpu_count,
					config->sample_period_ns, &parts->sampling);
	return error;
}

static int prepare(struct capture *capture)
{
	struct collector_config *parts = &capture->parts;
	/* Possible, not online: one that comes online later must find its ring. */
	int cpu_count = libbpf_num_possible_cpus(), error;

	if (cpu_count < 0)
		return log__fail(-cpu_count, "cannot count the CPUs; weft needs /sys mounted");
	if (cpu_count > MAX_CPUS)
		return log__fail(ENOTSUP, "this machine has %d CPUs, and a Perfetto trace holds %d",
				 cpu_count, MAX_CPUS);
	parts->cpu_count = (uint32_t)cpu_count;
	parts->failure_fd = eventfd(0, EFD_CLOEXEC);
	if (parts->failure_fd < 0)
		return log__errno("cannot make an eventfd");
	capture->ring_bytes = rings__choose_size(parts->capture->ring_bytes, parts->cpu_count);
	error = programs__load(parts->capture, parts->cpu_count, capture->ring_bytes,
			       &parts->programs);
	if (!error)
		error = rings__create(programs__rings_fd(parts->programs), parts->cpu_count,
				      capture->ring_bytes, &parts->rings);
	return error ? error : attach(capture);
}

int capture__create(const struct capture_config *config, struct names *names,
		    struct capture **created)
{
	struct capture *capture = calloc(1, sizeof(*capture));
	int error;

	if (!capture)
		return log__out_of_memory();
	capture->parts =
		(struct collector_config){ .capture = config, .names = names, .failure_fd = -1 };
	error = prepare(capture);
	if (error) {
		capture__destroy(capture);
		return error;
	}
	*created = capture;
	return 0;
}

int capture__start(struct capture *capture, uint64_t start_ns, struct sink sink)
{
	capture->parts.start_ns = start_ns;
	capture->parts.sink = sink;
	return collector__start(&capture->parts, &capture->collector);
}

int capture__failure_fd(const struct capture *capture)
{
	return capture->parts.failure_fd;
}

int capture__stop(struct capture *capture)
{
	return collector__stop(capture->collector);
}

struct stitcher_totals capture__totals(struct capture *capture)
{
	return collector__totals(capture->collector);
}

void capture__count_probe_hits(struct capture *capture, uint64_t hits[MAX_PROBES])
{
	uint64_t by_cpu[MAX_CPUS];

	for (uint32_t probe = 0; probe < probe_plan__count(&capture->parts.capture->probes);
	     probe++)
		if (bpf_map_lookup_elem(programs__probes(capture->parts.programs).hits_fd, &probe,
					by_cpu) == 0)
			for (uint32_t cpu = 0; cpu < capture->parts.cpu_count; cpu++)
				hits[probe] += by_cpu[cpu];
}

uint64_t capture__ring_bytes(const struct capture *capture)
{
	return capture->ring_bytes;
}

void capture__destroy(struct capture *capture)
{
	if (!capture)
		return;
	collector__destroy(capture->collector);
	sampling__destroy(capture->parts.sampling);
	uprobes__detach(&capture->probe_fds);
	programs__destroy(capture->parts.programs);
	rings__destroy(capture->parts.rings, capture->parts.cpu_count);
	close_fd(&capture->parts.failure_fd);
	free(capture);
}
