#include "capture/sampling.h"

#include <errno.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/log.h"
#include "base/util.h"
#include "stitch/merger.h"

#define RING_BYTES (512 * KIB)
#define DELETED " (deleted)"

struct sampled_cpu {
	int timer_fd, mappings_fd;
	struct perf_event_mmap_page *ring;
};

struct sampling {
	bool warned_of_loss;
	uint32_t cpu_count;
	struct sampled_cpu cpus[];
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

static int start_cpu(struct sampled_cpu *cpu, uint32_t index, int program_fd, uint64_t period_ns)
{
	void *ring;

	cpu->mappings_fd = open_event((struct perf_event_attr){ .config = PERF_COUNT_SW_DUMMY,
								.sample_type = PERF_SAMPLE_TIME,
								.mmap = 1,
								.mmap2 = 1,
								.sample_id_all = 1,
								.use_clockid = 1,
								.clockid = CLOCK_BOOTTIME },
				      index);
	if (cpu->mappings_fd < 0)
		return errno == ENODEV
			       ? 0
			       : log__errno("--stacks: cannot open a perf event on CPU %u", index);
	ring = mmap(NULL, mapped_size(), PROT_READ | PROT_WRITE, MAP_SHARED, cpu->mappings_fd, 0);
	if (ring == MAP_FAILED)
		return log__errno(
			"--stacks: cannot map a perf ring; is the locked-memory limit too low");
	cpu->ring = ring;
	cpu->timer_fd = open_event((struct perf_event_attr){ .config = PERF_COUNT_SW_CPU_CLOCK,
							     .sample_period = period_ns,
							     .exclude_idle = 1 },
				   index);
	if (cpu->timer_fd < 0 || ioctl(cpu->timer_fd, PERF_EVENT_IOC_SET_BPF, program_fd))
		return log__errno("--stacks: cannot sample CPU %u", index);
	return 0;
}

int sampling__start(int program_fd, uint32_t cpu_count, uint64_t period_ns,
		    struct sampling **started)
{
	struct sampling *sampling = *started =
		calloc(1, sizeof(*sampling) + cpu_count * sizeof(struct sampled_cpu));
	int error = sampling ? 0 : log__out_of_memory();

	for (uint32_t cpu = 0; cpu < cpu_count && !error; cpu++) {
		sampling->cpus[sampling->cpu_count++].timer_fd = -1;
		error = start_cpu(&sampling->cpus[cpu], cpu, program_fd, period_ns);
	}
	return error;
}

void sampling__destroy(struct sampling *sampling)
{
	for (uint32_t i = 0; sampling && i < sampling->cpu_count; i++) {
		if (sampling->cpus[i].ring)
			munmap(sampling->cpus[i].ring, mapped_size());
		close_fd(&sampling->cpus[i].timer_fd);
		close_fd(&sampling->cpus[i].mappings_fd);
	}
	free(sampling);
}

static void copy_from_ring(const struct perf_event_mmap_page *ring, uint64_t position, void *out,
			   size_t size)
{
	const char *data = (const char *)ring + mapped_size() - RING_BYTES;
	size_t at = position % RING_BYTES, first = MIN(size, RING_BYTES - at);

	memcpy(mempcpy(out, data + at, first), data, size - first);
}

static int keep_mapping(const struct kernel_mapping *mapping, struct buffer *records)
{
	size_t length = strnlen(mapping->path, PATH_MAX);
	struct record_mapping *record;

	if (length > strlen(DELETED) &&
	    strncmp(mapping->path + length - strlen(DELETED), DELETED, strlen(DELETED)) == 0)
		length -= strlen(DELETED);
	record = calloc(1, sizeof(*record) + length + 1);
	if (!record || buffer__append(records, &record, sizeof(record))) {
		free(record);
		return log__out_of_memory();
	}
	*record = (struct record_mapping){ { .type = RECORD_MAPPING, .tid = mapping->pid },
					   mapping->start,
					   mapping->size,
					   mapping->file_offset,
					   mapping->inode };
	memcpy(&record->head.ts, (const char *)mapping + mapping->header.size - sizeof(uint64_t),
	       sizeof(uint64_t));
	memcpy(record->path, mapping->path, length);
	return 0;
}

static int read_ring(struct sampling *sampling, struct perf_event_mmap_page *ring,
		     struct buffer *records)
{
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE), tail = ring->data_tail;
	struct kernel_mapping mapping;
	int error = 0;

	for (; tail < head && !error; tail += mapping.header.size) {
		copy_from_ring(ring, tail, &mapping.header, sizeof(mapping.header));
		if (mapping.header.type == PERF_RECORD_MMAP2 &&
		    mapping.header.size <= sizeof(mapping)) {
			copy_from_ring(ring, tail, &mapping, mapping.header.size);
			error = keep_mapping(&mapping, records);
		} else if (mapping.header.type == PERF_RECORD_LOST && !sampling->warned_of_loss) {
			sampling->warned_of_loss = true;
			log__warn("code was mapped faster than weft could follow, so some frames "
				  "will be unknown");
		}
	}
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
	CLEANUP(buffer__free) struct buffer records = { 0 };
	int error = 0;

	for (uint32_t i = 0; i < sampling->cpu_count && !error; i++)
		if (sampling->cpus[i].ring)
			error = read_ring(sampling, sampling->cpus[i].ring, &records);
	if (records.size)
		qsort(records.data, BUFFER_COUNT(&records, void *), sizeof(void *), compare_times);
	for (size_t i = 0; i < BUFFER_COUNT(&records, void *); i++) {
		struct record_mapping *record = BUFFER_ITEMS(&records, void *)[i];

		if (!error)
			error = merger__frame(frames, record,
					      sizeof(*record) + strlen(record->path) + 1);
		free(record);
	}
	return error;
}
