#include "analysis/dump_reason.h"

#include "base/text.h"
#include "base/units.h"
#include "base/util.h"

bool dump_reason__note(struct dump_reason *reason, const struct event *instant)
{
	const struct arg *tid;
	const char *clause;

	if (instant->slice.kind != SLICE_MARK ||
	    instant->slice.name != &known_names[NAME_FLIGHT_DUMP])
		return false;
	/* A program's own mark of that name has no reason. */
	clause = event__text(instant, NAME_REASON);
	if (!clause || reason->dump_count++)
		return false;
	tid = event__arg(instant, NAME_TID);
	reason->ts = instant->ts;
	reason->host = instant->host;
	reason->tid = tid && tid->type == ARG_INT ? (uint32_t)tid->number : 0;
	text__clean_into(reason->clause, sizeof(reason->clause), clause);
	return true;
}

struct dump_sentence dump_reason__sentence(const struct dump_reason *reason, const char *label,
					   const char *host, uint64_t start_ns)
{
	char subject[96] = "This flight dump", thread[2 * THREAD_NAME_SIZE] = "";
	struct dump_sentence sentence = { "" };

	if (!reason->dump_count)
		return sentence;
	if (reason->dump_count > 1)
		snprintf(subject, sizeof(subject), "The first of these %s flight dumps",
			 units__count(reason->dump_count).text);
	if (reason->tid)
		snprintf(thread, sizeof(thread), " in %s %u", *label ? label : "thread",
			 reason->tid);
	snprintf(sentence.text, sizeof(sentence.text),
		 "%s was written because %s%s%s%s, %s from the start.", subject, reason->clause,
		 thread, host ? " on " : "", host ? host : "",
		 units__time(reason->ts - MIN(reason->ts, start_ns)).text);
	return sentence;
}
