/* Calls that stay open in great numbers, or that never return. The first argument picks which. */
#include "../workloads/workload.h"

#define PROBED __attribute__((noinline, used))

struct node {
	long (*visit)(struct node *node);
};

static volatile long sink;
static pthread_barrier_t all_inside;

PROBED void nest(long depth, void (*innermost)(void))
{
	if (depth > 1)
		nest(depth - 1, innermost);
	else
		innermost();
	sink++;
}

/* It jumps through a pointer, and so gets the kernel's return probe. */
PROBED long dispatch(struct node *node)
{
	return node->visit(node);
}

static long visit_next(struct node *node)
{
	sink = dispatch(node + 1);
	return sink;
}

static long visit_last(struct node *node)
{
	return node != NULL;
}

static void meet(void)
{
	pthread_barrier_wait(&all_inside);
	usleep(100000);
}

static void *nest_and_meet(void *depth)
{
	nest((long)depth, meet);
	return NULL;
}

static void quit(void)
{
	_exit(0);
}

static void nap_and_quit(void)
{
	usleep(200000);
	quit();
}

static void nap_and_exec(void)
{
	usleep(200000);
	execlp("true", "true", NULL);
}

static void run_crowd(long count, long depth)
{
	pthread_t threads[count];

	pthread_barrier_init(&all_inside, NULL, (unsigned int)count);
	for (long i = 0; i < count; i++)
		threads[i] = start_thread(nest_and_meet, (void *)depth);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void run_chain(long length)
{
	struct node nodes[length];

	for (long i = 0; i < length; i++)
		nodes[i].visit = i + 1 < length ? visit_next : visit_last;
	sink = dispatch(nodes);
}

/* Together the children leave more calls behind than the kernel has room for. */
static void run_quitters(void)
{
	for (int i = 0; i < 700; i++) {
		if (fork() == 0)
			nest(100, quit);
		wait(NULL);
		usleep(i % 100 ? 0 : 200000);
	}
}

int main(int argc, char **argv)
{
	if (strcmp(argv[1], "crowd") == 0)
		run_crowd(number_arg(argc, argv, 2), number_arg(argc, argv, 3));
	else if (strcmp(argv[1], "chain") == 0)
		run_chain(number_arg(argc, argv, 2));
	else if (strcmp(argv[1], "quitters") == 0)
		nest(1, run_quitters);
	else
		nest(3, strcmp(argv[1], "exec") == 0 ? nap_and_exec : nap_and_quit);
	return 0;
}
