#include "live/probes/return_trap.h"

#ifdef __x86_64__

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/util.h"

#define URETPROBE_NR 335
#define FILTERS_ANSWER EDOM

/* The kernel sends SIGILL for a call from outside its trampoline, so the call passed the filter. */
static void on_illegal_instruction(int number)
{
	(void)number;
	_exit(EXIT_SUCCESS);
}

static bool try_under_filter(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ, URETPROBE_NR, 0, 1),
		BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | FILTERS_ANSWER),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};
	bool inherits_filter = prctl(PR_GET_SECCOMP) > 0;
	sigset_t none;

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		  &(struct sock_fprog){ ARRAY_SIZE(code), code }))
		return !inherits_filter;
	signal(SIGILL, on_illegal_instruction);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	return syscall(URETPROBE_NR) >= 0 || errno != FILTERS_ANSWER;
}

/* Under a filter of weft's own, ENOSYS may be that filter's answer. */
static bool kernel_lacks_the_call(void)
{
	return prctl(PR_GET_SECCOMP) <= 0 && syscall(URETPROBE_NR) < 0 && errno == ENOSYS;
}

static bool holds_in_child(bool (*check)(void))
{
	pid_t child = fork();
	int status;

	if (child == 0) {
		/* The call may kill this process, which should leave no core file. */
		prctl(PR_SET_DUMPABLE, 0);
		_exit(check() ? EXIT_SUCCESS : EXIT_FAILURE);
	}
	return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

bool return_trap__passes_seccomp(void)
{
	return holds_in_child(try_under_filter) || holds_in_child(kernel_lacks_the_call);
}

#else

bool return_trap__passes_seccomp(void)
{
	return true;
}

#endif
