#include "model/tee.h"

static int consume(void *context, const struct event *event)
{
	const struct tee *tee = context;
	int error = sink__put(&tee->first, event);

	return error ? error : sink__put(&tee->second, event);
}

struct sink tee__sink(struct tee *tee, struct sink first, struct sink second)
{
	*tee = (struct tee){ first, second };
	return (struct sink){ consume, tee };
}
