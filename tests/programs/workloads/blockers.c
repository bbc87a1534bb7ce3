/*
 * `blockers [attach]` blocks a thread on each kind of resource, and has another end each wait.
 * The threads are SCENE and SCENE-end. Each line is a scene and the name that its wait should have.
 */
#include <arpa/inet.h>
#include <limits.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <semaphore.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "weft.h"
#include "workload.h"

#define HOLD_US 50000

struct scene {
	const char *name;
	/* Runs on the thread that will end the wait. It leaves `resource` empty if it cannot. */
	void (*prepare)(struct scene *scene);
	void (*wait)(struct scene *scene);
	void (*end)(struct scene *scene);
	int waited, other, set[3];
	pid_t child;
	_Atomic pid_t waiter_tid;
	pthread_t waiter, ender;
	pthread_mutex_t *mutex;
	sem_t prepared, go;
	char resource[PATH_MAX];
};

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER, urgent;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER, has_reply = PTHREAD_COND_INITIALIZER;
static struct {
	long before;
	sem_t free;
} seats;

#define EXPECT(...) snprintf(scene->resource, sizeof(scene->resource), __VA_ARGS__)

static void take_byte(struct scene *scene)
{
	char byte;

	CHECK(read(scene->waited, &byte, 1) == 1);
}

static void give_byte(struct scene *scene)
{
	CHECK(write(scene->other, "\n", 1) == 1);
}

/* The waiter gets a duplicate, whose first number is then reused. */
static void make_pipe(struct scene *scene)
{
	struct stat status;
	int ends[2];

	CHECK(pipe(ends) == 0 && fstat(ends[0], &status) == 0);
	scene->waited = dup(ends[0]);
	scene->other = ends[1];
	close(ends[0]);
	EXPECT("pipe:[%lu]", status.st_ino);
}

static void make_full_pipe(struct scene *scene)
{
	static char page[4096];

	make_pipe(scene);
	CHECK(fcntl(scene->other, F_SETPIPE_SZ, sizeof(page)) == sizeof(page));
	CHECK(write(scene->other, page, sizeof(page)) == sizeof(page));
}

static void drain(struct scene *scene)
{
	char page[4096];

	CHECK(read(scene->waited, page, sizeof(page)) > 0);
}

static void expect_path(struct scene *scene)
{
	char folder[PATH_MAX / 2];

	CHECK(getcwd(folder, sizeof(folder)));
	EXPECT("%s/%s", folder, scene->name);
	unlink(scene->name);
}

static void make_fifo(struct scene *scene)
{
	expect_path(scene);
	CHECK(mkfifo(scene->name, 0600) == 0);
}

static void make_open_fifo(struct scene *scene)
{
	make_fifo(scene);
	scene->waited = scene->other = open(scene->name, O_RDWR);
}

static void open_to_read(struct scene *scene)
{
	CHECK(open(scene->name, O_RDONLY) >= 0);
}

static void open_to_write(struct scene *scene)
{
	CHECK(open(scene->name, O_WRONLY) >= 0);
}

static void make_terminal(struct scene *scene)
{
	scene->other = posix_openpt(O_RDWR | O_NOCTTY);
	if (scene->other < 0 || unlockpt(scene->other))
		return;
	CHECK(ptsname_r(scene->other, scene->resource, sizeof(scene->resource)) == 0);
	scene->waited = open(scene->resource, O_RDWR | O_NOCTTY);
}

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
	struct sockaddr_un local;
};

static void expect_address_of(struct scene *scene, int fd)
{
	union address own = { 0 };
	socklen_t size = sizeof(own);

	CHECK(getsockname(fd, &own.any, &size) == 0);
	EXPECT("%s:%u", own.any.sa_family == AF_INET ? "127.0.0.1" : "[::1]",
	       ntohs(own.v4.sin_port));
}

