/* Growable arrays that know their type. A zeroed one is empty. The macros take its address. */
#pragma once

#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/util.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses. */

/* Gives a vector's type a name, so that functions can take it. */
#define DEFINE_VECTOR(name, type)       \
	struct name {                   \
		type *items;            \
		size_t count, capacity; \
	}

#define VECTOR(type) DEFINE_VECTOR(, type)

/* `item` is a pointer that the loop declares. Nothing may be added meanwhile. */
#define vector__for_each(vector, item)                             \
	for (__typeof__(*(vector)->items) *item = (vector)->items; \
	     (size_t)(item - (vector)->items) < (vector)->count; item++)

/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_VECTOR(u32_vector, uint32_t);
DEFINE_VECTOR(u64_vector, uint64_t);
DEFINE_VECTOR(int_vector, int);

/* For vector__sort: the smallest first. */
static inline int u64__compare(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Frees a local vector at the end of its scope. */
#define AUTO_VECTOR AUTO_FREE

/* For the macros below. `items` is the address of a vector's pointer. */
int vector__reallocate(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* Makes room for `extra` more items. Gives 0 or -ENOMEM. */
#define vector__reserve(vector, extra)                                       \
	((vector)->capacity - (vector)->count >= (extra)                     \
		 ? 0                                                         \
		 : vector__reallocate(&(vector)->items, &(vector)->capacity, \
				      (vector)->count + (extra), sizeof(*(vector)->items)))

/* A new last item for the caller to fill, or NULL. */
#define vector__add(vector) \
	(vector__reserve(vector, 1) ? NULL : &(vector)->items[(vector)->count++])

/* Gives 0 or -ENOMEM. The value may be a compound literal, and may not lie in the vector. */
#define vector__append(vector, ...)                                           \
	({                                                                    \
		__typeof__((vector)->items) added_item = vector__add(vector); \
		if (added_item)                                               \
			*added_item = (__VA_ARGS__);                          \
		added_item ? 0 : -ENOMEM;                                     \
	})

/* Adds zeroed items until there is one at `index`. Gives that one, or NULL. */
#define vector__reach(vector, index)                                              \
	({                                                                        \
		size_t reached = (index);                                         \
		size_t lacking = reached + 1 - MIN(reached + 1, (vector)->count); \
		if (lacking && !vector__reserve(vector, lacking)) {               \
			memset((vector)->items + (vector)->count, 0,              \
			       lacking * sizeof(*(vector)->items));               \
			(vector)->count += lacking;                               \
		}                                                                 \
		reached < (vector)->count ? &(vector)->items[reached] : NULL;     \
	})

/* These two give a pointer, and need an item. A popped one lasts until the next is added. */
#define vector__last(vector) (&(vector)->items[(vector)->count - 1])
#define vector__pop(vector) (&(vector)->items[--(vector)->count])

/* Takes out the item that `item` points to, and keeps the order of the rest. */
#define vector__remove(vector, item)                                                        \
	({                                                                                  \
		__typeof__((vector)->items) removed = (item);                               \
		size_t following = --(vector)->count - (size_t)(removed - (vector)->items); \
		memmove(removed, removed + 1, following * sizeof(*removed));                \
	})

#define vector__sort(vector, compare)                                                         \
	((vector)->count                                                                      \
		 ? qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), compare) \
		 : (void)0)

#define vector__free(vector)                            \
	(free((vector)->items), (vector)->items = NULL, \
	 (void)((vector)->count = (vector)->capacity = 0))
