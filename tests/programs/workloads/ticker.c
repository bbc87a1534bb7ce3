/* `ticker`: until its input ends, makes a call every millisecond and prints when it had. */
#include <poll.h>
#include <time.h>

#include "workload.h"

int main(void)
{
	struct pollfd input = { STDIN_FILENO, POLLIN, 0 };
	struct timespec now;

	say("ready\n");
	do {
		call_getppid(1);
		clock_gettime(CLOCK_BOOTTIME, &now);
		say("%ld%09ld\n", (long)now.tv_sec, now.tv_nsec);
	} while (poll(&input, 1, 1) == 0);
	return 0;
}
