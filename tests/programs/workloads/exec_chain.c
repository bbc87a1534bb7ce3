/* `exec_chain COUNT`: a second thread execs this program again, COUNT times. */
#include "workload.h"

static char *program, remaining[24];

static void *exec_again(void *unused)
{
	(void)unused;
	execl(program, program, remaining, (char *)NULL);
	err(1, "exec");
}

int main(int argc, char **argv)
{
	long count = number_arg(argc, argv, 1);

	call_getppid(1);
	if (!count) {
		say("%d\n", getpid());
		return 0;
	}
	program = argv[0];
	snprintf(remaining, sizeof(remaining), "%ld", count - 1);
	start_thread(exec_again, NULL);
	/* The leader is sometimes gone already, and sometimes killed by the exec. */
	if (count % 3 == 0)
		syscall(SYS_exit, 0);
	for (;;)
		pause();
}
