/*
 * Installs a seccomp filter that refuses some calls and kills for the kernel's own probe calls.
 * Then it makes the refused calls, or with arguments runs those as a command.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>

#include "workload.h"

#define URETPROBE_NR 335

#define ANSWER(nr, action) BPF_JUMP(BPF_JMP | BPF_JEQ, nr, 0, 1), BPF_STMT(BPF_RET, action)

static void on_trap(int number)
{
	(void)number;
}

int main(int argc, char **argv)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		ANSWER(SYS_getpgid, SECCOMP_RET_ERRNO | EPERM),
		ANSWER(SYS_mkdirat, SECCOMP_RET_ERRNO | EACCES),
		ANSWER(SYS_fchmod, SECCOMP_RET_ERRNO | ENOENT),
		ANSWER(SYS_sync, SECCOMP_RET_ERRNO),
		ANSWER(SYS_getsid, SECCOMP_RET_TRAP),
		ANSWER(URETPROBE_NR, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(code) / sizeof(code[0]), code };

	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
	if (argc > 1)
		CHECK(execvp(argv[1], argv + 1) == 0);
	signal(SIGSYS, on_trap);
	fork();
	/*
	 * A refused call never reads its path, so one on an untouched page would be unknown.
	 * On arm64 an inherited page counts as untouched, so each process writes its own.
	 */
	char path[] = "/refused";

	for (int i = 0; i < 50; i++) {
		CHECK(syscall(SYS_getpgid, 0) < 0);
		CHECK(syscall(SYS_mkdirat, AT_FDCWD, path, 0) < 0);
		CHECK(syscall(SYS_fchmod, 99, 0) < 0);
		CHECK(syscall(SYS_sync) == 0);
		syscall(SYS_getsid, 1);
		CHECK(chdir("/dev/null") < 0);
	}
	wait(NULL);
	return 0;
}
