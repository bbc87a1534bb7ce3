#include "report/answer.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "report/functions_text.h"
#include "report/phrases.h"
#include "report/waits_text.h"
#include "report/why/overview.h"

#define FULL_BAR "##############################"
#define BAR_WIDTH (sizeof(FULL_BAR) - 1)
/* Of the recording's length. Anything less gets no sentence. */
#define NOTABLE_PERCENT 5

static double percent(uint64_t amount, uint64_t whole)
{
	return whole ? 100.0 * (double)amount / (double)whole : 0;
}

static void print_thread(FILE *out, const struct report *report, const char *name, uint32_t tid,
			 uint16_t host)
{
	text__print(out, name, 0);
	fprintf(out, " %u", tid);
	if (report->host_count > 1) {
		fputs(" on ", out);
		text__print(out, report__host(report, host), 0);
	}
}

static const char *phrase_of(const struct split *time, enum part part)
{
	bool is_quota = part == PART_RUNNABLE &&
			split__share(time, SHARE_THROTTLED) > time->ns[PART_RUNNABLE] / 2;

	return is_quota ? "held back by a CPU quota" : part_phrases[part];
}

static void print_busiest_thread(FILE *out, const struct report *report,
				 const struct thread_row *row)
{
	struct split busy = split__since(row->time, &row->aside);
	uint64_t aside_ns = split__total(&row->aside);
	int longest = PART_RUNNABLE;

	for (int part = PART_RUNNABLE; part < PART_OTHER; part++)
		if (busy.ns[part] > busy.ns[longest])
			longest = part;
	fputs("The busiest, ", out);
	print_thread(out, report, report__label(report, row->entry).text, row->tid, row->host);
	if (percent(aside_ns, split__total(&row->time)) < 1)
		fputs(", spent", out);
	else
		fprintf(out, ", was %s for %.0f%% of its time. It spent",
			split__share(&row->time, SHARE_IDLE) == aside_ns ? "idle"
									 : "idle or parked",
			percent(aside_ns, split__total(&row->time)));
	fprintf(out, " %.0f%% of %s running and %.0f%% %s.\n",
		percent(busy.ns[PART_RUNNING], split__total(&busy)),
		percent(aside_ns, split__total(&row->time)) < 1 ? "its time" : "the rest",
		percent(busy.ns[longest], split__total(&busy)), phrase_of(&busy, longest));
}

/* A child or a join only stands for another thread's time, and the others have their sentences. */
static bool is_a_cause(const struct report *report, const struct resource *resource)
{
	return resource->kind != RESOURCE_CHILD && resource->kind != RESOURCE_JOIN &&
	       resource->kind != RESOURCE_QUOTA && resource->kind != RESOURCE_CPU &&
	       resource->key != report->unrecorded->key;
}

/* Of one kind, or with RESOURCE_KINDS of any cause. NULL if none is worth a sentence. */
static const struct wait_row *longest_wait(const struct report *report, enum resource_kind kind)
{
	const struct wait_row *longest = NULL;

	vector__for_each (&report->waits.rows, row) {
		bool is_wanted = kind == RESOURCE_KINDS ? is_a_cause(report, (*row)->resource)
							: (*row)->resource->kind == kind;

		if (is_wanted && (!longest || wait_row__slow_ns(*row) > wait_row__slow_ns(longest)))
			longest = *row;
	}
	if (longest &&
	    percent(wait_row__slow_ns(longest), report->whole.sum.duration_ns) < NOTABLE_PERCENT)
		return NULL;
	return longest;
}

/* A wait that times out may have had nothing to do with its resource, or be one of a series. */
static void print_ending(FILE *out, const struct report *report, const struct wait_row *row)
{
	const struct credit *waker = row->ended_by.of, *last = waker + MAX_CREDITS - 1;
	bool timed_out = !waker->tid && waker->cause == CAUSE_TIMER &&
			 row->resource->kind != RESOURCE_TIMER &&
			 row->resource->kind != RESOURCE_WRITEBACK;

	if (!waker->tid && !timed_out)
		return;
	fprintf(out, ", %s %sby %s",
		row->resource->kind == RESOURCE_GIL ? "which was held" : "and was ended",
		waker->wait_ns < row->durations.total ? "most " : "", timed_out ? "a timer" : "");
	while (waker < last && !waker->tid)
		waker++;
	if (!waker->tid)
		return;
	if (timed_out)
		fputs(", and next most by ", out);
	print_thread(out, report, credit__names(waker, report->roster).label.text, waker->tid,
		     row->host);
}

