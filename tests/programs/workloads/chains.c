/*
 * `chains SCENE CAUSE_MS BYSTANDER_MS` plants a delay in a thread named "cause", beside a thread
 * named "bystander" that nothing waits for long. The scene is the span "job", and its length in
 * microseconds is printed.
 */
#include <linux/perf_event.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/socket.h>

#include "weft.h"
#include "workload.h"

#define CONVOY_THREADS 4
#define CONVOY_ROUNDS 10
#define POOL_THREADS 2
#define POOL_JOBS 6
#define HOPS 40

static long cause_us, bystander_us;
static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static atomic_bool is_over, is_held;
static int channel[2];

static void name_thread(const char *name)
{
	prctl(PR_SET_NAME, name);
}

static __attribute__((noinline)) void rebuild_index(long us)
{
	compute_us(us);
}

/* It is busier than any other thread, though at a priority that keeps none waiting. */
static void *stand_by(void *unused)
{
	name_thread("bystander");
	CHECK(sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){ 0 }) == 0);
	for (long us = 0; us < bystander_us && !is_over; us += 1000)
		compute_us(1000);
	return unused;
}

static void *sleep_as_cause(void *unused)
{
	name_thread("cause");
	usleep((useconds_t)cause_us);
	return unused;
}

static void *compute_as_cause(void *unused)
{
	name_thread("cause");
	rebuild_index(cause_us);
	return unused;
}

/* Here the main thread's own sleep is the bystander. */
static void join(void)
{
	pthread_t worker = start_thread(sleep_as_cause, NULL);

	usleep((useconds_t)bystander_us);
	pthread_join(worker, NULL);
}

static void compute(void)
{
	pthread_join(start_thread(compute_as_cause, NULL), NULL);
}

static void *beat(void *unused)
{
	name_thread("heartbeat");
	usleep((useconds_t)cause_us);
	pthread_mutex_lock(&ledger);
	is_held = true;
	usleep(5000);
	pthread_mutex_unlock(&ledger);
	return unused;
}

static void heartbeat(void)
{
	start_thread(beat, NULL);
	name_thread("cause");
	while (!is_held)
		compute_us(100);
	pthread_mutex_lock(&ledger);
}

static void *take_turns(void *unused)
{
	name_thread("cause");
	for (int round = 0; round < CONVOY_ROUNDS; round++) {
		pthread_mutex_lock(&ledger);
		usleep((useconds_t)(cause_us / CONVOY_THREADS / CONVOY_ROUNDS));
		pthread_mutex_unlock(&ledger);
		usleep(200);
	}
	return unused;
}

static void convoy(void)
{
	pthread_t threads[CONVOY_THREADS];

	for (int i = 0; i < CONVOY_THREADS; i++)
		threads[i] = start_thread(take_turns, NULL);
	for (int i = 0; i < CONVOY_THREADS; i++)
		pthread_join(threads[i], NULL);
}

static int jobs_submitted, jobs_taken;
static bool is_answered;
static pthread_cond_t answered = PTHREAD_COND_INITIALIZER;

/* The last job is the request, which needs no time. */
static void *serve_pool(void *unused)
{
	name_thread("cause");
	pthread_mutex_lock(&ledger);
	for (;;) {
		while (jobs_taken == jobs_submitted)
			pthread_cond_wait(&changed, &ledger);
		if (++jobs_taken > POOL_JOBS)
			break;
		pthread_mutex_unlock(&ledger);
		usleep((useconds_t)(cause_us * POOL_THREADS / POOL_JOBS));
		pthread_mutex_lock(&ledger);
	}
	weft_done("query", 1);
	is_answered = true;
	pthread_mutex_unlock(&ledger);
	pthread_cond_signal(&answered);
	return unused;
}

static void pool(void)
{
	jobs_submitted = POOL_JOBS;
	for (int i = 0; i < POOL_THREADS; i++)
		start_thread(serve_pool, NULL);
	usleep(5000);
	weft_span_begin("request");
	weft_submit("query", 1);
	pthread_mutex_lock(&ledger);
	jobs_submitted++;
	pthread_cond_signal(&changed);
	while (!is_answered)
		pthread_cond_wait(&answered, &ledger);
	weft_span_end("request");
}

/* Unlike a thread's CPU time, it goes on while a hypervisor has taken the CPU away. */
static int start_task_clock(void)
{
	struct perf_event_attr clock = { .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(clock),
					 .config = PERF_COUNT_SW_TASK_CLOCK };
	int fd = (int)syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0);

	CHECK(fd >= 0);
	return fd;
}

static long task_clock_us(int clock)
{
	uint64_t ns;

	CHECK(read(clock, &ns, sizeof(ns)) == sizeof(ns));
	return (long)(ns / 1000);
}

/* It writes CAUSE_MS MiB, and prints for how long the fsync kept it off the CPU. */
static void *flush_journal(void *unused)
{
	static char block[1 << 20];
	int fd = open("journal", O_WRONLY | O_CREAT, 0600);
	int task_clock = start_task_clock();
	long start_us, cpu_us;

	name_thread("cause");
	memset(block, 'x', sizeof(block));
	for (long i = 0; i < cause_us / 1000; i++)
		CHECK(write(fd, block, sizeof(block)) == sizeof(block));
	start_us = clock_us(CLOCK_MONOTONIC);
	cpu_us = task_clock_us(task_clock);
	CHECK(fsync(fd) == 0);
	cpu_us = task_clock_us(task_clock) - cpu_us;
	say("%ld\n", clock_us(CLOCK_MONOTONIC) - start_us - cpu_us);
	return unused;
}

