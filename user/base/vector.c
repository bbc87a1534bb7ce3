#include "base/vector.h"

#define FIRST_CAPACITY 4

int vector__reallocate(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t grown = MAX(MAX(*capacity * 2, FIRST_CAPACITY), wanted);
	void *data;

	/* A count that has wrapped around asks for less than there is. */
	if (wanted <= *capacity)
		return -ENOMEM;
	memcpy(&data, items, sizeof(data));
	data = reallocarray(data, grown, item_size);
	if (!data)
		return -ENOMEM;
	memcpy(items, &data, sizeof(data));
	*capacity = grown;
	return 0;
}
