#include "analysis/transfers.h"

#include <sys/socket.h>

enum direction {
	NO_TRANSFER,
	READS,
	WRITES,
	SYNCS, /* takes time, and moves no bytes of its own */
};

static const struct transfer_kind {
	const char *name;
	enum direction directions[2]; /* of its first and second descriptor */
	bool counts_messages;	      /* so its result is not bytes */
} kinds[] = {
	{ "(not looked up)", { NO_TRANSFER }, false },
	{ "(any other call)", { NO_TRANSFER }, false },
	{ "sys_read", { READS }, false },
	{ "sys_readv", { READS }, false },
	{ "sys_pread64", { READS }, false },
	{ "sys_preadv", { READS }, false },
	{ "sys_preadv2", { READS }, false },
	{ "sys_recv", { READS }, false },
	{ "sys_recvfrom", { READS }, false },
	{ "sys_recvmsg", { READS }, false },
	{ "sys_recvmmsg", { READS }, true },
	{ "sys_recvmmsg_time64", { READS }, true },
	{ "sys_write", { WRITES }, false },
	{ "sys_writev", { WRITES }, false },
	{ "sys_pwrite64", { WRITES }, false },
	{ "sys_pwritev", { WRITES }, false },
	{ "sys_pwritev2", { WRITES }, false },
	{ "sys_send", { WRITES }, false },
	{ "sys_sendto", { WRITES }, false },
	{ "sys_sendmsg", { WRITES }, false },
	{ "sys_sendmmsg", { WRITES }, true },
	{ "sys_sendfile", { WRITES, READS }, false },
	{ "sys_sendfile64", { WRITES, READS }, false },
	{ "sys_copy_file_range", { READS, WRITES }, false },
	{ "sys_splice", { READS, WRITES }, false },
	{ "sys_fsync", { SYNCS }, false },
	{ "sys_fdatasync", { SYNCS }, false },
	{ "sys_sync_file_range", { SYNCS }, false },
};

#define OTHER_CALL 1

static uint8_t look_up_kind(const char *name)
{
	for (size_t i = OTHER_CALL + 1; i < ARRAY_SIZE(kinds); i++)
		if (strcmp(kinds[i].name, name) == 0)
			return (uint8_t)i;
	return OTHER_CALL;
}

static const struct arg *find_arg(const struct event *event, enum known_name key)
{
	for (uint8_t i = 0; event && i < event->slice.arg_count; i++)
		if (event->slice.args[i].key == &known_names[key])
			return &event->slice.args[i];
	return NULL;
}

/* NULL if it has none, or an empty one. */
static const char *find_text(const struct event *event, enum known_name key)
{
	const struct arg *arg = find_arg(event, key);

	return arg && arg->type == ARG_TEXT && arg->text[0] ? arg->text : NULL;
}

/* `first_name` is NAME_FILE or NAME_FILE2. */
static struct transfer_row *row_of(struct transfers *transfers, const struct event *begin,
				   enum known_name first_name)
{
	const char *name = find_text(begin, first_name);
	const char *protocol = find_text(begin, first_name + (NAME_PROTOCOL - NAME_FILE));

	if (!protocol)
		return transfer_table__need(&transfers->files, begin->host,
					    name ? name : UNKNOWN_TRANSFER_NAME);
	/* A stream goes to its peer, whatever address the call gives. */
	name = strcmp(protocol, "TCP") != 0 ? find_text(begin, NAME_ADDRESS) : NULL;
	if (!name)
		name = find_text(begin, first_name + (NAME_PEER - NAME_FILE));
	return transfer_table__need(&transfers->peers, begin->host,
				    name ? name : UNKNOWN_TRANSFER_NAME);
}

static bool only_peeks(const struct event *begin)
{
	const char *name = begin->slice.name->text;
	const struct arg *flags;

	if (strncmp(name, "sys_recv", strlen("sys_recv")) != 0)
		return false;
	flags = find_arg(begin, strcmp(name, "sys_recvmsg") == 0 ? NAME_ARG3 : NAME_ARG4);
	return flags && flags->type != ARG_TEXT && (flags->number & MSG_PEEK);
}

int transfers__begin(struct transfers *transfers, const struct event *begin,
		     struct open_transfer *transfer)
{
	uint8_t *kind = vector__reach(&transfers->kinds, begin->slice.name->id);
	const char *protocol;

	if (!kind)
		return -ENOMEM;
	if (!*kind)
		*kind = look_up_kind(begin->slice.name->text);
	if (*kind == OTHER_CALL)
		return 0;
	protocol = find_text(begin, NAME_PROTOCOL);
	transfer->kind = *kind;
	transfer->moves_no_bytes = kinds[*kind].counts_messages || (protocol && only_peeks(begin));
	transfer->awaits_sender = protocol && strcmp(protocol, "UDP") == 0;
	for (int i = 0; i < 2 && kinds[*kind].directions[i]; i++) {
		transfer->rows[i] = row_of(transfers, begin, i ? NAME_FILE2 : NAME_FILE);
		if (!transfer->rows[i])
			return -ENOMEM;
		transfer->rows[i]->open_calls++;
	}
	return 0;
}

static void charge(struct transfer_sums *sums, enum direction direction, uint64_t bytes,
		   uint64_t duration_ns)
{
	sums->total_ns += duration_ns;
	if (direction == READS) {
		sums->reads++;
		sums->read_bytes += bytes;
	} else if (direction == WRITES) {
		sums->writes++;
		sums->written_bytes += bytes;
	}
}

int transfers__end(struct transfers *transfers, const struct open_transfer *transfer,
		   const struct event *end, uint64_t duration_ns, bool counts)
{
	const struct transfer_kind *kind = &kinds[transfer->kind];
	const struct arg *result = find_arg(end, NAME_RET);
	const char *sender = transfer->awaits_sender ? find_text(end, NAME_ADDRESS) : NULL;
	uint64_t bytes = 0;

	if (result && result->type == ARG_INT && result->number > 0 && !transfer->moves_no_bytes)
		bytes = (uint64_t)result->number;
	for (int i = 0; i < 2 && transfer->rows[i]; i++) {
		struct transfer_row *row = transfer->rows[i];

		row->open_calls--;
		if (sender)
			row = transfer_table__need(&transfers->peers, end->host, sender);
		if (!row)
			return -ENOMEM;
		if (counts)
			charge(&row->sums, kind->directions[i], bytes, duration_ns);
	}
	return 0;
}

void transfers__finish(struct transfers *transfers)
{
	transfer_table__finish(&transfers->files);
	transfer_table__finish(&transfers->peers);
}

void transfers__free(struct transfers *transfers)
{
	transfer_table__free(&transfers->files);
	transfer_table__free(&transfers->peers);
	vector__free(&transfers->kinds);
}