static void flush(void)
{
	pthread_join(start_thread(flush_journal, NULL), NULL);
}

static void pass_byte(int from, int to)
{
	char byte = 0;

	CHECK(to < 0 || write(to, &byte, 1) == 1);
	CHECK(from < 0 || read(from, &byte, 1) == 1);
}

static void *produce(void *unused)
{
	sleep_as_cause(NULL);
	pass_byte(-1, channel[1]);
	pause();
	return unused;
}

static void consume(void)
{
	start_thread(produce, NULL);
	usleep((useconds_t)bystander_us);
	pass_byte(channel[0], -1);
}

static void data(void)
{
	CHECK(pipe(channel) == 0);
	consume();
}

static void pair(void)
{
	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, channel) == 0);
	consume();
}

/* It has been at other work all along, and is 20 ms from done when the request comes. */
static void *serve_late(void *unused)
{
	name_thread("server");
	usleep((useconds_t)cause_us + 20000);
	pass_byte(channel[1], -1);
	pass_byte(-1, channel[1]);
	return unused;
}

static void reply(void)
{
	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, channel) == 0);
	start_thread(serve_late, NULL);
	sleep_as_cause(NULL);
	pass_byte(channel[0], channel[0]);
}

static void *drain_slowly(void *unused)
{
	static char bytes[1 << 16];

	sleep_as_cause(NULL);
	while (read(channel[0], bytes, sizeof(bytes)) > 0)
		continue;
	return unused;
}

static void room(void)
{
	static char bytes[1 << 17];

	CHECK(pipe(channel) == 0);
	start_thread(drain_slowly, NULL);
	usleep((useconds_t)bystander_us);
	CHECK(write(channel[1], bytes, sizeof(bytes)) == sizeof(bytes));
}

/* In the last three, only one thread has work at a time. Every definition of a path agrees on them.
 */
static void *answer_pipe(void *pipes)
{
	name_thread("cause");
	for (int hop = 0; hop < HOPS; hop++) {
		pass_byte(channel[0], -1);
		compute_us(cause_us / HOPS);
		pass_byte(-1, ((int *)pipes)[1]);
	}
	return NULL;
}

static void pipes(void)
{
	int back[2];

	CHECK(pipe(channel) == 0 && pipe(back) == 0);
	start_thread(answer_pipe, back);
	for (int hop = 0; hop < HOPS; hop++) {
		compute_us(bystander_us / HOPS);
		pass_byte(back[0], channel[1]);
	}
}

static void alternate(int own_turn, long us)
{
	static atomic_int turn;

	for (int hop = 0; hop <= HOPS - own_turn; hop++) {
		pthread_mutex_lock(&ledger);
		while (turn != own_turn)
			pthread_cond_wait(&changed, &ledger);
		pthread_mutex_unlock(&ledger);
		compute_us(us / HOPS);
		pthread_mutex_lock(&ledger);
		turn = !own_turn;
		pthread_mutex_unlock(&ledger);
		pthread_cond_signal(&changed);
	}
}

static void *alternate_as_cause(void *unused)
{
	name_thread("cause");
	alternate(1, cause_us);
	return unused;
}

static void futexes(void)
{
	start_thread(alternate_as_cause, NULL);
	alternate(0, bystander_us);
}

static void forks(void)
{
	bool is_first = true;

	for (int depth = 0; depth < 3 && !fork(); depth++)
		is_first = false;
	wait(NULL);
	compute_us(is_first ? bystander_us : cause_us);
	if (!is_first)
		_exit(0);
}

static const struct scene {
	const char *name;
	void (*play)(void);
	bool has_busy_bystander;
} scenes[] = {
	{ "join", join, false },    { "compute", compute, true }, { "heartbeat", heartbeat, false },
	{ "convoy", convoy, true }, { "pool", pool, true },	  { "fsync", flush, true },
	{ "data", data, false },    { "pair", pair, false },	  { "reply", reply, false },
	{ "room", room, false },    { "pipes", pipes, false },	  { "futexes", futexes, false },
	{ "forks", forks, false },
};

int main(int argc, char **argv)
{
	const struct scene *scene = scenes;
	long start_us;

	cause_us = number_arg(argc, argv, 2) * 1000;
	bystander_us = number_arg(argc, argv, 3) * 1000;
	while (strcmp(scene->name, argv[1]) != 0)
		CHECK(++scene < scenes + sizeof(scenes) / sizeof(*scenes));
	if (scene->has_busy_bystander)
		start_thread(stand_by, NULL);
	start_us = clock_us(CLOCK_MONOTONIC);
	weft_span_begin("job");
	scene->play();
	weft_span_end("job");
	is_over = true;
	printf("%ld\n", clock_us(CLOCK_MONOTONIC) - start_us);
	return 0;
}
