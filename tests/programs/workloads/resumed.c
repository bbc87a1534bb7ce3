/* Children in timed waits of each kind, which a stop turns into restart_syscall. */
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <time.h>

#include "workload.h"

/* Each is named after its part of the wait split. */
static const char *const names[] = { "input", "lock",	    "lock-bitset",
				     "sleep", "sleep-left", "sleep-poll" };
#define COUNT (sizeof(names) / sizeof(names[0]))

static void wait_as(const char *name)
{
	struct timespec time = { .tv_sec = 1000000 };
	int word = 0, ends[2];

	CHECK(pipe(ends) == 0);
	if (strcmp(name, "input") == 0)
		poll(&(struct pollfd){ .fd = ends[0], .events = POLLIN }, 1, 1000000);
	else if (strcmp(name, "lock") == 0)
		syscall(SYS_futex, &word, FUTEX_WAIT, 0, &time);
	else if (strcmp(name, "lock-bitset") == 0)
		syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, 0,
			&(struct timespec){ .tv_sec = 1000000000 }, NULL, FUTEX_BITSET_MATCH_ANY);
	else if (strcmp(name, "sleep") == 0)
		clock_nanosleep(CLOCK_MONOTONIC, 0, &time, NULL);
	else if (strcmp(name, "sleep-left") == 0)
		nanosleep(&time, &time);
	else
		poll(NULL, 0, 1000000);
}

static void await_sleep(pid_t child)
{
	char path[64], state = 0;

	snprintf(path, sizeof(path), "/proc/%d/stat", child);
	while (state != 'S') {
		FILE *file = fopen(path, "r");

		CHECK(file && fscanf(file, "%*s %*s %c", &state) == 1);
		fclose(file);
	}
}

int main(void)
{
	pid_t children[COUNT];

	for (size_t i = 0; i < COUNT; i++) {
		children[i] = fork();
		if (!children[i]) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			prctl(PR_SET_NAME, names[i]);
			wait_as(names[i]);
			return 0;
		}
		await_sleep(children[i]);
		kill(children[i], SIGSTOP);
		waitpid(children[i], NULL, WUNTRACED);
		kill(children[i], SIGCONT);
		await_sleep(children[i]);
	}
	wait_for_go();
	usleep(500000);
	return 0;
}
