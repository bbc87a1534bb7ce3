#include "report/why/sentences.h"

#include "analysis/path/question.h"
#include "base/text.h"
#include "base/units.h"
#include "model/frame.h"
#include "report/phrases.h"
#include "report/waits_text.h"

#define NAME_BYTES 100
/* From this share of the time, a function is named with no "mostly". */
#define WHOLLY_PERCENT 80

static void print_name(FILE *out, const char *name)
{
	char end[NAME_BYTES];

	text__print(out, text__keep_end(end, sizeof(end), name), 0);
}

void path_sentences__function(FILE *out, const struct stack_frame *frame)
{
	struct frame_text name = frame__short_name(frame__title(frame), NAME_BYTES);
	struct stack_frame shown = *frame;

	shown.function = &(struct name){ .text = name.text };
	text__print(out, frame__describe(&shown).text, 0);
}

struct path_text path_sentences__task(const struct path_task *task,
				      const struct trace_header *headers)
{
	struct path_text words = { "(no traced thread)" };
	bool names_host = headers->host_count > 1;

	if (task->tid)
		snprintf(words.text, sizeof(words.text), "%s %u%s%s", task->label.text, task->tid,
			 names_host ? " on " : "", names_host ? headers[task->host].host : "");
	else if (*task->name)
		snprintf(words.text, sizeof(words.text), "%s", task->name);
	return words;
}

struct path_text path_sentences__item(const struct path_item *item)
{
	const char *thread = *item->thread ? item->thread : "(no traced thread)";
	union resource_space space;
	const struct resource *resource;
	struct path_text words;

	if (item->kind == RESOURCE_KINDS || item->kind == RESOURCE_TIMER ||
	    item->kind == RESOURCE_CHILD) {
		snprintf(words.text, sizeof(words.text), "%s %s", thread, part_phrases[item->part]);
	} else if (!*item->resource) {
		snprintf(words.text, sizeof(words.text), "%s waiting for an unnamed %s", thread,
			 resource_kind_names[item->kind]);
	} else {
		resource = resource__make(&space, (struct resource){ .kind = item->kind },
					  item->resource);
		snprintf(words.text, sizeof(words.text), "%s %s%s%s", thread,
			 item->kind == RESOURCE_UNKNOWN ? "in " : "waiting for ",
			 waits_text__introduction(resource, WAIT_OTHER), item->resource);
	}
	return words;
}

void path_sentences__subject(FILE *out, const struct path_summary *summary)
{
	if (summary->name)
		text__print(out, name__shown(summary->name, summary->kind == SUBJECT_SYSCALL), 0);
	else
		fprintf(out, "%s %ss", units__count(summary->count).text,
			subject_kind_names[summary->kind]);
	fprintf(out, " took %s%s", summary->is_partial ? "at least " : "",
		units__time(summary->total_ns).text);
	if (summary->count > 1 && summary->name)
		fprintf(out, " in %s instances", units__count(summary->count).text);
	else if (summary->count > 1)
		fputs(" in all", out);
}

static void print_resource(FILE *out, const struct resource *resource, enum part part)
{
	fputs(resource->kind == RESOURCE_UNKNOWN ? "in " : "for ", out);
	fputs(waits_text__introduction(resource, part == PART_OUTPUT ? WAIT_OUTPUT : WAIT_OTHER),
	      out);
	print_name(out, resource->name);
}

static bool is_unknown(const struct resource *resource)
{
	return resource__is(resource, RESOURCE_UNKNOWN) &&
	       (strcmp(resource->name, LOST_EVENTS) == 0 ||
		strcmp(resource->name, NOT_RECORDED) == 0);
}

static void print_doing(FILE *out, const struct path_finding *finding, uint64_t total_ns)
{
	const struct resource *resource = finding->resource;
	const char *verb = resource ? "waiting" : part_phrases[finding->part];

	if (is_unknown(resource))
		verb = "unknown for";
	else if (finding->part == PART_SLEEP && resource__is(resource, RESOURCE_TIMER))
		verb = "sleeping";
	fprintf(out, "%s %s (%.0f%%)", verb, units__time(finding->ns).text,
		percent_of(finding->ns, total_ns));
	if (is_unknown(resource)) {
		fprintf(out, ": %s", resource->name);
	} else if (resource && strcmp(verb, "sleeping") != 0) {
		fputc(' ', out);
		print_resource(out, resource, finding->part);
	}
}

