/*
 * Functions that call the C library. The one that runs says whether its return address has been
 * replaced, as a return probe does.
 */
#include <dlfcn.h>

#include "../workloads/workload.h"

#define PROBED __attribute__((noinline, used))

static volatile size_t sink;
static void *volatile returns_to;
static size_t (*volatile pointer)(const char *text) = strlen;

PROBED void measures(const char *text)
{
	sink = strlen(text);
	returns_to = __builtin_return_address(0);
}

PROBED void measures_by_pointer(const char *text)
{
	sink = pointer(text);
	sink++;
}

static int compare(const void *a, const void *b)
{
	return *(const char *)a - *(const char *)b;
}

PROBED void sorts(char *text)
{
	qsort(text, strlen(text), 1, compare);
	sink++;
}

/* With _FORTIFY_SOURCE, too long a text aborts. */
PROBED void fills(const char *text)
{
	char local[8];

	memcpy(local, text, strlen(text) + 1);
	sink = strlen(local + 1);
}

int main(int argc, char **argv)
{
	Dl_info caller;

	if (argc > 1 && strcmp(argv[1], "wait") == 0)
		wait_for_go();
	measures(argv[0]);
	say(dladdr(returns_to, &caller) ? "kept\n" : "replaced\n");
	if (argc > 2)
		fills(argv[2]);
	return 0;
}