/* Negative if the machine has no such address. */
static int serve(struct scene *scene, int family, int type)
{
	union address address = { .any.sa_family = (sa_family_t)family };
	int fd = socket(family, type, 0);

	if (family == AF_INET)
		address.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	else if (family == AF_INET6)
		address.v6.sin6_addr = in6addr_loopback;
	else
		snprintf(address.local.sun_path, sizeof(address.local.sun_path), "%s", scene->name);
	unlink(scene->name);
	if (bind(fd, &address.any, family == AF_UNIX ? sizeof(address.local) : sizeof(address.v6)))
		return -1;
	CHECK(type == SOCK_DGRAM || listen(fd, 8) == 0);
	if (family == AF_UNIX)
		EXPECT("%s", scene->name);
	else
		expect_address_of(scene, fd);
	return fd;
}

static void connect_to(int fd, int server)
{
	union address address;
	socklen_t size = sizeof(address);

	CHECK(getsockname(server, &address.any, &size) == 0 &&
	      connect(fd, &address.any, size) == 0);
}

static void make_connection(struct scene *scene, int family)
{
	int listener = scene->set[0] = serve(scene, family, SOCK_STREAM);

	if (listener < 0)
		return;
	connect_to(scene->waited = socket(family, SOCK_STREAM, 0), listener);
	scene->other = accept(listener, NULL, NULL);
}

static void make_tcp(struct scene *scene)
{
	make_connection(scene, AF_INET);
}

static void make_tcp6(struct scene *scene)
{
	make_connection(scene, AF_INET6);
}

static void make_unix(struct scene *scene)
{
	make_connection(scene, AF_UNIX);
}

static void make_accepted(struct scene *scene)
{
	int client;

	make_tcp(scene);
	client = scene->waited;
	scene->waited = scene->other;
	scene->other = client;
	expect_address_of(scene, client);
}

static void make_udp(struct scene *scene)
{
	scene->other = serve(scene, AF_INET, SOCK_DGRAM);
	connect_to(scene->waited = socket(AF_INET, SOCK_DGRAM, 0), scene->other);
	connect_to(scene->other, scene->waited);
}

static void make_listener(struct scene *scene)
{
	scene->waited = serve(scene, AF_INET, SOCK_STREAM);
	scene->set[0] = scene->waited;
}

static void take_connection(struct scene *scene)
{
	CHECK(accept(scene->waited, NULL, NULL) >= 0);
}

static void give_connection(struct scene *scene)
{
	connect_to(socket(AF_INET, SOCK_STREAM, 0), scene->waited);
}

/* Beside what ends the wait, each set has a listener and a pipe that stay quiet. */
static void fill_set(struct scene *scene)
{
	struct scene quiet = { .name = "quiet" };

	scene->set[0] = serve(&quiet, AF_INET, SOCK_STREAM);
	make_pipe(&quiet);
	scene->set[1] = quiet.waited;
	scene->set[2] = scene->waited;
}

static void wait_in_epoll(struct scene *scene)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = epoll_create1(0);

	fill_set(scene);
	for (int i = 0; i < 3; i++)
		CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, scene->set[i], &event) == 0);
	CHECK(epoll_wait(epoll, &event, 1, -1) == 1);
}

static void wait_in_poll(struct scene *scene)
{
	struct pollfd fds[3];

	fill_set(scene);
	for (int i = 0; i < 3; i++)
		fds[i] = (struct pollfd){ .fd = scene->set[i], .events = POLLIN };
	CHECK(poll(fds, 3, -1) == 1);
}

static void wait_in_select(struct scene *scene)
{
	fd_set fds;

	fill_set(scene);
	FD_ZERO(&fds);
	for (int i = 0; i < 3; i++)
		FD_SET(scene->set[i], &fds);
	CHECK(select(FD_SETSIZE, &fds, NULL, NULL, NULL) == 1);
}

static void make_ring(struct scene *scene)
{
	struct io_uring_params ring = { 0 };
	int fd = (int)syscall(SYS_io_uring_setup, 1, &ring);
	struct io_uring_sqe *request;
	char *queue;

	if (fd < 0)
		return;
	make_pipe(scene);
	queue = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, IORING_OFF_SQ_RING);
	request = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, IORING_OFF_SQES);
	CHECK(queue != MAP_FAILED && request != MAP_FAILED);
	*request = (struct io_uring_sqe){ .opcode = IORING_OP_POLL_ADD,
					  .fd = scene->waited,
					  .poll_events = POLLIN };
	*(unsigned int *)(queue + ring.sq_off.tail) = 1;
	scene->waited = fd;
	EXPECT("io_uring");
}

