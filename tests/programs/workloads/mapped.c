/* `mapped FILE` faults in pages of a file that it has dropped from the cache. */
#include <sys/mman.h>

#include "workload.h"

#define SIZE (1 << 20)
#define PAGE 4096

int main(int argc, char **argv)
{
	int fd = open(argv[argc - 1], O_RDONLY);
	volatile char *bytes = mmap(NULL, SIZE, PROT_READ, MAP_SHARED, fd, 0);

	CHECK(bytes != MAP_FAILED && fdatasync(fd) == 0);
	CHECK(posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0);
	CHECK(madvise((void *)bytes, SIZE, MADV_RANDOM) == 0);
	for (size_t at = 0; at < SIZE; at += PAGE)
		(void)bytes[at];
	return 0;
}
