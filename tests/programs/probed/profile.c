/* Spends three quarters of its time under `heavy` and a quarter under `light`, then blocks. */
#include <sys/mman.h>
#include <time.h>

#include "../workloads/workload.h"

#define KEPT __attribute__((noinline, used))

static volatile unsigned long sink;

KEPT void spin(long rounds)
{
	volatile unsigned long local = 0;

	for (long i = 0; i < rounds; i++)
		local += (unsigned long)i;
	sink = local;
}

KEPT void heavy(long unit)
{
	spin(3 * unit);
	sink++;
}

KEPT void light(long unit)
{
	spin(unit);
	sink++;
}

KEPT void doze(useconds_t microseconds)
{
	usleep(microseconds);
	sink++;
}

/* A loop in anonymous memory stands in for what a JIT makes. */
static void run_generated_code(void)
{
#ifdef __x86_64__
	static const unsigned char countdown[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#else
	static const unsigned int countdown[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#endif
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
	     path[32];

	memcpy(code, countdown, sizeof(countdown));
	__builtin___clear_cache(code, code + sizeof(countdown));
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	dprintf(open(path, O_CREAT | O_WRONLY | O_TRUNC, 0644), "%lx %zx Script: hot loop\n",
		(unsigned long)code, sizeof(countdown));
	((void (*)(long))code)(500000000);
	say("%s\n", path);
}

int main(int argc, char **argv)
{
	if (strcmp(argv[1], "jit") == 0) {
		run_generated_code();
		return 0;
	}
	/* It counts its own CPU time, so the number of samples does not depend on the machine. */
	while (clock() < number_arg(argc, argv, 1) * (CLOCKS_PER_SEC / 1000)) {
		heavy(1000000);
		light(1000000);
	}
	doze((useconds_t)number_arg(argc, argv, 2) * 1000);
	return 0;
}
