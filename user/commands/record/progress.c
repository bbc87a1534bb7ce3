#include "commands/record/progress.h"

#include <string.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "formats/perfetto/write/writer.h"

static uint64_t lost_in_gaps(const struct capture_totals *totals)
{
	uint64_t lost = 0;

	for (int kind = 0; kind < LOSS_KINDS; kind++)
		lost += totals->lost[kind];
	return lost;
}

static uint64_t total_lost(const struct capture_totals *totals)
{
	uint64_t lost = lost_in_gaps(totals);

	for (int kind = 0; kind < OMISSION_KINDS; kind++)
		if (omissions[kind].loss != LOSS_KINDS)
			lost += totals->omitted[kind];
	return lost;
}

static void warn_of_size(struct progress *progress, const struct progress_figures *figures)
{
	if (progress->warned_of_size || !figures->sizes.plain_bytes ||
	    !is_too_big_for_viewer(figures->sizes.plain_bytes, figures->totals.events))
		return;
	progress->warned_of_size = true;
	log__warn(
		"at %s events (%s uncompressed) the trace is too big for the Perfetto viewer in a "
		"browser. Record less with -d, --syscalls or --min-duration, cut a piece out with "
		"`weft convert --from`, or open it with `trace_processor --httpd`",
		units__count(figures->totals.events).text,
		units__size(figures->sizes.plain_bytes).text);
}

/* In the background, the terminal's last line is the shell's. */
static bool owns_terminal(void)
{
	const char *term = getenv("TERM");

	return isatty(STDERR_FILENO) && tcgetpgrp(STDERR_FILENO) == getpgrp() &&
	       !(term && strcmp(term, "dumb") == 0);
}

void progress__update(struct progress *progress, const struct progress_figures *figures)
{
	struct winsize window = { 0 };
	char line[160];

	warn_of_size(progress, figures);
	if (!owns_terminal())
		return;
	snprintf(line, sizeof(line), "weft: recording  %.1f s  %s events  %s  %s lost",
		 (double)figures->elapsed_ns / NS_PER_S, units__count(figures->totals.events).text,
		 units__size(figures->sizes.file_bytes).text,
		 units__count(total_lost(&figures->totals)).text);
	/* A line that wrapped could not be erased. */
	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col &&
	    window.ws_col < sizeof(line))
		line[window.ws_col - 1] = '\0';
	log__status(line);
}

/* Names what made the most stacks, and the ring if that is what was too small for them. */
static void advise_on_stacks(const struct capture_totals *totals, uint64_t ring_bytes, char *advice,
			     size_t size)
{
	const uint64_t *taken = totals->stacks_taken;
	uint64_t lost = totals->lost[LOSS_SAMPLES];
	const char *fewer = taken[SAMPLE_BLOCKED] + taken[SAMPLE_WAKING] > taken[SAMPLE_RUNNING]
				    ? "Most stacks were of blocks, so raise --long-block"
				    : "Most stacks were samples, so lower --frequency";

	if (2 * totals->stacks_unseen > lost)
		snprintf(advice, size, "They are of blocks whose stacks the kernel did not give");
	else if (2 * totals->stacks_without_room > lost)
		snprintf(advice, size, "%s, or raise --buffer-size from %s", fewer,
			 units__size(ring_bytes).text);
	else
		snprintf(advice, size, "%s", fewer);
}

static void warn_of_loss(const struct capture_totals *totals, uint64_t ring_bytes)
{
	char kinds[LOSS_KINDS * 48] = "", advice[128];
	size_t length = 0;

	for (int kind = 0; kind < LOSS_KINDS; kind++)
		if (totals->lost[kind])
			length += (size_t)snprintf(kinds + length, sizeof(kinds) - length,
						   "%s%s %s", length ? ", " : "",
						   units__count(totals->lost[kind]).text,
						   loss_names[kind]);
	if (lost_in_gaps(totals) == totals->lost[LOSS_SAMPLES])
		advise_on_stacks(totals, ring_bytes, advice, sizeof(advice));
	else
		snprintf(advice, sizeof(advice),
			 "Raise --buffer-size from %s, or record less with --syscalls or "
			 "--min-duration",
			 units__size(ring_bytes).text);
	log__warn("lost %s events (%s); the \"Lost events\" tracks show where. %s",
		  units__count(lost_in_gaps(totals)).text, kinds, advice);
}

static void list_counts(const struct capture_totals *totals, char *text, size_t size)
{
	const struct {
		uint64_t count;
		const char *one, *many;
		bool always;
	} counts[] = {
		{ totals->processes, "process", "processes", true },
		{ totals->threads, "thread", "threads", true },
		{ totals->switches, "switch", "switches", true },
		{ totals->syscalls, "syscall", "syscalls", true },
		{ totals->spans, "span", "spans", false },
		{ totals->marks, "mark", "marks", false },
		{ totals->samples, "stack", "stacks", false },
		{ total_lost(totals), "lost", "lost", true },
	};
	size_t length = 0;

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		if (counts[i].count || counts[i].always)
			length += (size_t)snprintf(
				text + length, size - length, "%s%s %s", length ? ", " : "",
				units__count(counts[i].count).text,
				counts[i].count == 1 ? counts[i].one : counts[i].many);
}

void progress__summarise(struct progress *progress, const struct progress_figures *figures,
			 uint64_t ring_bytes)
{
	const struct capture_totals *totals = &figures->totals;
	char counts[512];

	warn_of_size(progress, figures);
	list_counts(totals, counts, sizeof(counts));
	log__print("recorded %s: %s", units__time(figures->elapsed_ns).text, counts);
	if (lost_in_gaps(totals))
		warn_of_loss(totals, ring_bytes);
	for (int kind = 0; kind < OMISSION_KINDS; kind++) {
		if (!totals->omitted[kind])
			continue;
		if (kind == OMITTED_RETIMED)
			log__print("%s", omission__describe(kind, totals->omitted[kind]).text);
		else
			log__warn("%s", omission__describe(kind, totals->omitted[kind]).text);
	}
}
