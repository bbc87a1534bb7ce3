/* Three threads each take one mutex and then the next one's. It prints their ids, in that order. */
#include "workload.h"

#define DINERS 3

static pthread_mutex_t forks[DINERS];
static pthread_barrier_t all_hold_one;
static pid_t tids[DINERS];

static void *dine(void *argument)
{
	size_t seat = (size_t)((pid_t *)argument - tids);

	tids[seat] = gettid();
	pthread_mutex_lock(&forks[seat]);
	pthread_barrier_wait(&all_hold_one);
	pthread_mutex_lock(&forks[(seat + 1) % DINERS]);
	return NULL;
}

int main(void)
{
	pthread_t last = 0;

	wait_for_go();
	pthread_barrier_init(&all_hold_one, NULL, DINERS + 1);
	for (size_t seat = 0; seat < DINERS; seat++)
		last = start_thread(dine, &tids[seat]);
	pthread_barrier_wait(&all_hold_one);
	say("%d %d %d\n", tids[0], tids[1], tids[2]);
	return pthread_join(last, NULL);
}
