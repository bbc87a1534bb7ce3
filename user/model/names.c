#include "model/names.h"

#include <pthread.h>
#include <string.h>
#include <unistr.h>

#include "base/arena.h"
#include "base/hash.h"
#include "base/idmap.h"
#include "base/text.h"
#include "base/util.h"
#include "base/vector.h"

struct names {
	struct idmap by_hash;
	struct arena storage;
	pthread_mutex_t lock; /* between additions to `by_hash` and the look-ups of drafts */
	/* Of a draft. */
	struct names *table;
	VECTOR(const struct name *) stand_ins; /* once it is committed, the table's own */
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
	{ NAME_ID, "id" },
	{ NAME_TID, "tid" },
	{ NAME_WAITING_FOR_INPUT, "waiting for input" },
	{ NAME_PRODUCING_OUTPUT, "producing output" },
	{ NAME_NAME, "name" },
	{ NAME_SKIPPED, "skipped" },
	{ NAME_ARG1, "arg1" },
	{ NAME_ARG2, "arg2" },
	{ NAME_ARG3, "arg3" },
	{ NAME_ARG4, "arg4" },
	{ NAME_ARG5, "arg5" },
	{ NAME_ARG6, "arg6" },
	{ NAME_FILE, "file" },
	{ NAME_PEER, "peer" },
	{ NAME_PROTOCOL, "protocol" },
	{ NAME_FILE2, "file2" },
	{ NAME_PEER2, "peer2" },
	{ NAME_PROTOCOL2, "protocol2" },
	{ NAME_RET_FILE, "ret_file" },
	{ NAME_RET_PEER, "ret_peer" },
	{ NAME_RET_PROTOCOL, "ret_protocol" },
	{ NAME_RET_FD, "ret_fd" },
	{ NAME_RET_FD2, "ret_fd2" },
	{ NAME_PATH2, "path2" },
	{ NAME_FAMILY, "family" },
	{ NAME_ADDRESS, "address" },
	{ NAME_FLAGS, "flags" },
	{ NAME_MODE, "mode" },
	{ NAME_RESOLVE, "resolve" },
	{ NAME_EXIT_SIGNAL, "exit_signal" },
	{ NAME_TIME_NS, "time_ns" },
	{ NAME_STATUS, "status" },
	{ NAME_FLIGHT_DUMP, "flight dump" },
	{ NAME_REASON, "reason" },
};

struct names *names__create(void)
{
	struct names *names = calloc(1, sizeof(*names));

	if (names)
		pthread_mutex_init(&names->lock, NULL);
	for (size_t i = 0; names && i < KNOWN_NAME_COUNT; i++) {
		const char *text = known_names[i].text;

		if (idmap__put(&names->by_hash, hash__bytes(text, strlen(text)),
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
	vector__free(&names->stand_ins);
	free(names);
}

static size_t kept_length(const char *text)
{
	size_t length = strnlen(text, MAX_NAME_LENGTH);
	const uint8_t *split = text[length] ? u8_check((const uint8_t *)text, length) : NULL;

	return split ? (size_t)(split - (const uint8_t *)text) : length;
}

/* Two texts with one hash take neighbouring keys. `key` is left at the first free one. */
static struct name *look_up(const struct names *names, const char *text, size_t length,
			    uint64_t *key)
{
	struct name *name;

	for (*key = hash__bytes(text, length); (name = idmap__get(&names->by_hash, *key)); ++*key)
		if (strncmp(name->text, text, length) == 0 && !name->text[length])
			break;
	return name;
}

const struct name *names__find(const struct names *names, const char *text)
{
	uint64_t key;

	return look_up(names, text, kept_length(text), &key);
}

static struct name *make_name(struct names *names, size_t id, const char *text, size_t length)
{
	struct name *name = arena__alloc(&names->storage, sizeof(*name));
	char *copy = arena__copy(&names->storage, text, length + 1);

	if (!name || !copy)
		return NULL;
	copy[length] = '\0';
	*name = (struct name){ (uint32_t)id, copy };
	return name;
}

static struct name *borrow_or_stand_in(struct names *draft, const char *text, size_t length)
{
	struct name *name;
	uint64_t key;

	pthread_mutex_lock(&draft->table->lock);
	name = look_up(draft->table, text, length, &key);
	pthread_mutex_unlock(&draft->table->lock);
	if (name)
		return name;
	name = make_name(draft, MAX_NAMES + draft->stand_ins.count, text, length);
	return name && vector__append(&draft->stand_ins, name) == 0 ? name : NULL;
}

const struct name *names__intern(struct names *names, const char *text)
{
	size_t length = kept_length(text);
	uint64_t key;
	struct name *name = look_up(names, text, length, &key);
	int error;

	if (name)
		return name;
	if (names->table)
		name = borrow_or_stand_in(names, text, length);
	else if (names->by_hash.count < MAX_NAMES)
		name = make_name(names, names->by_hash.count, text, length);
	if (!name)
		return &known_names[NAME_OVERFLOW];
	pthread_mutex_lock(&names->lock);
	error = idmap__put(&names->by_hash, key, name);
	pthread_mutex_unlock(&names->lock);
	return error ? &known_names[NAME_OVERFLOW] : name;
}

const struct name *names__intern_bytes(struct names *names, const char *bytes)
{
	char text[MAX_NAME_LENGTH + 1];

	text__clean_into(text, sizeof(text), bytes ? bytes : "");
	return names__intern(names, text);
}

struct names *names__create_draft(struct names *table)
{
	struct names *draft = calloc(1, sizeof(*draft));

	if (!draft)
		return NULL;
	pthread_mutex_init(&draft->lock, NULL);
	draft->table = table;
	return draft;
}

bool names__commit(struct names *draft)
{
	vector__for_each (&draft->stand_ins, name)
		*name = names__intern(draft->table, (*name)->text);
	return draft->stand_ins.count;
}

const struct name *names__adopted(const struct names *draft, const struct name *name)
{
	return name->id < MAX_NAMES ? name : draft->stand_ins.items[name->id - MAX_NAMES];
}

#define SYSCALL_PREFIX "sys_"

const char *name__shown(const struct name *name, bool is_syscall)
{
	size_t length = strlen(SYSCALL_PREFIX);

	if (is_syscall && strncmp(name->text, SYSCALL_PREFIX, length) == 0)
		return name->text + length;
	return name->text;
}
