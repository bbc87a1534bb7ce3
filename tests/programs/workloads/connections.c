/*
 * connections [wait]: opens, refuses and starves TCP connections, in a network namespace of its
 * own. Prints whether it had IPv6, and then that namespace's counters.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <linux/filter.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "workload.h"

#define PORT 7001
#define CLOSED_PORT 7002
#define AT_ONCE 5
#define REFUSALS 3

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

struct pair {
	int client, server;
};

static int listener4, listener6;
static struct pair early;

static union address loopback(int family, uint16_t port)
{
	if (family == AF_INET6)
		return (union address){ .v6 = { .sin6_family = AF_INET6,
						.sin6_port = htons(port),
						.sin6_addr = in6addr_loopback } };
	return (union address){ .v4 = { .sin_family = AF_INET,
					.sin_port = htons(port),
					.sin_addr.s_addr = htonl(INADDR_LOOPBACK) } };
}

static void enter_namespace(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int control;

	CHECK(unshare(CLONE_NEWNET) == 0);
	control = socket(AF_INET, SOCK_DGRAM, 0);
	CHECK(ioctl(control, SIOCSIFFLAGS, &request) == 0);
	close(control);
}

/* IPv4 listens on the wildcard, and IPv6 on one address. -1 if the kernel lacks the family. */
static int listen_on(int family)
{
	union address address = loopback(family, PORT);
	int fd = socket(family, SOCK_STREAM, 0);

	if (family == AF_INET)
		address.v4.sin_addr.s_addr = INADDR_ANY;
	return fd < 0 || bind(fd, &address.any, sizeof(address)) || listen(fd, AT_ONCE) ? -1 : fd;
}

static struct pair connect_pair(int family)
{
	union address address = loopback(family, PORT);
	struct pair pair = { .client = socket(family, SOCK_STREAM, 0) };

	CHECK(connect(pair.client, &address.any, sizeof(address)) == 0);
	pair.server = accept(family == AF_INET ? listener4 : listener6, NULL, NULL);
	CHECK(pair.server >= 0);
	return pair;
}

static void close_pair(struct pair pair)
{
	char byte;

	close(pair.client);
	CHECK(read(pair.server, &byte, 1) == 0);
	close(pair.server);
}

/* The server drops what comes, until the client has had to send it again. */
static void starve(struct pair pair)
{
	struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
	struct sock_fprog filter = { 1, &drop };
	int unused = 0;
	char byte = 0;

	CHECK(setsockopt(pair.server, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) == 0);
	CHECK(write(pair.client, &byte, 1) == 1);
	usleep(50000);
	CHECK(setsockopt(pair.server, SOL_SOCKET, SO_DETACH_FILTER, &unused, sizeof(unused)) == 0);
	CHECK(read(pair.server, &byte, 1) == 1);
}

static void *be_client(void *unused)
{
	union address closed = loopback(AF_INET, CLOSED_PORT);
	struct pair pairs[AT_ONCE];

	prctl(PR_SET_NAME, "client");
	for (int i = 0; i < AT_ONCE; i++)
		pairs[i] = connect_pair(AF_INET);
	starve(early);
	for (int i = 0; i < AT_ONCE; i++)
		close_pair(pairs[i]);
	if (listener6 >= 0)
		close_pair(connect_pair(AF_INET6));
	for (int i = 0; i < REFUSALS; i++) {
		int fd = socket(AF_INET, SOCK_STREAM, 0);

		CHECK(connect(fd, &closed.any, sizeof(closed)) < 0 && errno == ECONNREFUSED);
		close(fd);
	}
	return unused;
}

static void print_counters(void)
{
	FILE *counters = fopen("/proc/self/net/snmp", "re");
	char line[1024];

	CHECK(counters);
	while (fgets(line, sizeof(line), counters))
		if (strncmp(line, "Tcp:", 4) == 0)
			say("%s", line);
	fclose(counters);
}

int main(int argc, char **argv)
{
	(void)argv;
	enter_namespace();
	listener4 = listen_on(AF_INET);
	listener6 = listen_on(AF_INET6);
	CHECK(listener4 >= 0);
	early = connect_pair(AF_INET);
	if (argc > 1)
		wait_for_go();
	pthread_join(start_thread(be_client, NULL), NULL);
	close_pair(early);
	/* Time for the last acknowledgement, which may be delayed. */
	usleep(100000);
	say("IPv6: %d\n", listener6 >= 0);
	print_counters();
	return 0;
}
