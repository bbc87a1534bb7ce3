#include "formats/spool/skips.h"

void skips__add(struct app_skip skips[MAX_SKIP_REASONS], const char *what)
{
	struct app_skip *skip = skips;

	while (skip < skips + MAX_SKIP_REASONS - 1 && skip->what && skip->what != what)
		skip++;
	skip->what = what;
	skip->count++;
}
