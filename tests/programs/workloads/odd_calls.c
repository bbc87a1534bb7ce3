/* Calls and names that are easy to get wrong. `odd_calls FILE` needs a file that holds a path. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "workload.h"

#define NR_MSEAL 462

static void *take_name(void *name)
{
	prctl(PR_SET_NAME, name);
	usleep(100);
	return NULL;
}

static void ignore(int number)
{
	(void)number;
}

int main(int argc, char **argv)
{
	const char *not_in_memory;
	struct stat status;
	char bytes[11];

	CHECK(argc == 2);
#ifdef __x86_64__
	long result;

	__asm__ volatile("int $0x80" : "=a"(result) : "a"(20) : "r8", "r9", "r10", "r11", "memory");
	__asm__ volatile("int $0x80"
			 : "=a"(result)
			 : "a"(6), "b"(999)
			 : "r8", "r9", "r10", "r11", "memory");
#endif
	syscall(NR_MSEAL, 0, 0, 0);
	syscall(9999);
	CHECK(open("/no/such/\xff\n\"file", O_RDONLY) < 0);
	CHECK(stat("/no/such/stat", &status) < 0);
	CHECK(execl("/no/such/exec", "x", (char *)NULL) < 0);
	not_in_memory = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, open(argv[1], O_RDONLY), 0);
	CHECK(open(not_in_memory, O_RDONLY) < 0);
	CHECK(dup2(open("/dev/zero", O_RDONLY), 55) == 55 && read(55, bytes, sizeof(bytes)) == 11);
	signal(SIGUSR1, ignore);
	raise(SIGUSR1);
	pthread_join(start_thread(take_name, "bad\xff\xfe\n\x1b[1m"), NULL);
	pthread_join(start_thread(take_name,
				  "\xe2\x82\xac\xe2\x82\xac\xe2\x82\xac\xe2\x82\xac.\xe2\x82\xac"),
		     NULL);
	pthread_join(start_thread(take_name, ""), NULL);
	return 0;
}