static void print_other(FILE *out, const struct path_finding *finding,
			const struct trace_header *headers)
{
	const struct path_task *other = &finding->other;

	if (finding->is_behind_untraced) {
		fprintf(out, ", %s behind untraced work, which `weft record -a` would name",
			finding->other_is_main ? "mostly" : "partly");
		return;
	}
	if (!other->tid)
		return;
	fprintf(out, ", %s %s ", finding->other_is_main ? "mostly" : "partly",
		finding->part == PART_RUNNABLE ? "behind" : "ended by");
	text__print(out, path_sentences__task(other, headers).text, 0);
	if (finding->part != PART_RUNNABLE && !other->is_kernel)
		fprintf(out, ", which is not traced; `weft record -a` or `-p %u` would include it",
			other->pid);
}

static void print_details(FILE *out, const struct path_summary *summary, size_t index,
			  const struct trace_header *headers)
{
	const struct path_finding *finding = &summary->findings[index];

	print_doing(out, finding, summary->total_ns);
	if (finding->has_timed_out)
		fputs(", until a timeout", out);
	if (finding->frame.function) {
		if (finding->function_percent < WHOLLY_PERCENT)
			fprintf(out, ", %s in ",
				finding->function_percent > 50 ? "mostly" : "partly");
		else
			fputs(finding->has_timed_out ? ", in " : " in ", out);
		path_sentences__function(out, &finding->frame);
	}
	print_other(out, finding, headers);
	if (finding->lock && (!finding->resource || finding->lock->key != finding->resource->key)) {
		fputs(", while another waited ", out);
		print_resource(out, finding->lock, PART_OUTPUT);
	}
	if (finding->was_busy)
		fputs("; it was already busy, so this may have been queued behind earlier work",
		      out);
}

static struct path_text name_threads(const struct path_finding *finding,
				     const struct trace_header *headers)
{
	struct path_text words = path_sentences__task(&finding->task, headers);
	size_t length = strlen(words.text);

	if (!finding->thread_count)
		snprintf(words.text, sizeof(words.text), "many threads of %s", finding->task.name);
	else if (finding->thread_count > 1)
		snprintf(words.text + length, sizeof(words.text) - length, " and %s like it",
			 units__count(finding->thread_count - 1).text);
	return words;
}

void path_sentences__finding(FILE *out, const struct path_summary *summary, size_t index,
			     const struct trace_header *headers)
{
	text__print(out, name_threads(&summary->findings[index], headers).text, 0);
	fputc(' ', out);
	print_details(out, summary, index, headers);
}

static void print_column(FILE *out, const char *text, size_t width)
{
	fputs("  ", out);
	fprintf(out, "%*s", (int)(width + 2 - text__print(out, text, 0)), "");
}

static void print_link(FILE *out, const struct path_link *link, const struct trace_header *headers)
{
	if (link->is_birth) {
		fputs("was started by the next", out);
	} else if (link->resource) {
		fputs("waited ", out);
		print_resource(out, link->resource, link->part);
	} else {
		fprintf(out, "was %s",
			link->part == PART_OTHER ? "blocked" : part_phrases[link->part]);
	}
	if (link->waker.tid) {
		fputs(", woken by ", out);
		text__print(out, path_sentences__task(&link->waker, headers).text, 0);
		fputs(" from ", out);
		path_sentences__function(out, &link->waker_frame);
	}
	fputc('\n', out);
}

void path_sentences__chain(FILE *out, const struct path_summary *summary,
			   const struct trace_header *headers)
{
	struct path_text names[MAX_CHAIN + MAX_FINDINGS];
	size_t count = 0, width = 0;

	for (size_t i = 0; i < summary->link_count; i++)
		names[count++] = path_sentences__task(&summary->chain[i].task, headers);
	for (size_t i = 0; i < summary->finding_count; i++)
		names[count++] = name_threads(&summary->findings[i], headers);
	for (size_t i = 0; i < count; i++)
		width = MAX(width, text__print(NULL, names[i].text, 0));
	for (size_t i = 0; i < summary->link_count; i++) {
		if (summary->chain[i].follows_others)
			fputs("  ...\n", out);
		print_column(out, names[i].text, width);
		print_link(out, &summary->chain[i], headers);
	}
	for (size_t i = 0; i < summary->finding_count; i++) {
		if (i == 1)
			fputs("Also on the path:\n", out);
		print_column(out, names[summary->link_count + i].text, width);
		print_details(out, summary, i, headers);
		fputc('\n', out);
	}
}
