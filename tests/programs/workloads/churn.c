/* Named workers live for a millisecond each, until standard input closes. */
#include <poll.h>

#include "workload.h"

static void *work(void *unused)
{
	prctl(PR_SET_NAME, "worker");
	usleep(1000);
	return unused;
}

int main(void)
{
	struct pollfd input = { STDIN_FILENO, POLLIN, 0 };

	say("ready\n");
	while (poll(&input, 1, 0) == 0) {
		pthread_t threads[4];

		for (int i = 0; i < 4; i++)
			threads[i] = start_thread(work, NULL);
		for (int i = 0; i < 4; i++)
			pthread_join(threads[i], NULL);
	}
	return 0;
}
