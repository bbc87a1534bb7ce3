/*
 * disk_load DEVICE OFFSET [wait]: overwrites 8 MiB there, from threads with telling names.
 * Prints the device's line of /proc/diskstats before and after.
 */
#include <libgen.h>
#include <linux/aio_abi.h>

#include "workload.h"

#define BLOCK 4096L
#define WRITES 200
#define MERGED_BLOCKS 16
#define READS 30
#define FLUSHES 3

static char block[BLOCK] __attribute__((aligned(BLOCK)));
static int device;
static long start;

static void print_counters(const char *name)
{
	FILE *counters = fopen("/proc/diskstats", "re");
	char line[512], listed[64];

	CHECK(counters);
	while (fgets(line, sizeof(line), counters))
		if (sscanf(line, "%*s %*s %63s", listed) == 1 && strcmp(listed, name) == 0)
			say("%s", line);
	fclose(counters);
}

/* All at once, so that they overlap, and some wait for a kworker to issue them. */
static void write_together(long first, long count, long stride)
{
	struct iocb requests[WRITES], *list[WRITES];
	struct io_event results[WRITES];
	aio_context_t context = 0;

	for (long i = 0; i < count; i++) {
		requests[i] = (struct iocb){ .aio_lio_opcode = IOCB_CMD_PWRITE,
					     .aio_fildes = (unsigned int)device,
					     .aio_buf = (unsigned long)block,
					     .aio_nbytes = BLOCK,
					     .aio_offset = start + (first + i * stride) * BLOCK };
		list[i] = &requests[i];
	}
	CHECK(syscall(SYS_io_setup, WRITES, &context) == 0);
	CHECK(syscall(SYS_io_submit, context, count, list) == count);
	CHECK(syscall(SYS_io_getevents, context, count, count, results, NULL) == count);
	for (long i = 0; i < count; i++)
		CHECK(results[i].res == BLOCK);
}

static void *write_blocks(void *unused)
{
	prctl(PR_SET_NAME, "writer");
	write_together(0, WRITES, 2);
	/* Neighbours, which the kernel merges at the back of a request and then at the front. */
	write_together(1000, MERGED_BLOCKS, 1);
	write_together(2000, MERGED_BLOCKS, -1);
	for (int i = 0; i < FLUSHES; i++)
		CHECK(fdatasync(device) == 0);
	return unused;
}

static void *read_blocks(void *unused)
{
	prctl(PR_SET_NAME, "reader");
	for (long i = 0; i < READS; i++)
		CHECK(pread(device, block, BLOCK, start + i * BLOCK) == BLOCK);
	return unused;
}

int main(int argc, char **argv)
{
	start = number_arg(argc, argv, 2);
	device = open(argv[1], O_RDWR | O_DIRECT);
	CHECK(device >= 0);
	if (argc > 3)
		wait_for_go();
	print_counters(basename(argv[1]));
	pthread_join(start_thread(write_blocks, NULL), NULL);
	pthread_join(start_thread(read_blocks, NULL), NULL);
	/* A request is counted a moment after its waiter is woken. */
	usleep(20000);
	print_counters(basename(argv[1]));
	return 0;
}
