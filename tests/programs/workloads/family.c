/* Threads and processes, each with its own count of calls: "NAME TID PID PARENT COUNT". */
#include "workload.h"

struct member {
	const char *name;
	long count;
};

static pid_t parent;

static void *live(void *argument)
{
	const struct member *member = argument;

	prctl(PR_SET_NAME, member->name);
	call_getppid(member->count);
	say("%s %d %d %d %ld\n", member->name, gettid(), getpid(), parent, member->count);
	return NULL;
}

static pid_t fork_member(void)
{
	pid_t self = getpid(), child = fork();

	if (child == 0)
		parent = self;
	return child;
}

static void run_child(void)
{
	pthread_t thread = start_thread(live, &(struct member){ "child-thread", 400 });

	pthread_join(thread, NULL);
	if (fork_member() == 0) {
		live(&(struct member){ "grandchild", 500 });
		_exit(0);
	}
	live(&(struct member){ "child", 300 });
	wait(NULL);
	_exit(0);
}

int main(int argc, char **argv)
{
	struct member first = { "first", 1000 }, second = { "second", 2000 };
	pthread_t threads[2];
	char self[16];

	if (argc == 3) {
		parent = (pid_t)number_arg(argc, argv, 2);
		live(&(struct member){ "vforked", 600 });
		return 0;
	}
	if (argc == 2)
		wait_for_go();
	if (fork_member() == 0)
		run_child();
	threads[0] = start_thread(live, &first);
	threads[1] = start_thread(live, &second);
	snprintf(self, sizeof(self), "%d", getpid());
	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): it is under test */
	if (vfork() == 0) {
		execl(argv[0], "family", "vforked", self, (char *)NULL);
		_exit(1);
	}
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
	live(&(struct member){ "root", 100 });
	while (wait(NULL) > 0)
		continue;
	return 0;
}
