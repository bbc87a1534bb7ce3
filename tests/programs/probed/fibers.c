/* Two fibers take turns inside a function. */
#include <stdio.h>
#include <ucontext.h>

static volatile long sink;
static ucontext_t contexts[3];

__attribute__((noinline)) void yield_to(int self, int other)
{
	swapcontext(&contexts[self], &contexts[other]);
	sink++;
}

static void run_fiber(int self)
{
	for (int i = 0; i < 10; i++)
		yield_to(self, 3 - self);
}

int main(void)
{
	static char stacks[2][65536];

	for (int i = 1; i <= 2; i++) {
		getcontext(&contexts[i]);
		contexts[i].uc_stack =
			(stack_t){ .ss_sp = stacks[i - 1], .ss_size = sizeof(stacks[0]) };
		contexts[i].uc_link = &contexts[0];
		makecontext(&contexts[i], (void (*)(void))run_fiber, 1, i);
	}
	swapcontext(&contexts[0], &contexts[1]);
	puts("finished");
	return 0;
}
