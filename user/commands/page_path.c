#include "commands/page_path.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/util.h"
#include "formats/import.h"

/* `weft report --html a.pftrace b.pftrace` would replace a trace, which cannot be made again. */
static bool holds_a_trace(const char *path)
{
	CLEANUP(stream__close) struct stream stream = { 0 };
	AUTO_CLOSE int fd = -1;
	struct stat file;

	if (lstat(path, &file) == 0 && S_ISREG(file.st_mode))
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	return fd >= 0 && stream__open(&stream, fd, path) == 0 &&
	       import__recognise(&stream) > FILE_UNKNOWN;
}

int page_path__check(const char *path)
{
	if (holds_a_trace(path))
		return log__fail(EEXIST, "--html: %s holds a trace, which the page would replace",
				 path);
	return 0;
}
