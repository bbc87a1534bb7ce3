#include "live/stitch/source_details.h"

#include <arpa/inet.h>
#include <string.h>

#include "model/source_terms.h"

struct detail_keys detail_keys__intern(struct names *names)
{
	return (struct detail_keys){ .tid = names__intern(names, KEY_TID),
				     .pid = names__intern(names, KEY_PID),
				     .thread = names__intern(names, KEY_THREAD),
				     .local = names__intern(names, KEY_LOCAL),
				     .peer = names__intern(names, KEY_PEER) };
}

static void add_text(struct source_details *details, const struct name *key, const char *text)
{
	details->args[details->count++] =
		(struct arg){ .key = key, .type = ARG_TEXT, .text = text };
}

static const char *spell(const struct source_address *address, char text[ADDRESS_TEXT_SIZE])
{
	char host[INET6_ADDRSTRLEN];
	struct in6_addr bytes;

	memcpy(&bytes, address->words, sizeof(bytes));
	if (IN6_IS_ADDR_V4MAPPED(&bytes))
		snprintf(text, ADDRESS_TEXT_SIZE, "%s:%u",
			 inet_ntop(AF_INET, &address->words[3], host, sizeof(host)), address->port);
	else
		snprintf(text, ADDRESS_TEXT_SIZE, "[%s]:%u",
			 inet_ntop(AF_INET6, &bytes, host, sizeof(host)), address->port);
	return text;
}

void source_details__read(struct source_details *details, const struct detail_keys *keys,
			  const struct record_source_detail *record)
{
	const struct source_actor *actor = &record->actor;

	details->count = 0;
	if (actor->tid) {
		details->args[details->count++] =
			(struct arg){ .key = keys->tid, .number = actor->tid };
		details->args[details->count++] =
			(struct arg){ .key = keys->pid, .number = actor->pid };
		text__clean(details->thread, actor->name, sizeof(actor->name));
		add_text(details, keys->thread, details->thread);
	}
	if (record->local.port)
		add_text(details, keys->local, spell(&record->local, details->local));
	if (record->peer.port)
		add_text(details, keys->peer, spell(&record->peer, details->peer));
}