static void wait_in_ring(struct scene *scene)
{
	CHECK(syscall(SYS_io_uring_enter, scene->waited, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) ==
	      1);
}

static void lock(struct scene *scene)
{
	CHECK(pthread_mutex_lock(scene->mutex) == 0);
}

static void unlock(struct scene *scene)
{
	CHECK(pthread_mutex_unlock(scene->mutex) == 0);
}

static void hold_static(struct scene *scene)
{
	scene->mutex = &ledger;
	lock(scene);
	EXPECT("ledger");
}

static void hold_on_heap(struct scene *scene)
{
	CHECK((scene->mutex = calloc(1, sizeof(pthread_mutex_t))));
	lock(scene);
	EXPECT("%p", (void *)scene->mutex);
}

static void hold_inheriting(struct scene *scene)
{
	pthread_mutexattr_t kind;

	pthread_mutexattr_init(&kind);
	pthread_mutexattr_setprotocol(&kind, PTHREAD_PRIO_INHERIT);
	CHECK(pthread_mutex_init(scene->mutex = &urgent, &kind) == 0);
	lock(scene);
	EXPECT("urgent");
}

static bool is_in_span(const struct scene *scene)
{
	return strcmp(scene->name, "span") == 0;
}

static void name_condition(struct scene *scene)
{
	EXPECT("%s", is_in_span(scene) ? "has_reply" : "has_work");
}

static void wait_on_condition(struct scene *scene)
{
	if (is_in_span(scene))
		weft_span_begin("request");
	pthread_mutex_lock(&queue_lock);
	pthread_cond_wait(is_in_span(scene) ? &has_reply : &has_work, &queue_lock);
	pthread_mutex_unlock(&queue_lock);
}

static void signal_condition(struct scene *scene)
{
	pthread_cond_signal(is_in_span(scene) ? &has_reply : &has_work);
}

static void make_semaphore(struct scene *scene)
{
	sem_init(&seats.free, 0, 0);
	EXPECT("seats+0x8");
}

static void take_seat(struct scene *scene)
{
	CHECK(scene && sem_wait(&seats.free) == 0);
}

static void give_seat(struct scene *scene)
{
	CHECK(scene && sem_post(&seats.free) == 0);
}

static void name_ender(struct scene *scene)
{
	EXPECT("%s-end", scene->name);
}

static void join_ender(struct scene *scene)
{
	CHECK(pthread_join(scene->ender, NULL) == 0);
}

static void take_file_lock(struct scene *scene)
{
	struct flock range = { .l_type = F_WRLCK, .l_len = 1 };
	int fd = open(scene->name, O_RDWR | O_CREAT, 0600);

	CHECK(!(strcmp(scene->name, "flock") == 0 ? flock(fd, LOCK_EX)
						  : fcntl(fd, F_SETLKW, &range)));
}

/* It takes the ender's name, and exits when it is given a byte. */
static void start_child(struct scene *scene, bool locks)
{
	int ready[2];
	char byte;

	make_pipe(scene);
	CHECK(pipe(ready) == 0 && (scene->child = fork()) >= 0);
	if (!scene->child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (locks)
			take_file_lock(scene);
		CHECK(write(ready[1], "", 1) == 1);
		take_byte(scene);
		_exit(0);
	}
	CHECK(read(ready[0], &byte, 1) == 1);
}

static void hold_file_lock(struct scene *scene)
{
	char path[PATH_MAX];

	expect_path(scene);
	memcpy(path, scene->resource, sizeof(path));
	start_child(scene, true);
	EXPECT("%s", path);
}

static void make_child(struct scene *scene)
{
	start_child(scene, false);
	EXPECT("child");
}

static void reap(struct scene *scene)
{
	CHECK(waitpid(scene->child, NULL, 0) == scene->child);
}

