/* Functions as a compiler copies and splits them. The symbols are named by hand, to be sure of it.
 */
#include "../workloads/workload.h"

#define PROBED __attribute__((noinline, used))

static volatile long sink;

long scale_copy(long number) __asm__("scale.constprop.0");
long scale_reduced(long number) __asm__("scale.isra.0");
long jumps_part(long number) __asm__("jumps.part.0");
long calls_part(long depth) __asm__("calls.part.0");

PROBED long scale(long factor, long number)
{
	return sink = factor * number;
}

PROBED long scale_copy(long number)
{
	return sink = 3 * number;
}

PROBED long scale_reduced(long number)
{
	return sink = 5 * number;
}

PROBED long jumps_part(long number)
{
	call_getppid(1);
	return sink = number;
}

PROBED long jumps(long number)
{
	return number ? jumps_part(number) : 0;
}

/* It recurses through an inlined copy of its head. */
PROBED long calls_part(long depth)
{
	call_getppid(1);
	sink = depth > 1 ? calls_part(depth - 1) : 0;
	return sink;
}

PROBED long calls(long depth)
{
	sink = depth ? calls_part(depth) : 0;
	return sink + 1;
}

int main(int argc, char **argv)
{
	long one = argc;

	(void)argv;
	for (int i = 0; i < 10; i++) {
		sink = scale(one + 6, one) + scale_copy(one) + scale_reduced(one);
		sink = jumps(one - 1) + jumps(one) + jumps_part(one);
		sink = calls(one - 1) + calls(one + 1) + calls_part(one);
	}
	return 0;
}
