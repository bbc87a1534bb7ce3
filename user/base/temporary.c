#include "base/temporary.h"

#include <fcntl.h>
#include <limits.h>

#include "base/log.h"
#include "base/util.h"

int temporary__open(void)
{
	const char *folder = getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir;
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/weft-XXXXXX", folder);
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return log__errno("cannot make a temporary file in %s; set TMPDIR", folder);
	unlink(path);
	return fd;
}
