#include "live/stitch/resource_names.h"

#include <arpa/inet.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/stat.h>

#include "live/stitch/futexes.h"

#define NAME_SIZE (sizeof(((struct record_resource *)0)->text) + 16)

struct naming {
	const struct record_resource *record;
	size_t text_size;
	bool withholds;
	enum resource_kind kind;
	char name[NAME_SIZE];
};

static void name_by_number(struct naming *naming, const char *kind)
{
	snprintf(naming->name, NAME_SIZE, "%s:[%llu]", kind, naming->record->inode);
}

/* A path that was too deep to read keeps its end. */
static void join_path(struct naming *naming)
{
	const char *text = naming->record->text, *end = text + naming->text_size;
	char *next = stpcpy(naming->name, naming->record->head.flags & PATH_IS_WHOLE ? "" : "...");

	while (end > text) {
		const char *before = memrchr(text, '\0', (size_t)(end - 1 - text));
		const char *start = before ? before + 1 : text;

		*next++ = '/';
		next = mempcpy(next, start, (size_t)(end - 1 - start));
		end = start;
	}
	stpcpy(next, next == naming->name ? "/" : "");
}

/* Descriptors that the kernel makes up go by the names that /proc gives them. */
static void name_detached(struct naming *naming)
{
	static const struct {
		const char *name;
		enum resource_kind kind;
	} kinds[] = { { "[timerfd]", RESOURCE_TIMER },
		      { "[pidfd]", RESOURCE_CHILD },
		      { "[io_uring]", RESOURCE_IO_URING } };
	const struct record_resource *record = naming->record;
	int length = (int)naming->text_size;

	if (record->magic != ANON_INODE_FS_MAGIC) {
		if (naming->withholds || length < 2 || record->text[0] == '/')
			name_by_number(naming, "file");
		else
			snprintf(naming->name, NAME_SIZE, "%.*s", length, record->text);
		return;
	}
	snprintf(naming->name, NAME_SIZE, "anon_inode:%.*s", length, record->text);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (strcmp(naming->name + strlen("anon_inode:"), kinds[i].name) == 0)
			naming->kind = kinds[i].kind;
}

static void name_file(struct naming *naming, enum resource_kind kind)
{
	const struct record_resource *record = naming->record;
	bool is_pipe = S_ISFIFO(record->mode);

	naming->kind = kind == RESOURCE_FILE && is_pipe ? RESOURCE_PIPE : kind;
	if (record->magic == PIPEFS_MAGIC || (is_pipe && naming->withholds))
		name_by_number(naming, "pipe");
	else if (record->head.flags & PATH_IS_DETACHED)
		name_detached(naming);
	else if (naming->withholds || (!naming->text_size && !(record->head.flags & PATH_IS_WHOLE)))
		name_by_number(naming, kind == RESOURCE_QUOTA ? "cgroup" : "file");
	else
		join_path(naming);
}

static void name_inet(struct naming *naming)
{
	const struct socket_facts *facts = &naming->record->socket;
	struct in6_addr address;
	char text[INET6_ADDRSTRLEN];
	bool is_mapped, is_v6;

	memcpy(&address, facts->address, sizeof(address));
	is_mapped = facts->family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(&address);
	is_v6 = facts->family == AF_INET6 && !is_mapped;
	inet_ntop(is_v6 ? AF_INET6 : AF_INET, &address.s6_addr32[is_mapped ? 3 : 0], text,
		  sizeof(text));
	snprintf(naming->name, NAME_SIZE, is_v6 ? "[%s]:%u" : "%s:%u", text, facts->port);
}

/* An abstract name begins with a NUL, and may hold more. Each is shown as @. */
static void name_unix(struct naming *naming)
{
	const char *text = naming->record->text;
	size_t length = text[0] ? strnlen(text, naming->text_size) : naming->text_size;

	for (size_t i = 0; i < length; i++)
		naming->name[i] = (char)(text[i] ? text[i] : '@');
	naming->name[length] = '\0';
}

/* Returns its protocol, or NULL. */
static const char *name_socket(struct naming *naming)
{
	const struct socket_facts *facts = &naming->record->socket;
	bool is_inet = facts->family == AF_INET || facts->family == AF_INET6;

	naming->kind = RESOURCE_SOCKET;
	if (!naming->withholds && is_inet && facts->port)
		name_inet(naming);
	else if (!naming->withholds && facts->family == AF_UNIX && naming->text_size)
		name_unix(naming);
	else
		name_by_number(naming, "socket");
	if (is_inet && facts->protocol == IPPROTO_TCP)
		return "TCP";
	if (is_inet && facts->protocol == IPPROTO_UDP)
		return "UDP";
	return facts->family == AF_UNIX ? "UNIX" : NULL;
}

/*
 * The kernel's pid is weft's own only in the first PID namespace. And a flock outlives whoever
 * took it, if that has passed the descriptor on.
 */
static void note_lock_holder(struct stitcher *stitcher, const struct record_resource *record,
			     struct known_resource *known)
{
	const struct thread *waiter = idmap__get(&stitcher->threads, record->head.tid);

	known->holder = record->holder;
	known->holder_is_visible = record->holder && waiter && waiter->tid == record->head.tid &&
				   !idmap__get(&stitcher->threads, record->holder) &&
				   (kill((pid_t)record->holder, 0) == 0 || errno == EPERM);
}

void resource_names__describe(struct stitcher *stitcher, const struct record_resource *record,
			      size_t size, struct known_resource *known,
			      union resource_space *space)
{
	static const enum resource_kind kinds[] = {
		[FORM_FILE] = RESOURCE_FILE,
		[FORM_FILE_LOCK] = RESOURCE_FILE_LOCK,
		[FORM_PAGE_FAULT] = RESOURCE_PAGE_FAULT,
		[FORM_WRITEBACK] = RESOURCE_WRITEBACK,
		[FORM_QUOTA] = RESOURCE_QUOTA,
	};
	enum resource_form form = record->head.small;
	struct naming naming;

	naming.record = record;
	naming.text_size = MIN(size - RESOURCE_HEAD_SIZE, sizeof(record->text));
	naming.withholds = stitcher->config.withholds_names;
	if (form == FORM_FUTEX) {
		join_path(&naming);
		futexes__describe(stitcher, record, naming.name, known, space);
		return;
	}
	if (form == FORM_SOCKET)
		known->protocol = name_socket(&naming);
	else
		name_file(&naming, form < ARRAY_SIZE(kinds) ? kinds[form] : RESOURCE_UNKNOWN);
	if (form == FORM_FILE_LOCK)
		note_lock_holder(stitcher, record, known);
	known->takes_after_set = !(record->head.flags & (TRAIT_SERVES | TRAIT_AWAITS)) ||
				 record->magic == ANON_INODE_FS_MAGIC;
	resource__make(space,
		       (struct resource){ .kind = naming.kind,
					  .brings_work = record->head.flags & TRAIT_SERVES },
		       naming.name);
}
