#include "live/capture/sampling.h"

#include <errno.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/util.h"
#include "base/vector.h"
#include "live/capture/interleaver.h"
#include "live/left_out.h"

#define RING_BYTES (512 * KIB)
#define DELETED " (deleted)"
#define CPU_CHECK_PERIOD_NS (200 * NS_PER_MS)
#define STOPPED_CPU ((struct sampled_cpu){ .timer_fd = -1, .mappings_fd = -1 })

struct sampled_cpu {
	int timer_fd, mappings_fd;
	struct perf_event_mmap_page *ring;
	uint64_t enabled_ns;
};

struct sampling {
	int program_fd;
	uint64_t period_ns, cpus_checked_at;
	uint32_t cpu_count;
	struct sampled_cpu cpus[];
};

/* PERF_RECORD_LOST */
struct kernel_loss {
	struct perf_event_header header;
	uint64_t id, count;
};

/* PERF_RECORD_MMAP2. The path is followed by the time. */
struct kernel_mapping {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, size, file_offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char path[PATH_MAX + 16];
};

DEFINE_VECTOR(mapping_vector, struct record_mapping *);

static size_t mapped_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE) + RING_BYTES;
}

static int open_event(struct perf_event_attr attr, uint32_t cpu)
{
	attr.size = sizeof(attr);
	attr.type = PERF_TYPE_SOFTWARE;
	return (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static void stop_cpu(struct sampled_cpu *cpu)
{
	if (cpu->ring)
		munmap(cpu->ring, mapped_size());
	close_fd(&cpu->timer_fd);
	close_fd(&cpu->mappings_fd);
	*cpu = STOPPED_CPU;
}

/* A CPU that is offline stays stopped, which is no error. */
static int start_cpu(struct sampling *sampling, uint32_t index)
{
	const struct perf_event_attr mappings = { .config = PERF_COUNT_SW_DUMMY,
						  .sample_type = PERF_SAMPLE_TIME,
						  .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
						  .mmap = 1,
						  .mmap2 = 1,
						  .sample_id_all = 1,
						  .use_clockid = 1,
						  .clockid = CLOCK_BOOTTIME };
	const struct perf_event_attr timer = { .config = PERF_COUNT_SW_CPU_CLOCK,
					       .sample_period = sampling->period_ns,
					       .exclude_idle = 1 };
	struct sampled_cpu *cpu = &sampling->cpus[index];
	void *ring;

	cpu->mappings_fd = open_event(mappings, index);
	if (cpu->mappings_fd >= 0)
		cpu->timer_fd = open_event(timer, index);
	if (cpu->timer_fd < 0 && errno == ENODEV) {
		stop_cpu(cpu);
		return 0;
	}
	if (cpu->timer_fd < 0 && errno == EACCES)
		return log__fail(EACCES,
				 "--stacks: the kernel refuses a perf event; with a "
				 "kernel.perf_event_paranoid above 2 it may want CAP_SYS_ADMIN");
	if (cpu->timer_fd < 0)
		return log__errno("--stacks: cannot open a perf event on CPU %u", index);
	ring = mmap(NULL, mapped_size(), PROT_READ | PROT_WRITE, MAP_SHARED, cpu->mappings_fd, 0);
	if (ring == MAP_FAILED)
		return log__errno(
			"--stacks: cannot map a perf ring; is the locked-memory limit too low");
	cpu->ring = ring;
	if (ioctl(cpu->timer_fd, PERF_EVENT_IOC_SET_BPF, sampling->program_fd))
		return log__errno("--stacks: cannot sample CPU %u", index);
	return 0;
}

static int start_stopped_cpus(struct sampling *sampling)
{
	int error = 0;

	for (uint32_t i = 0; i < sampling->cpu_count && !error; i++)
		if (!sampling->cpus[i].ring)
			error = start_cpu(sampling, i);
	return error;
}

int sampling__start(int program_fd, uint32_t cpu_count, uint64_t period_ns,
		    struct sampling **started)
{
	struct sampling *sampling = *started =
		calloc(1, sizeof(*sampling) + cpu_count * sizeof(struct sampled_cpu));

	if (!sampling)
		return log__out_of_memory();
	sampling->program_fd = program_fd;
	sampling->period_ns = period_ns;
	while (sampling->cpu_count < cpu_count)
		sampling->cpus[sampling->cpu_count++] = STOPPED_CPU;
	return start_stopped_cpus(sampling);
}

void sampling__destroy(struct sampling *sampling)
{
	for (uint32_t i = 0; sampling && i < sampling->cpu_count; i++)
		stop_cpu(&sampling->cpus[i]);
	free(sampling);
}

/* Going offline ends a CPU's events for good. The only sign is that their clock stands still. */
static bool events_have_ended(struct sampled_cpu *cpu)
{
	struct {
		uint64_t count, enabled_ns;
	} now;
	uint64_t before = cpu->enabled_ns;

	if (read(cpu->mappings_fd, &now, sizeof(now)) != sizeof(now))
		return true;
	cpu->enabled_ns = now.enabled_ns;
	return now.enabled_ns == before;
}

int sampling__follow_cpus(struct sampling *sampling)
{
	uint64_t now = clock__now(CLOCK_MONOTONIC);
	long running = 0;

	if (now - sampling->cpus_checked_at < CPU_CHECK_PERIOD_NS)
		return 0;
	sampling->cpus_checked_at = now;
	for (uint32_t i = 0; i < sampling->cpu_count; i++) {
		struct sampled_cpu *cpu = &sampling->cpus[i];

		if (cpu->ring && events_have_ended(cpu))
			stop_cpu(cpu);
		if (cpu->ring)
			running++;
	}
	return running < sysconf(_SC_NPROCESSORS_ONLN) ? start_stopped_cpus(sampling) : 0;
}

static void copy_from_ring(const struct perf_event_mmap_page *ring, uint64_t position, void *out,
			   size_t size)
{
	const char *data = (const char *)ring + mapped_size() - RING_BYTES;
	size_t at = position % RING_BYTES, first = MIN(size, RING_BYTES - at);

	memcpy(mempcpy(out, data + at, first), data, size - first);
}

static int keep_mapping(const struct kernel_mapping *mapping, struct mapping_vector *records)
{
	size_t length = strnlen(mapping->path, PATH_MAX);
	struct record_mapping *record;

	if (length > strlen(DELETED) &&
	    text__starts_with(mapping->path + length - strlen(DELETED), DELETED))
		length -= strlen(DELETED);
	record = calloc(1, sizeof(*record) + length + 1);
	if (!record || vector__append(records, record)) {
		free(record);
		return log__out_of_memory();
	}
	*record = (struct record_mapping){ { .type = RECORD_MAPPING, .tid = mapping->pid },
					   mapping->start,
					   mapping->size,
					   mapping->file_offset,
					   mapping->inode,
					   mapping->major,
					   mapping->minor };
	memcpy(&record->head.ts, (const char *)mapping + mapping->header.size - sizeof(uint64_t),
	       sizeof(uint64_t));
	memcpy(record->path, mapping->path, length);
	return 0;
}

static int read_ring(struct perf_event_mmap_page *ring, struct mapping_vector *records)
{
	/* Pairs with the store of data_head in the kernel's perf_output_put_handle(). */
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->data_tail;
	struct kernel_mapping mapping;
	int error = 0;

	for (; tail < head && !error; tail += mapping.header.size) {
		copy_from_ring(ring, tail, &mapping.header, sizeof(mapping.header));
		if (mapping.header.type == PERF_RECORD_MMAP2 &&
		    mapping.header.size <= sizeof(mapping)) {
			copy_from_ring(ring, tail, &mapping, mapping.header.size);
			error = keep_mapping(&mapping, records);
		} else if (mapping.header.type == PERF_RECORD_LOST) {
			struct kernel_loss loss;

			copy_from_ring(ring, tail, &loss, sizeof(loss));
			left_out__add(OMITTED_MAPPINGS, (uint32_t)loss.count);
		}
	}
	/* Pairs with the load of data_tail in the kernel's __perf_output_begin(). */
	__atomic_store_n(&ring->data_tail, tail, __ATOMIC_RELEASE);
	return error;
}

static int compare_times(const void *left, const void *right)
{
	uint64_t a = (*(struct record *const *)left)->ts, b = (*(struct record *const *)right)->ts;

	return (a > b) - (a < b);
}

int sampling__read_mappings(struct sampling *sampling, struct buffer *frames)
{
	AUTO_VECTOR struct mapping_vector records = { 0 };
	int error = 0;

	for (uint32_t i = 0; i < sampling->cpu_count && !error; i++)
		if (sampling->cpus[i].ring)
			error = read_ring(sampling->cpus[i].ring, &records);
	vector__sort(&records, compare_times);
	for (size_t i = 0; i < records.count; i++) {
		struct record_mapping *record = records.items[i];

		if (!error)
			error = interleaver__frame(frames, record,
						   sizeof(*record) + strlen(record->path) + 1);
		free(record);
	}
	return error;
}
