/*
 * `resources FILE`: back-to-back phases that send 200 MiB, write 128 MiB and touch 100,000 pages.
 */
#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "weft.h"
#include "workload.h"

#define MIB (1 << 20)
#define PAGES 100000L

static char block[MIB];
static long peak_used_bytes;

/* Free pages on per-CPU lists count as used, so only the kernel can say what a phase should get. */
static long read_memory_used(void)
{
	FILE *meminfo = fopen("/proc/meminfo", "r");
	long used_bytes = 0;
	char line[128];

	CHECK(meminfo);
	while (fgets(line, sizeof(line), meminfo)) {
		long bytes = strtol(strchr(line, ':') + 1, NULL, 10) * 1024;

		if (strstr(line, "MemTotal:"))
			used_bytes += bytes;
		else if (strstr(line, "MemAvailable:"))
			used_bytes -= bytes;
	}
	fclose(meminfo);
	if (used_bytes > peak_used_bytes)
		peak_used_bytes = used_bytes;
	return used_bytes;
}

/*
 * A boundary's reading comes a little after it, and what was done by then goes to the phase before.
 * Paced work keeps that a small share.
 */
static void pace(void)
{
	read_memory_used();
	usleep(2000);
}

static void *drain(void *listener)
{
	static char received[MIB];
	int peer = accept(*(int *)listener, NULL, NULL);

	while (read(peer, received, sizeof(received)) > 0)
		continue;
	return NULL;
}

static void send_over_loopback(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int listener = socket(AF_INET, SOCK_STREAM, 0), sender = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);
	pthread_t receiver;

	CHECK(bind(listener, (void *)&address, size) == 0 && listen(listener, 1) == 0);
	CHECK(getsockname(listener, (void *)&address, &size) == 0 &&
	      connect(sender, (void *)&address, size) == 0);
	receiver = start_thread(drain, &listener);
	for (int i = 0; i < 200; i++) {
		pace();
		CHECK(write(sender, block, MIB) == MIB);
	}
	close(sender);
	pthread_join(receiver, NULL);
}

static void write_to_disk(const char *path)
{
	int file = open(path, O_CREAT | O_WRONLY, 0600);

	for (int i = 0; i < 128; i++) {
		pace();
		CHECK(write(file, block, MIB) == MIB);
	}
	CHECK(fsync(file) == 0);
}

static void touch_pages(void)
{
	long page = sysconf(_SC_PAGESIZE);
	char *memory = mmap(NULL, (size_t)(PAGES * page), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, (size_t)(PAGES * page), MADV_NOHUGEPAGE);
	for (long i = 0; i < PAGES; i++) {
		if (i % 500 == 0)
			pace();
		memory[i * page] = 1;
	}
}

static void begin_watching_memory(const char *phase)
{
	peak_used_bytes = 0;
	read_memory_used();
	weft_begin(phase, 0);
}

/* Prints the memory in use at the phase's end, and the most that was in use during it. */
static void end_watching_memory(const char *phase)
{
	long used_bytes = read_memory_used();

	printf("%s %ld %ld\n", phase, used_bytes, peak_used_bytes);
	weft_end(phase, 0);
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	begin_watching_memory("network");
	send_over_loopback();
	end_watching_memory("network");
	weft_begin("disk", 0);
	write_to_disk(argv[1]);
	weft_end("disk", 0);
	begin_watching_memory("pages");
	touch_pages();
	end_watching_memory("pages");
	weft_begin("rest", 0);
	usleep(300000);
	weft_end("rest", 0);
	return 0;
}
