/* A signal handler on a stack above the thread's, which calls while another call is open. */
#include <signal.h>
#include <sys/mman.h>

#include "../workloads/workload.h"

#define PROBED __attribute__((noinline, used))
#define PAGE 65536

static char *locked;
static volatile size_t sink;

PROBED void measures(const char *text)
{
	sink = strlen(text);
	sink++;
}

static void on_fault(int number)
{
	(void)number;
	mprotect(locked, PAGE, PROT_READ);
	measures(locked);
}

int main(void)
{
	char stack[PAGE];
	struct sigaction action = { .sa_handler = on_fault, .sa_flags = SA_ONSTACK };

	CHECK(sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL) == 0);
	CHECK(sigaction(SIGSEGV, &action, NULL) == 0);
	locked = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	measures(locked);
	say("finished\n");
	return 0;
}