static void print_longest_wait(FILE *out, const struct report *report, const struct wait_row *row)
{
	fprintf(out, "The most waiting, %s, was %s ", units__time(wait_row__slow_ns(row)).text,
		row->resource->kind == RESOURCE_UNKNOWN ? "in" : "for");
	waits_text__resource(out, row->resource, WAIT_OTHER);
	print_ending(out, report, row);
	fputs(".\n", out);
}

static void print_causes(FILE *out, const struct report *report)
{
	const struct wait_row *row = longest_wait(report, RESOURCE_QUOTA);

	if (row) {
		fputs("The CPU quota of ", out);
		text__print(out, row->resource->name, 0);
		fprintf(out, " throttled its threads for %s.\n",
			units__time(row->durations.total).text);
	}
	row = longest_wait(report, RESOURCE_CPU);
	if (row)
		fprintf(out,
			"Threads waited at least %s for CPUs that untraced work held; "
			"`weft record -a` shows whose.\n",
			units__time(row->durations.total).text);
	row = longest_wait(report, RESOURCE_KINDS);
	if (row)
		print_longest_wait(out, report, row);
}

static void print_bar(const char *phrase, uint64_t ns, uint64_t total_ns)
{
	double share = percent(ns, total_ns);
	int length = (int)lround(share * BAR_WIDTH / 100);

	if (!ns)
		return;
	printf("  %-20s %9s %5.1f%%", phrase, units__time(ns).text, share);
	if (length)
		printf("  %.*s", length, FULL_BAR);
	putchar('\n');
}

static void print_bars(const struct report *report)
{
	const struct split *time = &report->whole.sum.time;
	struct split busy = split__since(*time, &report->aside);
	uint64_t idle_ns = split__share(time, SHARE_IDLE), total_ns = split__total(&busy);
	uint64_t parked_ns =
		split__total(&report->aside) - MIN(split__total(&report->aside), idle_ns);
	uint64_t throttled_ns = split__share(time, SHARE_THROTTLED);

	fputs("\nAll threads", stdout);
	if (idle_ns)
		printf(", besides %s idle", units__time(idle_ns).text);
	if (parked_ns)
		printf("%s %s parked", idle_ns ? " and" : ", besides", units__time(parked_ns).text);
	putchar('\n');
	busy.ns[PART_RUNNABLE] -= throttled_ns;
	for (int part = 0; part < PARTS; part++) {
		print_bar(part_phrases[part], busy.ns[part], total_ns);
		if (part == PART_RUNNABLE)
			print_bar("throttled by a quota", throttled_ns, total_ns);
	}
}

static bool can_split(const struct report *report)
{
	return report->has_sched && split__total(&report->whole.sum.time);
}

void answer__size(FILE *out, const struct report *report)
{
	const struct phase_row *whole = &report->whole.sum;

	fprintf(out, "%s on ", units__time(whole->duration_ns).text);
	if (report->host_count > 1)
		fprintf(out, "%zu hosts", report->host_count);
	else
		text__print(out, report__host(report, 0), 0);
	if (report->only_phase) {
		fputs(" in the phase ", out);
		text__print(out, report->only_phase, 0);
	}
	fprintf(out, ", %s thread%s", units__count(report->thread_count).text,
		report->thread_count == 1 ? "" : "s");
	if (can_split(report))
		fprintf(out, ", %.1f of %" PRIu64 " CPUs in use.\n",
			percent(whole->time.ns[PART_RUNNING], whole->duration_ns) / 100,
			report__cpu_count(report));
	else
		fputs(". There are no scheduling events, so their time cannot be split.\n", out);
}

void answer__sums(FILE *out, const struct report *report, const struct thread_row *busiest)
{
	if (busiest && can_split(report))
		print_busiest_thread(out, report, busiest);
	functions_text__leaders(out, report);
	if (can_split(report))
		print_causes(out, report);
}

void answer__print(const struct report *report, const struct thread_row *busiest, size_t rows)
{
	struct dump_sentence trigger = report__trigger(report);

	if (*trigger.text) {
		text__print(stdout, trigger.text, 0);
		putchar('\n');
	}
	answer__size(stdout, report);
	if (!can_split(report)) {
		answer__sums(stdout, report, busiest);
		return;
	}
	why_overview__print(stdout, report, rows);
	waits_text__deadlocks(stdout, report);
	if (report->paths.summaries.count)
		puts("\nOver all threads, on the path or not:");
	answer__sums(stdout, report, busiest);
	print_bars(report);
}
