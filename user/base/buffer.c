#include "base/buffer.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"

#define FIRST_CAPACITY 256

int buffer__grow(struct buffer *buffer, size_t extra)
{
	size_t capacity;
	uint8_t *data;

	if (extra > SIZE_MAX / 4 - buffer->size)
		return -ENOMEM;
	capacity = MAX(MAX(buffer->capacity * 2, FIRST_CAPACITY), buffer->size + extra + 1);
	data = realloc(buffer->data, capacity);
	if (!data)
		return -ENOMEM;
	buffer->data = data;
	buffer->capacity = capacity;
	return 0;
}

int buffer__append(struct buffer *buffer, const void *data, size_t size)
{
	void *space = buffer__extend(buffer, size);

	if (!space)
		return -ENOMEM;
	if (size)
		memcpy(space, data, size);
	return 0;
}

void buffer__free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}
