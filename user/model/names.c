#include "model/names.h"

#include <string.h>

#include "base/arena.h"
#include "base/idmap.h"
#include "base/util.h"

struct names {
	struct idmap by_hash;
	struct arena storage;
};

const struct name known_names[KNOWN_NAME_COUNT] = {
	{ NAME_OVERFLOW, "(too many names)" },
	{ NAME_RET, "ret" },
	{ NAME_ERRNO, "errno" },
	{ NAME_FD, "fd" },
	{ NAME_SIZE, "size" },
	{ NAME_PATH, "path" },
	{ NAME_ABI, "abi" },
	{ NAME_BEGAN, "began" },
	{ NAME_UNFINISHED, "unfinished" },
};

static uint64_t hash_text(const char *text, size_t length)
{
	uint64_t hash = 0xcbf29ce484222325ULL;

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ (uint8_t)text[i]) * 0x100000001b3ULL;
	return hash;
}

struct names *names__create(void)
{
	struct names *names = calloc(1, sizeof(*names));

	for (size_t i = 0; names && i < KNOWN_NAME_COUNT; i++) {
		const char *text = known_names[i].text;

		if (idmap__put(&names->by_hash, hash_text(text, strlen(text)),
			       (void *)&known_names[i])) {
			names__destroy(names);
			return NULL;
		}
	}
	return names;
}

void names__destroy(struct names *names)
{
	if (!names)
		return;
	idmap__clear(&names->by_hash, NULL);
	arena__free(&names->storage);
	free(names);
}

const struct name *names__intern(struct names *names, const char *text)
{
	size_t length = strnlen(text, MAX_NAME_LENGTH);
	struct name *name;
	uint64_t key;
	char *copy;

	while (length && (text[length] & 0xc0) == 0x80)
		length--;
	/* Two texts with one hash take neighbouring keys. */
	for (key = hash_text(text, length); (name = idmap__get(&names->by_hash, key)); key++)
		if (strncmp(name->text, text, length) == 0 && !name->text[length])
			return name;
	if (names->by_hash.count == MAX_NAMES)
		return &known_names[NAME_OVERFLOW];
	name = arena__alloc(&names->storage, sizeof(*name));
	copy = arena__copy(&names->storage, text, length + 1);
	if (!name || !copy)
		return &known_names[NAME_OVERFLOW];
	copy[length] = '\0';
	*name = (struct name){ (uint32_t)names->by_hash.count, copy };
	return idmap__put(&names->by_hash, key, name) ? &known_names[NAME_OVERFLOW] : name;
}
