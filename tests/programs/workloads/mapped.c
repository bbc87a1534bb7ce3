/*
 * `mapped FILE` faults in pages of a clean file that it has dropped from the
 * cache, then reads them past the cache. It prints how often the kernel says
 * that it slept in the faults, and in the calls on the file.
 */
#include <sys/mman.h>

#include "workload.h"

#define SIZE (1 << 20)
#define PAGE 4096
/* A disk may answer before its reader has left the CPU, so one pass is not always enough. */
#define MIN_SLEEPS 32
/* A file in memory never makes its reader sleep. */
#define GIVE_UP_SECONDS 30

static long sleeps_in_dropping(int fd)
{
	long before = times_blocked();

	CHECK(posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0);
	return times_blocked() - before;
}

static long sleeps_in_faults(int fd)
{
	volatile char *bytes = mmap(NULL, SIZE, PROT_READ, MAP_SHARED, fd, 0);
	long before, sleeps;

	CHECK(bytes != MAP_FAILED && madvise((void *)bytes, SIZE, MADV_RANDOM) == 0);
	before = times_blocked();
	for (size_t at = 0; at < SIZE; at += PAGE)
		(void)bytes[at];
	sleeps = times_blocked() - before;
	CHECK(munmap((void *)bytes, SIZE) == 0);
	return sleeps;
}

static long sleeps_in_reads(int fd)
{
	static _Alignas(PAGE) char page[PAGE];
	long before = times_blocked();

	for (off_t at = 0; at < SIZE; at += PAGE)
		CHECK(pread(fd, page, PAGE, at) == PAGE);
	return times_blocked() - before;
}

int main(int argc, char **argv)
{
	int fd = open(argv[argc - 1], O_RDONLY);
	long faults = 0, drops = 0, reads = 0;

	CHECK(fd >= 0);
	alarm(GIVE_UP_SECONDS);
	while (faults < MIN_SLEEPS) {
		drops += sleeps_in_dropping(fd);
		faults += sleeps_in_faults(fd);
	}
	CHECK(fcntl(fd, F_SETFL, O_DIRECT) == 0);
	while (reads < MIN_SLEEPS)
		reads += sleeps_in_reads(fd);
	say("faults %ld\ncalls %ld\n", faults, drops + reads);
	return 0;
}
