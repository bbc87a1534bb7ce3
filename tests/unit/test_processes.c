/* Which processes are read, by a made-up board of activity and real children. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/io.h"
#include "live/metrics/processes.h"
#include "unit.h"

#define CHILDREN (4 * MIN_SPOT_CHECKS)
#define CPUS 2
#define SHARED_BYTES (4 * MIB)

struct scene {
	struct activity_board board;
	struct activity activity;
	struct process_reader reader;
	struct watch_list children;
	uint64_t now_ns;
	int shared_fd; /* every child has it mapped, so it can be taken from them as they sleep */
};

static void stop_with_memory(int fd)
{
	if (mmap(NULL, SHARED_BYTES, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0) != MAP_FAILED)
		raise(SIGSTOP);
	_exit(0);
}

static uint64_t resident_bytes(uint32_t pid)
{
	char path[32], text[128];

	snprintf(path, sizeof(path), "/proc/%u/statm", pid);
	if (io__read_file(path, text, sizeof(text)) <= 0)
		return 0;
	return strtoull(strchr(text, ' '), NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
}

static uint64_t true_total(const struct scene *scene)
{
	uint64_t total = 0;

	vector__for_each (&scene->children, child)
		total += resident_bytes(child->pid);
	return total;
}

/* With no time passed, no sleeper is checked. */
static struct metrics take_reading(struct scene *scene, uint64_t passed_ns)
{
	struct metrics metrics = { .end_ns = scene->now_ns += passed_ns };

	activity__take(&scene->board, CPUS, &scene->activity);
	assert_true(process_reader__read(&scene->reader, &scene->activity, &metrics));
	return metrics;
}

static int set_up(void **state)
{
	struct scene *scene = *state = calloc(1, sizeof(*scene));

	assert_non_null(scene);
	scene->shared_fd = memfd_create("shared", 0);
	assert_int_equal(ftruncate(scene->shared_fd, SHARED_BYTES), 0);
	for (uint32_t i = 1; i <= CHILDREN; i++) {
		pid_t pid = fork();
		struct watched_process child = { .pid = (uint32_t)pid, .kernel_pid = i };

		if (!pid)
			stop_with_memory(scene->shared_fd);
		assert_true(pid > 0 && waitpid(pid, NULL, WUNTRACED) == pid);
		assert_int_equal(vector__append(&scene->children, child), 0);
	}
	assert_int_equal(process_reader__watch(&scene->reader, &scene->children), 0);
	assert_int_equal(take_reading(scene, 1).values[TARGETS_RSS], true_total(scene));
	return 0;
}

static int tear_down(void **state)
{
	struct scene *scene = *state;

	vector__for_each (&scene->children, child) {
		kill((pid_t)child->pid, SIGKILL);
		waitpid((pid_t)child->pid, NULL, 0);
	}
	close(scene->shared_fd);
	vector__free(&scene->children);
	process_reader__free(&scene->reader);
	free(scene);
	return 0;
}

/* Every child shrinks by the same amount, so a total tells how many have been read since. */
static uint64_t shrink_all(struct scene *scene)
{
	uint64_t before = true_total(scene);

	assert_int_equal(ftruncate(scene->shared_fd, 0), 0);
	return before;
}

static uint64_t count_read(struct scene *scene, uint64_t before, uint64_t passed_ns)
{
	uint64_t after = take_reading(scene, passed_ns).values[TARGETS_RSS];

	return (before - after + SHARED_BYTES / 2) / SHARED_BYTES;
}

static void those_that_left_a_cpu_or_are_on_one_are_read(void **state)
{
	struct scene *scene = *state;
	uint64_t before = shrink_all(scene);

	assert_int_equal(count_read(scene, before, 0), 0);
	scene->board.has_run[3] = true;
	assert_int_equal(count_read(scene, before, 0), 1);
	assert_false(scene->board.has_run[3]);
	scene->board.occupants[1].pid = 4;
	assert_int_equal(count_read(scene, before, 0), 2);
	scene->board.occupants[0].found_pid = 5;
	assert_int_equal(count_read(scene, before, 0), 3);
	assert_int_equal(count_read(scene, before, 0), 3);
	assert_true(activity__has_run(&scene->activity, 4 + ACTIVITY_FLAGS));
	assert_false(activity__has_run(&scene->activity, 3));
}

static void a_new_list_has_only_the_new_and_the_unfollowed_read(void **state)
{
	struct scene *scene = *state;
	uint64_t before = shrink_all(scene);

	scene->children.items[0].kernel_pid = 0;
	scene->children.items[1].kernel_pid = CHILDREN + 1;
	assert_int_equal(process_reader__watch(&scene->reader, &scene->children), 0);
	assert_int_equal(count_read(scene, before, 0), 2);
}

static void checks_of_sleepers_spread_once_they_find_a_change(void **state)
{
	struct scene *scene = *state;
	uint64_t before = shrink_all(scene);

	assert_in_range(count_read(scene, before, NS_PER_S), MIN_SPOT_CHECKS - 1, MIN_SPOT_CHECKS);
	assert_int_equal(count_read(scene, before, NS_PER_S), CHILDREN);
}

static pid_t make_zombie_that_wrote(void)
{
	pid_t pid = fork();
	siginfo_t ended;

	if (!pid)
		_exit(write(open("/var/tmp", O_TMPFILE | O_WRONLY, 0600), "x", 1) != 1);
	assert_int_equal(waitid(P_PID, (id_t)pid, &ended, WEXITED | WNOWAIT), 0);
	return pid;
}

/* The test's own process is watched throughout, and has the kernel pid 1. */
static pid_t watch_zombie(struct scene *scene, bool stays_listed)
{
	pid_t zombie = make_zombie_that_wrote();
	struct watched_process both[] = { { (uint32_t)getpid(), 1, true },
					  { (uint32_t)zombie, 2, false } };

	assert_int_equal(process_reader__watch(&scene->reader, &(struct watch_list){ both, 2, 2 }),
			 0);
	assert_true(take_reading(scene, 0).values[TARGETS_WRITE_BYTES] > 0);
	assert_int_equal(process_reader__watch(&scene->reader,
					       &(struct watch_list){ both, 1 + stays_listed, 2 }),
			 0);
	return zombie;
}

static void assert_no_writes(struct scene *scene, int readings)
{
	while (readings--)
		assert_int_equal(take_reading(scene, 0).values[TARGETS_WRITE_BYTES], 0);
}

static void a_reaped_childs_writes_count_once(void **state)
{
	struct scene *scene = *state;

	for (int stays_listed = 0; stays_listed < 2; stays_listed++) {
		pid_t zombie = watch_zombie(scene, stays_listed);

		assert_no_writes(scene, 3);
		assert_int_equal(waitpid(zombie, NULL, 0), zombie);
		scene->board.has_run[1] = true;
		assert_no_writes(scene, 3);
	}
}

static void they_count_once_if_the_parent_is_read_a_reading_later(void **state)
{
	struct scene *scene = *state;
	pid_t zombie = watch_zombie(scene, false);

	assert_int_equal(waitpid(zombie, NULL, 0), zombie);
	assert_no_writes(scene, 1);
	scene->board.has_run[1] = true;
	assert_no_writes(scene, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(those_that_left_a_cpu_or_are_on_one_are_read,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_new_list_has_only_the_new_and_the_unfollowed_read,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(checks_of_sleepers_spread_once_they_find_a_change,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_reaped_childs_writes_count_once, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(
			they_count_once_if_the_parent_is_read_a_reading_later, set_up, tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
