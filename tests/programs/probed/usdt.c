/* Probes that fire only while their semaphores are raised. */
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

#include "../workloads/workload.h"

#define SEMAPHORE __attribute__((section(".probes"))) volatile unsigned short

SEMAPHORE shop_order__start_semaphore, shop_order__done_semaphore, shop_tick_semaphore,
	shop_limits_semaphore;

int main(int argc, char **argv)
{
	volatile short in_memory = -7;

	(void)argv;
	for (int i = 0; i < 5 * argc; i++) {
		if (shop_order__start_semaphore)
			DTRACE_PROBE2(shop, order__start, i, (const char *)"book");
		call_getppid(1);
		if (shop_order__done_semaphore)
			DTRACE_PROBE(shop, order__done);
	}
	if (shop_tick_semaphore)
		DTRACE_PROBE3(shop, tick, 42, in_memory, -argc);
	DTRACE_PROBE4(shop, limits, 4294967295U, (unsigned char)200, (short)-3, 1L << 40);
	return 0;
}
