/*
 * Stands in for a runtime that generates code. Its arguments are steps, each with one value:
 *
 *   run NAME      runs the code for 120 ms of CPU time, and prints "NAME BEGIN END" in boot time
 *   native NAME   the same in code that was compiled ahead of time
 *   append NAME   adds the code to the perf map
 *   rewrite NAME  writes the map afresh
 *   load NAME     adds the code to the jitdump
 *   move OFFSET   copies the code, and says so in the jitdump
 *   system TEXT   runs a shell, with the code's address in $CODE
 *   sleep MS
 *   wait -        prints "ready", and waits for a line
 */
#include <stdint.h>
#include <sys/mman.h>

#include "../workloads/workload.h"

#define RUN_US 120000
#define ROUNDS_PER_CALL 1000000
#define PAGE 4096

#ifdef __x86_64__
/* push rbp; mov rbp, rsp; 1: dec rdi; jnz 1b; pop rbp; ret */
static const unsigned char countdown[] = { 0x55, 0x48, 0x89, 0xe5, 0x48, 0xff,
					   0xcf, 0x75, 0xfb, 0x5d, 0xc3 };
#else
/* stp x29, x30, [sp, -16]!; mov x29, sp; 1: subs x0, x0, 1; b.ne 1b; ldp x29, x30, [sp], 16; ret */
static const unsigned int countdown[] = { 0xa9bf7bfd, 0x910003fd, 0xf1000400,
					  0x54ffffe1, 0xa8c17bfd, 0xd65f03c0 };
#endif

static char *page, *code;
static int dump = -1;

static uint64_t now_ns(clockid_t clock)
{
	return (uint64_t)clock_us(clock) * 1000;
}

static void place_code(long offset)
{
	char address[32];

	code = memcpy(page + offset, countdown, sizeof(countdown));
	__builtin___clear_cache(code, code + sizeof(countdown));
	snprintf(address, sizeof(address), "%lx", (unsigned long)code);
	setenv("CODE", address, 1);
}

__attribute__((noinline)) static void count_natively(long rounds)
{
	for (volatile long left = rounds; left; left--)
		continue;
}

static void run(const char *name, void (*count)(long))
{
	long end_us = clock_us(CLOCK_THREAD_CPUTIME_ID) + RUN_US;
	uint64_t begin_ns = now_ns(CLOCK_BOOTTIME);

	while (clock_us(CLOCK_THREAD_CPUTIME_ID) < end_us)
		count(ROUNDS_PER_CALL);
	say("%s %lu %lu\n", name, begin_ns, now_ns(CLOCK_BOOTTIME));
}

static void write_map(const char *name, int mode)
{
	char path[32];
	int map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = open(path, O_CREAT | O_WRONLY | mode, 0644);
	CHECK(dprintf(map, "%lx %zx %s\n", (unsigned long)code, sizeof(countdown), name) > 0);
	close(map);
}

static void put(const void *bytes, size_t size)
{
	CHECK(write(dump, bytes, size) == (ssize_t)size);
}

static void open_dump(void)
{
	const uint32_t header[10] = { 0x4A695444, 1, sizeof(header), 0, 0, (uint32_t)getpid() };
	char path[32];

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	dump = open(path, O_CREAT | O_RDWR | O_TRUNC | O_APPEND, 0644);
	put(header, sizeof(header));
	CHECK(mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0) != MAP_FAILED);
}

static void load(const char *name)
{
	uint64_t record[7] = {
		0, now_ns(CLOCK_MONOTONIC), 0, (uintptr_t)code, (uintptr_t)code, sizeof(countdown)
	};

	if (dump < 0)
		open_dump();
	record[0] = (sizeof(record) + strlen(name) + 1 + sizeof(countdown)) << 32;
	put(record, sizeof(record));
	put(name, strlen(name) + 1);
	put(countdown, sizeof(countdown));
}

static void move(long offset)
{
	uintptr_t to = (uintptr_t)(page + offset);
	uint64_t record[8] = {
		sizeof(record) << 32 | 1, now_ns(CLOCK_MONOTONIC), 0, to, (uintptr_t)code, to,
		sizeof(countdown)
	};

	put(record, sizeof(record));
	place_code(offset);
}

static void take_step(const char *step, const char *value)
{
	if (strcmp(step, "run") == 0)
		run(value, (void (*)(long))code);
	else if (strcmp(step, "native") == 0)
		run(value, count_natively);
	else if (strcmp(step, "append") == 0)
		write_map(value, O_APPEND);
	else if (strcmp(step, "rewrite") == 0)
		write_map(value, O_TRUNC);
	else if (strcmp(step, "load") == 0)
		load(value);
	else if (strcmp(step, "move") == 0)
		move(strtol(value, NULL, 10));
	else if (strcmp(step, "system") == 0)
		CHECK(system(value) == 0); /* NOLINT(cert-env33-c): the test gives the text. */
	else if (strcmp(step, "sleep") == 0)
		usleep((useconds_t)strtol(value, NULL, 10) * 1000);
	else if (strcmp(step, "wait") == 0)
		wait_for_go();
	else
		errx(2, "no step is called %s", step);
}

int main(int argc, char **argv)
{
	page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		    0);
	CHECK(page != MAP_FAILED);
	place_code(0);
	for (int i = 1; i + 1 < argc; i += 2)
		take_step(argv[i], argv[i + 1]);
	return 0;
}
