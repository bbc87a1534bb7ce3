#include "live/stacks/recent_roots.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/util.h"

struct proc_path recent_roots__add(struct recent_roots *recent, int place)
{
	AUTO_CLOSE int spare = place;
	struct recent_root *roots = recent->roots, root;
	struct statx status;
	size_t at = 0;

	if (statx(place, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO | STATX_MNT_ID, &status))
		return (struct proc_path){ "" };
	while (at < recent->count &&
	       (roots[at].mount != status.stx_mnt_id || roots[at].inode != status.stx_ino))
		at++;
	if (at < recent->count) {
		root = roots[at];
	} else {
		root = (struct recent_root){ take_fd(&spare), status.stx_mnt_id, status.stx_ino };
		if (at == MAX_RECENT_ROOTS)
			spare = roots[--at].place;
		else
			recent->count++;
	}
	memmove(&roots[1], roots, at * sizeof(*roots));
	roots[0] = root;
	return proc__fd_path(root.place);
}

void recent_roots__free(struct recent_roots *recent)
{
	while (recent->count)
		close_fd(&recent->roots[--recent->count].place);
}
