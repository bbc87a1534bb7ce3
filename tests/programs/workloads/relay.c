/*
 * `relay PORT CLIENTS SLOW_MS` runs an epoll proxy in front of the Redis on that port of loopback.
 * Its clients make 200 requests between them, each a span, and Redis takes SLOW_MS over one.
 */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>

#include "weft.h"
#include "workload.h"

#define REQUESTS 200
#define SLOW_REQUEST 120
#define MAX_CLIENTS 16

static struct sockaddr_in proxy_address, store_address;
static atomic_int requests_made;
static long slow_ms;

static int connect_to(const struct sockaddr_in *address)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0), on = 1;

	CHECK(connect(fd, (const struct sockaddr *)address, sizeof(*address)) == 0);
	CHECK(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) == 0);
	return fd;
}

static void watch(int set, int fd, int partner)
{
	struct epoll_event event = { EPOLLIN, { .u64 = (uint64_t)partner << 32 | (uint32_t)fd } };

	CHECK(epoll_ctl(set, EPOLL_CTL_ADD, fd, &event) == 0);
}

static void run_proxy(int listener)
{
	int set = epoll_create1(0);
	struct epoll_event event;
	char bytes[4096];

	prctl(PR_SET_NAME, "proxy");
	watch(set, listener, 0);
	while (epoll_wait(set, &event, 1, -1) == 1) {
		int fd = (int)(uint32_t)event.data.u64, partner = (int)(event.data.u64 >> 32);
		ssize_t size = fd == listener ? 0 : read(fd, bytes, sizeof(bytes));

		if (fd == listener) {
			fd = accept(listener, NULL, NULL);
			partner = connect_to(&store_address);
			watch(set, fd, partner);
			watch(set, partner, fd);
		} else if (size > 0) {
			CHECK(write(partner, bytes, (size_t)size) == size);
		} else {
			close(fd);
			close(partner);
		}
	}
}

static void *run_client(void *unused)
{
	int fd = connect_to(&proxy_address), number;
	char reply[64];

	prctl(PR_SET_NAME, "client");
	while ((number = requests_made++) < REQUESTS) {
		weft_span_begin("request");
		if (number == SLOW_REQUEST)
			dprintf(fd, "DEBUG SLEEP %.3f\r\n", (double)slow_ms / 1000);
		else
			dprintf(fd, "PING\r\n");
		CHECK(read(fd, reply, sizeof(reply)) > 0 && reply[0] == '+');
		weft_span_end("request");
		compute_us(300);
	}
	return unused;
}

int main(int argc, char **argv)
{
	long clients = number_arg(argc, argv, 2);
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(proxy_address);
	pthread_t threads[MAX_CLIENTS];
	pid_t proxy;

	slow_ms = number_arg(argc, argv, 3);
	proxy_address = (struct sockaddr_in){ AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	store_address = proxy_address;
	store_address.sin_port = htons((uint16_t)number_arg(argc, argv, 1));
	CHECK(clients <= MAX_CLIENTS);
	CHECK(bind(listener, (struct sockaddr *)&proxy_address, size) == 0);
	CHECK(listen(listener, MAX_CLIENTS) == 0);
	CHECK(getsockname(listener, (struct sockaddr *)&proxy_address, &size) == 0);
	proxy = fork();
	CHECK(proxy >= 0);
	if (!proxy) {
		run_proxy(listener);
		return 1;
	}
	for (long i = 0; i < clients; i++)
		threads[i] = start_thread(run_client, NULL);
	for (long i = 0; i < clients; i++)
		pthread_join(threads[i], NULL);
	kill(proxy, SIGKILL);
	return wait(NULL) == proxy ? 0 : 1;
}
