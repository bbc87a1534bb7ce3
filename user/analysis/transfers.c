#include "analysis/transfers.h"

#include <sys/socket.h>

/* What a call's result counts. */
enum result {
	BYTES,
	MESSAGES,
	BYTES_UNLESS_ARG3_PEEKS,
	BYTES_UNLESS_ARG4_PEEKS,
};

static const struct transfer_kind {
	const char *name;
	enum direction directions[2]; /* of its first and second descriptor */
	enum result result;
} kinds[] = {
	{ "(not looked up)", { NO_TRANSFER }, BYTES },
	{ "(any other call)", { NO_TRANSFER }, BYTES },
	{ "sys_read", { READS }, BYTES },
	{ "sys_readv", { READS }, BYTES },
	{ "sys_pread64", { READS }, BYTES },
	{ "sys_preadv", { READS }, BYTES },
	{ "sys_preadv2", { READS }, BYTES },
	{ "sys_recv", { READS }, BYTES_UNLESS_ARG4_PEEKS },
	{ "sys_recvfrom", { READS }, BYTES_UNLESS_ARG4_PEEKS },
	{ "sys_recvmsg", { READS }, BYTES_UNLESS_ARG3_PEEKS },
	{ "sys_recvmmsg", { READS }, MESSAGES },
	{ "sys_recvmmsg_time64", { READS }, MESSAGES },
	{ "sys_write", { WRITES }, BYTES },
	{ "sys_writev", { WRITES }, BYTES },
	{ "sys_pwrite64", { WRITES }, BYTES },
	{ "sys_pwritev", { WRITES }, BYTES },
	{ "sys_pwritev2", { WRITES }, BYTES },
	{ "sys_send", { WRITES }, BYTES },
	{ "sys_sendto", { WRITES }, BYTES },
	{ "sys_sendmsg", { WRITES }, BYTES },
	{ "sys_sendmmsg", { WRITES }, MESSAGES },
	{ "sys_sendfile", { WRITES, READS }, BYTES },
	{ "sys_sendfile64", { WRITES, READS }, BYTES },
	{ "sys_copy_file_range", { READS, WRITES }, BYTES },
	{ "sys_splice", { READS, WRITES }, BYTES },
	{ "sys_fsync", { SYNCS }, BYTES },
	{ "sys_fdatasync", { SYNCS }, BYTES },
	{ "sys_sync_file_range", { SYNCS }, BYTES },
};

#define OTHER_CALL 1

static uint8_t look_up_kind(const char *name)
{
	for (size_t i = OTHER_CALL + 1; i < ARRAY_SIZE(kinds); i++)
		if (strcmp(kinds[i].name, name) == 0)
			return (uint8_t)i;
	return OTHER_CALL;
}

enum direction transfers__direction(const char *call)
{
	return kinds[look_up_kind(call)].directions[0];
}

/* `first_name` is NAME_FILE or NAME_FILE2. */
static struct transfer_row *row_of(struct transfers *transfers, const struct event *begin,
				   enum known_name first_name)
{
	const char *name = event__text(begin, first_name);
	const char *protocol = event__text(begin, first_name + (NAME_PROTOCOL - NAME_FILE));

	if (!protocol)
		return transfer_table__need(&transfers->files, begin->host,
					    name ? name : UNKNOWN_TRANSFER_NAME);
	/* A stream goes to its peer, whatever address the call gives. */
	name = strcmp(protocol, "TCP") != 0 ? event__text(begin, NAME_ADDRESS) : NULL;
	if (!name)
		name = event__text(begin, first_name + (NAME_PEER - NAME_FILE));
	return transfer_table__need(&transfers->peers, begin->host,
				    name ? name : UNKNOWN_TRANSFER_NAME);
}

static bool moves_no_bytes(enum result result, const struct event *begin)
{
	const struct arg *flags;

	if (result == BYTES || result == MESSAGES)
		return result == MESSAGES;
	flags = event__arg(begin, result == BYTES_UNLESS_ARG3_PEEKS ? NAME_ARG3 : NAME_ARG4);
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
	protocol = event__text(begin, NAME_PROTOCOL);
	transfer->kind = *kind;
	transfer->moves_no_bytes = moves_no_bytes(kinds[*kind].result, begin);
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
	const struct arg *result = event__arg(end, NAME_RET);
	const char *sender = transfer->awaits_sender ? event__text(end, NAME_ADDRESS) : NULL;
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
