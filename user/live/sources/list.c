#include "live/sources/list.h"

#include "base/util.h"
#include "source_list.h"

#define DECLARE(name) extern const struct source name##_source;
#define POINT_TO(name) &name##_source,

EACH_SOURCE(DECLARE)

const struct source *const sources[] = { EACH_SOURCE(POINT_TO) };
const uint32_t source_count = ARRAY_SIZE(sources);

_Static_assert(ARRAY_SIZE(sources) <= MAX_SOURCES, "a set has a bit for each source");