static void end_child(struct scene *scene)
{
	give_byte(scene);
	usleep(HOLD_US);
}

#define SCENE(title, before, waiting, after)                                            \
	{                                                                               \
		.name = (title), .prepare = (before), .wait = (waiting), .end = (after) \
	}

static struct scene scenes[] = {
	SCENE("flock", hold_file_lock, take_file_lock, end_child),
	SCENE("posix", hold_file_lock, take_file_lock, end_child),
	SCENE("child", make_child, reap, end_child),
	SCENE("pipe", make_pipe, take_byte, give_byte),
	SCENE("full", make_full_pipe, give_byte, drain),
	SCENE("fifo", make_open_fifo, take_byte, give_byte),
	SCENE("opening", make_fifo, open_to_read, open_to_write),
	SCENE("terminal", make_terminal, take_byte, give_byte),
	SCENE("tcp", make_tcp, take_byte, give_byte),
	SCENE("tcp6", make_tcp6, take_byte, give_byte),
	SCENE("udp", make_udp, take_byte, give_byte),
	SCENE("unix", make_unix, take_byte, give_byte),
	SCENE("accepted", make_accepted, take_byte, give_byte),
	SCENE("accept", make_listener, take_connection, give_connection),
	SCENE("epoll", make_tcp, wait_in_epoll, give_byte),
	SCENE("server", make_accepted, wait_in_epoll, give_byte),
	SCENE("poll", make_tcp, wait_in_poll, give_byte),
	SCENE("select", make_pipe, wait_in_select, give_byte),
	SCENE("ring", make_ring, wait_in_ring, give_byte),
	SCENE("mutex", hold_static, lock, unlock),
	SCENE("heap", hold_on_heap, lock, unlock),
	SCENE("inheriting", hold_inheriting, lock, unlock),
	SCENE("condition", name_condition, wait_on_condition, signal_condition),
	SCENE("span", name_condition, wait_on_condition, signal_condition),
	SCENE("semaphore", make_semaphore, take_seat, give_seat),
	SCENE("join", name_ender, join_ender, name_ender),
};

static const struct scene *const scenes_end = scenes + sizeof(scenes) / sizeof(*scenes);

static void *run_waiter(void *argument)
{
	struct scene *scene = argument;

	prctl(PR_SET_NAME, scene->name);
	scene->waiter_tid = gettid();
	scene->wait(scene);
	return NULL;
}

static void *run_ender(void *argument)
{
	struct scene *scene = argument;
	char name[32];

	snprintf(name, sizeof(name), "%s-end", scene->name);
	prctl(PR_SET_NAME, name);
	scene->prepare(scene);
	sem_post(&scene->prepared);
	CHECK(sem_wait(&scene->go) == 0);
	scene->end(scene);
	return NULL;
}

static bool sleeps(pid_t tid)
{
	char path[64], text[256] = "";
	int fd;

	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", tid);
	fd = open(path, O_RDONLY);
	CHECK(fd < 0 || (read(fd, text, sizeof(text) - 1) > 0 && close(fd) == 0));
	return strstr(text, ") S ");
}

int main(int argc, char **argv)
{
	for (struct scene *scene = scenes; scene < scenes_end; scene++) {
		sem_init(&scene->prepared, 0, 0);
		sem_init(&scene->go, 0, 0);
		scene->ender = start_thread(run_ender, scene);
		CHECK(sem_wait(&scene->prepared) == 0);
		if (!scene->resource[0])
			continue;
		scene->waiter = start_thread(run_waiter, scene);
		while (!sleeps(scene->waiter_tid))
			usleep(1000);
	}
	if (argc > 1 && strcmp(argv[1], "attach") == 0)
		wait_for_go();
	usleep(HOLD_US);
	for (struct scene *scene = scenes; scene < scenes_end; scene++) {
		if (!scene->resource[0])
			continue;
		say("%s %s\n", scene->name, scene->resource);
		sem_post(&scene->go);
		CHECK(pthread_join(scene->waiter, NULL) == 0);
	}
	return 0;
}
