/* `stuck FIFO`: every thread blocks for ever, in the call that it is named after. */
#include <linux/futex.h>
#include <poll.h>

#include "workload.h"

#define QUIET_FD 77

static const char *fifo;

static void *block(void *name)
{
	struct pollfd watched = { QUIET_FD, POLLIN, 0 };
	struct timespec day = { 86400, 0 };
	char bytes[123];
	int word = 0;

	prctl(PR_SET_NAME, name);
	if (strcmp(name, "read") == 0)
		syscall(SYS_read, QUIET_FD, bytes, sizeof(bytes));
	else if (strcmp(name, "futex") == 0)
		syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, NULL);
	else if (strcmp(name, "openat") == 0)
		syscall(SYS_openat, AT_FDCWD, fifo, O_RDONLY);
	else if (strcmp(name, "ppoll") == 0)
		syscall(SYS_ppoll, &watched, 1, NULL, NULL, 0);
	else
		syscall(SYS_nanosleep, &day, NULL);
	errx(1, "%s returned", (char *)name);
}

int main(int argc, char **argv)
{
	int ends[2];

	CHECK(argc == 2 && pipe(ends) == 0 && dup2(ends[0], QUIET_FD) == QUIET_FD);
	fifo = argv[1];
	start_thread(block, "read");
	start_thread(block, "futex");
	start_thread(block, "openat");
	start_thread(block, "ppoll");
	say("ready\n");
	block("nanosleep");
}
