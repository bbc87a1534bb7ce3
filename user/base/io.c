#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#include "base/util.h"

int io__write_all(int fd, const void *data, size_t size)
{
	const char *next = data;

	while (size) {
		ssize_t written = write(fd, next, size);

		/* Standard output may be shared with a process that made it non-blocking. */
		if (written < 0 && errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (written < 0 && errno != EINTR)
			return -errno;
		if (written > 0) {
			next += written;
			size -= (size_t)written;
		}
	}
	return 0;
}

ssize_t io__read_all(int fd, void *data, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t got = read(fd, (char *)data + done, size - done);

		if (got == 0)
			break;
		if (got < 0 && errno != EINTR)
			return -errno;
		if (got > 0)
			done += (size_t)got;
	}
	return (ssize_t)done;
}

ssize_t io__read_file(const char *path, char *text, size_t size)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? -errno : io__read_all(fd, text, size - 1);

	text[MAX(got, 0)] = '\0';
	return got;
}
