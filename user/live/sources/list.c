#include "live/sources/list.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"
#include "source_list.h"

#define DECLARE(name) extern const struct source name##_source;
#define POINT_TO(name) &name##_source,

EACH_SOURCE(DECLARE)

const struct source *const sources[] = { EACH_SOURCE(POINT_TO) };
const uint32_t source_count = ARRAY_SIZE(sources);

_Static_assert(ARRAY_SIZE(sources) <= MAX_SOURCES, "a set has a bit for each source");

struct source_names sources__names(void)
{
	struct source_names names = { "" };
	uint32_t left = 0;

	for (uint32_t id = 0; id < source_count; id++)
		left += sources[id]->name != NULL;
	for (uint32_t id = 0; id < source_count; id++) {
		size_t used = strlen(names.text);
		const char *joint = left == 1 ? " and " : ", ";

		if (!sources[id]->name)
			continue;
		snprintf(names.text + used, sizeof(names.text) - used, "%s%s", used ? joint : "",
			 sources[id]->name);
		left--;
	}
	return names;
}

static int find_source(const char *name, size_t length)
{
	for (uint32_t id = 0; id < source_count; id++)
		if (sources[id]->name && strlen(sources[id]->name) == length &&
		    strncmp(sources[id]->name, name, length) == 0)
			return (int)id;
	return -1;
}

int source_set__parse(uint32_t *set, const char *list)
{
	for (const char *name = list;; name++) {
		size_t length = strcspn(name, ",");
		int id = find_source(name, length);

		if (id < 0)
			return log__fail(EINVAL, "--events: '%.*s' is not one of %s", (int)length,
					 name, sources__names().text);
		*set |= 1U << id;
		name += length;
		if (!*name)
			return 0;
	}
}
