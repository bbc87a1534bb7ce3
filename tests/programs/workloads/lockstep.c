/*
 * `lockstep RANK ADDRESS SLEEP_MS COMPUTE_MS` is one of three ranks. Each of its phases "step" is
 * a span "work" and a span "barrier", which goes through the rank 0 that listens on ADDRESS.
 */
#include <arpa/inet.h>
#include <netinet/tcp.h>

#include "weft.h"
#include "workload.h"

#define RANKS 3
#define STEPS 5
#define PORT 7000

static int without_delay(int fd)
{
	int on = 1;

	CHECK(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) == 0);
	return fd;
}

static int connect_when_there(const struct sockaddr_in *address)
{
	for (;; usleep(10000)) {
		int fd = socket(AF_INET, SOCK_STREAM, 0);

		if (connect(fd, (const struct sockaddr *)address, sizeof(*address)) == 0)
			return without_delay(fd);
		close(fd);
	}
}

static void accept_others(const struct sockaddr_in *address, int *peers)
{
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	CHECK(bind(listener, (const struct sockaddr *)address, sizeof(*address)) == 0);
	CHECK(listen(listener, RANKS) == 0);
	for (int i = 0; i < RANKS - 1; i++)
		peers[i] = without_delay(accept(listener, NULL, NULL));
}

static void meet(long rank, const int *peers)
{
	char byte = 0;

	if (rank)
		CHECK(write(peers[0], &byte, 1) == 1 && read(peers[0], &byte, 1) == 1);
	for (int i = 0; !rank && i < RANKS - 1; i++)
		CHECK(read(peers[i], &byte, 1) == 1);
	for (int i = 0; !rank && i < RANKS - 1; i++)
		CHECK(write(peers[i], &byte, 1) == 1);
}

int main(int argc, char **argv)
{
	long compute_ms = number_arg(argc, argv, 4), sleep_ms = number_arg(argc, argv, 3);
	struct sockaddr_in address = { AF_INET, htons(PORT), .sin_addr = { inet_addr(argv[2]) } };
	long rank = number_arg(argc, argv, 1);
	int peers[RANKS - 1] = { 0 };

	if (rank)
		peers[0] = connect_when_there(&address);
	else
		accept_others(&address, peers);
	meet(rank, peers);
	for (int step = 0; step < STEPS; step++) {
		weft_begin("step", (uint64_t)rank);
		weft_span_begin("work");
		compute_us(compute_ms * 1000);
		usleep((useconds_t)sleep_ms * 1000);
		weft_span_end("work");
		weft_span_begin("barrier");
		meet(rank, peers);
		weft_span_end("barrier");
		weft_end("step", (uint64_t)rank);
	}
	return 0;
}
