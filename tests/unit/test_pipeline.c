#include <errno.h>
#include <sched.h>
#include <semaphore.h>

#include "base/pipeline.h"
#include "base/util.h"
#include "unit.h"

#define DEPTH 6
#define JOBS 3000

struct squares {
	uint64_t jobs[DEPTH];
	uint64_t done_by[MAX_PIPELINE_THREADS + 1];
	uint64_t finished, out_of_order;
	sem_t later_job_is_done;
};

static void square(void *context, uint32_t place, uint32_t worker)
{
	struct squares *squares = context;

	if (squares->jobs[place] % 7 == 0)
		sched_yield();
	squares->jobs[place] *= squares->jobs[place];
	squares->done_by[worker]++;
}

static void check_order(void *context, uint32_t place)
{
	struct squares *squares = context;

	squares->out_of_order += squares->jobs[place] != squares->finished * squares->finished;
	squares->finished++;
}

static void run_squares(struct pipeline_config config, uint64_t count)
{
	struct squares squares = { 0 };
	struct pipeline *pipeline;
	uint64_t worked = 0;

	sem_init(&squares.later_job_is_done, 0, 0);
	config.thread_name = "squares";
	config.depth = DEPTH;
	config.context = &squares;
	pipeline = pipeline__create(&config);
	for (uint64_t job = 0; job < count; job++) {
		squares.jobs[pipeline__vacancy(pipeline)] = job;
		pipeline__submit(pipeline);
		while (!config.finish &&
		       pipeline__length(pipeline) > (job + 1 < count ? DEPTH - 1 : 0)) {
			check_order(&squares, pipeline__take(pipeline));
			pipeline__release(pipeline);
		}
	}
	pipeline__drain(pipeline);
	assert_int_equal(squares.finished, count);
	assert_int_equal(squares.out_of_order, 0);
	pipeline__destroy(pipeline);
	for (uint32_t worker = 0; worker <= config.thread_count; worker++)
		worked += squares.done_by[worker];
	assert_int_equal(worked, count);
}

static void jobs_end_in_order_with_any_number_of_threads(void **state)
{
	(void)state;
	for (uint32_t threads = 0; threads <= 8; threads++) {
		struct pipeline_config config = { .thread_count = threads, .work = square };

		run_squares(config, JOBS);
		config.finish = check_order;
		run_squares(config, JOBS);
	}
}

static void square_the_first_last(void *context, uint32_t place, uint32_t worker)
{
	struct squares *squares = context;

	if (place == 0)
		sem_wait(&squares->later_job_is_done);
	square(context, place, worker);
	if (place == DEPTH - 1)
		sem_post(&squares->later_job_is_done);
}

static void a_slow_job_holds_up_no_other_work(void **state)
{
	(void)state;
	run_squares((struct pipeline_config){ .thread_count = 2,
					      .work = square_the_first_last,
					      .finish = check_order },
		    DEPTH);
}

static void the_environment_sets_the_number_of_threads(void **state)
{
	cpu_set_t one;

	(void)state;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	assert_int_equal(sched_setaffinity(0, sizeof(one), &one), 0);
	unsetenv("WEFT_THREADS");
	assert_int_equal(pipeline__thread_count(1, 8), 0);
	setenv("WEFT_THREADS", "5", 1);
	assert_int_equal(pipeline__check_environment(), 0);
	assert_int_equal(pipeline__thread_count(16, 8), 5);
	assert_int_equal(pipeline__thread_count(16, 3), 3);
	setenv("WEFT_THREADS", "65", 1);
	assert_int_equal(pipeline__check_environment(), -EINVAL);
	setenv("WEFT_THREADS", "many", 1);
	assert_int_equal(pipeline__check_environment(), -EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(jobs_end_in_order_with_any_number_of_threads),
		cmocka_unit_test(a_slow_job_holds_up_no_other_work),
		cmocka_unit_test(the_environment_sets_the_number_of_threads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
