/* Processes that are hard to read: `fault THREADS`, `locked FILE`, `resident` and `headless`. */
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "../workloads/workload.h"

#define PAGE 65536
#define RESIDENT_BYTES (64L << 20)

static volatile long sink;

__attribute__((noipa)) static void work(void)
{
	for (long i = 0; i < 1000000; i++)
		sink++;
}

static void *keep_working(void *unused)
{
	for (;;) {
		work();
		usleep(1000);
	}
	return unused;
}

static void *open_path(void *path)
{
	CHECK(open(path, O_RDONLY) >= 0);
	return NULL;
}

/* Each thread opens a path in a page that never arrives. */
static void fault(long threads)
{
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct uffdio_register range = { .range = { (unsigned long)page, PAGE },
					 .mode = UFFDIO_REGISTER_MODE_MISSING };
	int faults = (int)syscall(SYS_userfaultfd, 0);
	struct uffd_msg message;

	CHECK(ioctl(faults, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }) == 0);
	CHECK(ioctl(faults, UFFDIO_REGISTER, &range) == 0);
	while (threads-- > 0) {
		start_thread(open_path, page);
		CHECK(read(faults, &message, sizeof(message)) > 0);
	}
}

static void *read_through_proc(void *address)
{
	char byte;

	CHECK(pread(open("/proc/self/mem", O_RDONLY), &byte, 1, (off_t)address) == 1);
	return NULL;
}

static void *unmap(void *address)
{
	CHECK(munmap(address, PAGE) == 0);
	return NULL;
}

/*
 * Once the file's server is dead, a read through /proc keeps the mappings locked on older kernels,
 * and unmapping a dirty page does on newer ones. A writer then queues up, and every later reader
 * behind it.
 */
static void lock_mappings(const char *path)
{
	int fd = open(path, O_RDWR);
	char *unread = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0);
	char *dirty = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	CHECK(unread != MAP_FAILED && dirty != MAP_FAILED);
	dirty[2 * getpagesize()]++;
	wait_for_go();
	start_thread(read_through_proc, unread);
	start_thread(unmap, dirty);
	usleep(200000);
	say("ready\n");
	CHECK(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

int main(int argc, char **argv)
{
	if (strcmp(argv[1], "fault") == 0)
		fault(number_arg(argc, argv, 2));
	if (strcmp(argv[1], "locked") == 0)
		lock_mappings(argv[2]);
	if (strcmp(argv[1], "resident") == 0)
		CHECK(mlockall(MCL_CURRENT) == 0);
	say("ready\n");
	if (strcmp(argv[1], "headless") != 0)
		keep_working(NULL);
	CHECK(mmap(NULL, RESIDENT_BYTES, PROT_READ | PROT_WRITE,
		   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) != MAP_FAILED);
	start_thread(keep_working, NULL);
	pthread_exit(NULL);
}
