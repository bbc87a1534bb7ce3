/*
 * Calls with arguments of every kind that `weft print` decodes, in the current folder.
 * `decoded odd` makes those that are hard to get right, and `decoded files N` writes N files.
 */
#include <arpa/inet.h>
#include <linux/futex.h>
#include <linux/openat2.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "workload.h"

#define SECRET "SECRET-DATA"

static void use_files(void)
{
	struct open_how how = { .flags = O_RDONLY | O_NOFOLLOW, .resolve = RESOLVE_BENEATH };
	int folder = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int fd = openat(folder, "first", O_RDWR | O_CREAT | O_EXCL | O_SYNC, 0640);
	int copy = open("copy", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	struct statx facts;
	char bytes[64];

	CHECK(write(fd, SECRET, 11) == 11 && pwrite(fd, SECRET, 5, 11) == 5);
	CHECK(pread(fd, bytes, sizeof(bytes), 2) == 14 && lseek(fd, -16, SEEK_END) == 0);
	CHECK(sendfile(copy, fd, NULL, 7) == 7 && fsync(copy) == 0);
	CHECK(renameat2(folder, "first", AT_FDCWD, "second", RENAME_NOREPLACE) == 0);
	CHECK(linkat(AT_FDCWD, "second", folder, "hard", AT_SYMLINK_FOLLOW) == 0);
	CHECK(symlinkat("second", folder, "soft") == 0);
	CHECK(syscall(SYS_openat2, folder, "soft", &how, sizeof(how)) < 0);
	CHECK(statx(fd, "", AT_EMPTY_PATH, STATX_SIZE | STATX_MTIME, &facts) == 0);
	CHECK(faccessat(folder, "missing", R_OK | X_OK, 0) < 0);
	CHECK(mknodat(folder, "queue", S_IFIFO | 0600, 0) == 0);
	CHECK(flock(fd, LOCK_EX | LOCK_NB) == 0 && fcntl(fd, F_GETFL) > 0);
	CHECK(fcntl(fd, F_DUPFD_CLOEXEC, 40) == 40 && dup3(copy, 40, O_CLOEXEC) == 40);
	CHECK(unlinkat(folder, "hard", AT_REMOVEDIR) < 0 && close(999) < 0);
}

static void talk(int family, void *address, socklen_t size)
{
	int server = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	int client = socket(family, SOCK_STREAM, 0), accepted, yes = 1;
	struct sockaddr_storage peer;
	socklen_t peer_size = sizeof(peer);
	char bytes[64];

	/* Not every machine has IPv6. */
	if (bind(server, address, size) && family == AF_INET6)
		return;
	CHECK(getsockname(server, address, &size) == 0 && connect(client, address, size) < 0);
	CHECK(setsockopt(server, SOL_SOCKET, SO_KEEPALIVE, &yes, sizeof(yes)) == 0);
	CHECK(listen(server, 1) == 0 && connect(client, address, size) == 0);
	accepted = accept4(server, (struct sockaddr *)&peer, &peer_size, SOCK_NONBLOCK);
	CHECK(send(client, SECRET, 11, MSG_NOSIGNAL) == 11 && send(accepted, SECRET, 3, 0) == 3);
	CHECK(recv(client, bytes, 3, MSG_WAITALL) == 3 && shutdown(client, SHUT_WR) == 0);
	if (family == AF_INET)
		say("tcp %u\n", ntohs(((struct sockaddr_in *)address)->sin_port));
}

static struct sockaddr_in loopback(void)
{
	return (struct sockaddr_in){ .sin_family = AF_INET,
				     .sin_addr = { htonl(INADDR_LOOPBACK) } };
}

static void send_datagrams(socklen_t room)
{
	struct sockaddr_in address = loopback(), sender;
	int fd = socket(AF_INET, SOCK_DGRAM, IPPROTO_UDP);
	socklen_t size = sizeof(address);
	char bytes[] = SECRET;
	struct iovec data = { bytes, 4 };
	struct msghdr message = {
		.msg_name = &address, .msg_namelen = size, .msg_iov = &data, .msg_iovlen = 1
	};

	CHECK(bind(fd, (struct sockaddr *)&address, size) == 0);
	CHECK(getsockname(fd, (struct sockaddr *)&address, &size) == 0);
	CHECK(sendto(fd, bytes, 4, 0, (struct sockaddr *)&address, size) == 4);
	CHECK(recvfrom(fd, bytes, 4, 0, (struct sockaddr *)&sender, &room) == 4);
	CHECK(sendmsg(fd, &message, MSG_DONTWAIT) == 4 && recvmsg(fd, &message, 0) == 4);
}

static void use_sockets(void)
{
	struct sockaddr_in ipv4 = loopback();
	struct sockaddr_in6 ipv6 = { .sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	struct sockaddr_un named = { AF_UNIX, "listener" }, abstract = { AF_UNIX, "" };
	int length = sprintf(abstract.sun_path + 1, "weft-test-%d", getpid());

	talk(AF_INET, &ipv4, sizeof(ipv4));
	talk(AF_INET6, &ipv6, sizeof(ipv6));
	talk(AF_UNIX, &named, sizeof(named));
	talk(AF_UNIX, &abstract, (socklen_t)length + 3);
	send_datagrams(sizeof(ipv4));
}

static void use_the_rest(void)
{
	struct timespec brief = { 0, 20000000 };
	struct epoll_event event = { .events = EPOLLIN };
	char *page =
		mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	int ends[2], word = 0, status;
	pid_t child;

	CHECK(mprotect(page, 4096, PROT_READ | PROT_WRITE) == 0);
	CHECK(madvise(page, 4096, MADV_DONTNEED) == 0);
	CHECK(mremap(page, 4096, 8192, MREMAP_MAYMOVE) != MAP_FAILED);
	CHECK(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &brief) < 0);
	CHECK(syscall(SYS_futex, &word, FUTEX_WAKE, 1, SECRET) == 0);
	CHECK(pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0 && eventfd(0, EFD_CLOEXEC) > 0);
	CHECK(epoll_ctl(epoll_create1(EPOLL_CLOEXEC), EPOLL_CTL_ADD, ends[0], &event) == 0);
	child = fork();
	if (!child)
		_exit(3);
	CHECK(waitpid(child, &status, WUNTRACED) == child && kill(getpid(), SIGWINCH) == 0);
}

/* A page of a file is not in memory until it is touched. */
static const char *on_untouched_page(const char *text)
{
	int fd = open(".", O_RDWR | O_TMPFILE, 0600);

	CHECK(write(fd, text, strlen(text)) > 0);
	return mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
}

static void make_odd_calls(void)
{
	int fd = open("a\033[2J\n\"\\>\xff\u202e\u00e9", O_WRONLY | O_CREAT, 0600);

	CHECK(close(fd) == 0);
	CHECK(renameat(AT_FDCWD, "/no/old", AT_FDCWD, on_untouched_page("/no/new")) < 0);
	CHECK(syscall(SYS_chdir, 8) < 0 && syscall(9999, 1, 2, 3, 4, 5, -1L) < 0);
	send_datagrams(4);
#ifdef __x86_64__
	long result;

	/* pread64(77, NULL, 9, 1 << 32 | 5) */
	__asm__ volatile("int $0x80"
			 : "=a"(result)
			 : "a"(180), "b"(77), "c"(0), "d"(9), "S"(5), "D"(1)
			 : "r8", "r9", "r10", "r11", "memory");
#endif
}

static void write_files(long count)
{
	int heavy = open("heavy", O_WRONLY | O_CREAT, 0600);
	char name[32];

	for (long i = 0; i < count; i++) {
		int fd;

		snprintf(name, sizeof(name), "light-%ld", i);
		fd = open(name, O_WRONLY | O_CREAT, 0600);
		CHECK(write(heavy, "xy", 2) == 2 && write(fd, "x", 1) == 1);
		CHECK(close(fd) == 0 && unlink(name) == 0);
	}
}

int main(int argc, char **argv)
{
	if (argc == 1) {
		use_files();
		use_sockets();
		use_the_rest();
	} else if (strcmp(argv[1], "odd") == 0) {
		make_odd_calls();
	} else {
		write_files(number_arg(argc, argv, 2));
	}
	return 0;
}
