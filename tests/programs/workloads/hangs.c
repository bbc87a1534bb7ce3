/* `hangs SCENE`: hangs in a known way. Each actor prints its role and its id, and then blocks. */
#include <stdbool.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <time.h>

#include "workload.h"

#define NAMED __attribute__((noinline))
#define POOL_SIZE 300
#define POOL_STACK_SIZE (128 * 1024L)

pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, ledger = PTHREAD_MUTEX_INITIALIZER,
		journal = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t work_arrived = PTHREAD_COND_INITIALIZER;

struct actor {
	const char *role;
	pthread_mutex_t *held, *wanted;
	bool gives_up;
};

static struct shared {
	pthread_barrier_t all_hold;
	pthread_mutex_t mutexes[2];
} * shared;

static void introduce(const char *role)
{
	prctl(PR_SET_NAME, role);
	say("%s %d\n", role, gettid());
}

static void share(unsigned actors)
{
	pthread_barrierattr_t barrier;
	pthread_mutexattr_t mutex;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	CHECK(shared != MAP_FAILED);
	pthread_barrierattr_init(&barrier);
	pthread_barrierattr_setpshared(&barrier, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&shared->all_hold, &barrier, actors);
	pthread_mutexattr_init(&mutex);
	pthread_mutexattr_setpshared(&mutex, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(&shared->mutexes[0], &mutex);
	pthread_mutex_init(&shared->mutexes[1], &mutex);
}

static NAMED void *take_both(void *argument)
{
	const struct actor *actor = argument;
	struct timespec tomorrow = { time(NULL) + 86400, 0 };

	pthread_mutex_lock(actor->held);
	pthread_barrier_wait(&shared->all_hold);
	introduce(actor->role);
	if (actor->gives_up)
		pthread_mutex_timedlock(actor->wanted, &tomorrow);
	else
		pthread_mutex_lock(actor->wanted);
	errx(1, "%s got its mutex", actor->role);
}

static void three_mutexes(bool gives_up)
{
	struct actor actors[] = { { "first", &accounts, &ledger, false },
				  { "second", &ledger, &journal, false },
				  { "third", &journal, &accounts, gives_up } };
	pthread_t last;

	share(3);
	for (int i = 0; i < 3; i++)
		last = start_thread(take_both, &actors[i]);
	pthread_join(last, NULL);
}

static void shared_mutexes(void)
{
	int is_child;

	share(2);
	is_child = fork() == 0;
	take_both(&(struct actor){ is_child ? "child" : "parent", &shared->mutexes[is_child],
				   &shared->mutexes[!is_child], false });
}

static void *rest(void *role)
{
	introduce(role);
	pause();
	return NULL;
}

/* The kernel refuses a ring of classic fcntl locks, but not one of locks on descriptions. */
static void lock_file(int which, bool by_range)
{
	struct flock range = { .l_type = F_WRLCK, .l_start = 10L * which, .l_len = 10 };
	int fd = open(which && !by_range ? "b.lock" : "a.lock", O_RDWR | O_CREAT, 0600);

	CHECK((by_range ? fcntl(fd, which ? F_SETLKW : F_OFD_SETLKW, &range)
			: flock(fd, LOCK_EX)) == 0);
}

static void file_locks(bool by_range, bool has_spare_thread)
{
	int is_child;

	share(2);
	is_child = fork() == 0;
	lock_file(is_child, by_range);
	if (is_child && has_spare_thread)
		start_thread(rest, "spare");
	pthread_barrier_wait(&shared->all_hold);
	introduce(is_child ? "child" : "parent");
	lock_file(!is_child, by_range);
}

static NAMED void flood(int fd)
{
	static const char bytes[4096];

	introduce("child");
	for (;;)
		CHECK(write(fd, bytes, sizeof(bytes)) > 0);
}

/* It leaves its family, as a daemon does. */
static void start_orphan(void)
{
	pid_t middle = fork();

	if (middle)
		waitpid(middle, NULL, 0);
	else if (fork())
		_exit(0);
	else
		rest("spare");
}

static void full_pipe(const char *scene)
{
	int ends[2];
	pid_t child;

	CHECK(pipe(ends) == 0);
	child = fork();
	close(ends[child != 0]);
	if (!child)
		flood(ends[1]);
	if (strcmp(scene, "spare-reader") == 0 && fork() == 0)
		rest("spare");
	if (strcmp(scene, "orphan-reader") == 0)
		start_orphan();
	introduce("parent");
	waitpid(child, NULL, 0);
}

static NAMED void *await_work(void *unused)
{
	pthread_mutex_lock(&accounts);
	for (;;)
		pthread_cond_wait(&work_arrived, &accounts);
	return unused;
}

static void pool(void)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, POOL_STACK_SIZE);
	for (int i = 0; i < POOL_SIZE; i++)
		CHECK(pthread_create(&thread, &small, await_work, NULL) == 0);
	introduce("spinner");
	for (;;)
		__asm__ volatile("");
}

static void *leave_locked(void *role)
{
	pthread_mutex_lock(&accounts);
	introduce(role);
	return NULL;
}

static void lost_owner(void)
{
	pthread_join(start_thread(leave_locked, "leaver"), NULL);
	introduce("parent");
	pthread_mutex_lock(&accounts);
}

/* The parent of a vfork sleeps uninterruptibly. */
static void held_by_vfork(void)
{
	introduce("parent");
	/* NOLINTBEGIN(*vfork*,*Vfork*) */
	if (vfork() == 0)
		_exit(pause());
	/* NOLINTEND(*vfork*,*Vfork*) */
}

int main(int argc, char **argv)
{
	const char *scene = argc == 2 ? argv[1] : "";

	if (strcmp(scene, "mutexes") == 0 || strcmp(scene, "timed") == 0)
		three_mutexes(strcmp(scene, "timed") == 0);
	else if (strcmp(scene, "shared") == 0)
		shared_mutexes();
	else if (strcmp(scene, "flocks") == 0 || strcmp(scene, "spare-thread") == 0)
		file_locks(false, strcmp(scene, "spare-thread") == 0);
	else if (strcmp(scene, "ranges") == 0)
		file_locks(true, false);
	else if (strcmp(scene, "pipe") == 0 || strstr(scene, "-reader"))
		full_pipe(scene);
	else if (strcmp(scene, "pool") == 0)
		pool();
	else if (strcmp(scene, "lost-owner") == 0)
		lost_owner();
	else if (strcmp(scene, "vfork") == 0)
		held_by_vfork();
	errx(1, "'%s' did not hang", scene);
}
