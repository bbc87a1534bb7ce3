/* Vectors whose items begin with a 64-bit address. */
#pragma once

#include "base/vector.h"

#define by_address__sort(vector) vector__sort(vector, u64__compare)

/* How many items of a sorted vector are at or before the address. */
#define by_address__count_up_to(vector, address) \
	by_address__search((vector)->items, (vector)->count, sizeof(*(vector)->items), address)

static inline size_t by_address__search(const void *items, size_t count, size_t item_size,
					uint64_t address)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(const uint64_t *)((const char *)items + middle * item_size) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
