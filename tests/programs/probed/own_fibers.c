/* Two fibers with a hand-written switch, which no symbol gives away, beside plain nested calls. */
#include <stdio.h>

#define PROBED __attribute__((noipa, used))

static volatile long sink;
static void *stack_pointers[2];

void hop(void **save, void *resume);

/* It keeps no registers, so its callers must have nothing in them. */
#ifdef __x86_64__
#define HOP "mov %rsp, (%rdi); mov %rsi, %rsp; ret"
#else
#define HOP                                                                              \
	"stp x30, x29, [sp, -16]!; mov x2, sp; str x2, [x0]; mov sp, x1; ldp x30, x29, " \
	"[sp], 16; ret"
#endif
__asm__(".text; .globl hop; .type hop, %function; hop: " HOP "; .size hop, . - hop");

PROBED void leave_first(void)
{
	hop(&stack_pointers[0], stack_pointers[1]);
	sink++;
}

PROBED void leave_second(void)
{
	hop(&stack_pointers[1], stack_pointers[0]);
	sink++;
}

static void run_second(void)
{
	for (;;)
		leave_second();
}

PROBED long inner(long number)
{
	return sink = number * 2;
}

PROBED long outer(long number)
{
	return sink = inner(number) + inner(number + 1);
}

int main(void)
{
	static _Alignas(16) void *stack[8192];
	static int turns;

	stack[8000] = (void *)run_second;
	stack_pointers[1] = &stack[8000];
	for (turns = 0; turns < 10; turns++) {
		leave_first();
		outer(turns);
	}
	printf("%d turns\n", turns);
	return 0;
}
