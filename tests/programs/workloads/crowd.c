/* `crowd COUNT`: that many threads live at once. After the go, each makes one call and ends. */
#include "workload.h"

static pthread_barrier_t start;

static void *live(void *unused)
{
	pthread_barrier_wait(&start);
	call_getppid(1);
	return unused;
}

int main(int argc, char **argv)
{
	long count = number_arg(argc, argv, 1);
	pthread_t *threads = calloc((size_t)count, sizeof(*threads));
	pthread_attr_t small;

	CHECK(threads && pthread_barrier_init(&start, NULL, (unsigned int)count + 1) == 0);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 * 1024);
	for (long i = 0; i < count; i++)
		CHECK(pthread_create(&threads[i], &small, live, NULL) == 0);
	wait_for_go();
	pthread_barrier_wait(&start);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
	return 0;
}
