#include "report/print/printer.h"

#include <fnmatch.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "report/print/styles.h"

#define FLUSH_BYTES (32 * KIB)
#define LONG_CALL_NS NS_PER_S
#define LONG_CALL_CHECK_NS (250 * NS_PER_MS)
#define CALL_PREFIX "sys_"

/* What the printer keeps on each open slice. */
struct slice_notes {
	bool is_chosen_phase, began_in_phase, was_announced;
};

/* What a call's name comes to in one ABI. */
struct call_kind {
	bool is_known, is_wanted;
	struct signature signature;
};

struct printed_host {
	const char *name; /* NULL if it is not shown */
	bool is_arm64;
	uint32_t open_phases;
	uint64_t last_ts;
	struct u64_vector gap_starts; /* by CPU; 0 outside a gap */
};

struct printer {
	struct print_options options;
	const struct print_style *style;
	const struct state *state;
	struct state_slot slot;
	FILE *out;
	struct line line;
	struct print_totals totals;
	uint64_t start_ns, checked_ts;
	VECTOR(struct call_kind) kinds[CALL_ABI_ARM + 1]; /* by the name's id */
	struct printed_host hosts[];
};

struct printer *printer__create(const struct print_options *options,
				const struct trace_header *headers, struct state *state, FILE *out)
{
	size_t count = state->host_count;
	struct printer *printer = calloc(1, sizeof(*printer) + count * sizeof(printer->hosts[0]));
	struct slot_sizes sizes = { .slice = sizeof(struct slice_notes) };

	if (!printer)
		return NULL;
	printer->options = *options;
	printer->style = options->json ? &json_style : &text_style;
	printer->state = state;
	printer->slot = state__claim(state, sizes, SLICES_WITH_ARGS);
	printer->out = out;
	printer->start_ns = trace_header__start(headers);
	for (size_t i = 0; i < count; i++) {
		if (count > 1 || printer->style->always_names_host)
			printer->hosts[i].name = headers[i].host;
		printer->hosts[i].is_arm64 = strcmp(headers[i].machine, "aarch64") == 0;
	}
	return printer;
}

void printer__destroy(struct printer *printer)
{
	if (!printer)
		return;
	for (size_t i = 0; i < printer->state->host_count; i++)
		vector__free(&printer->hosts[i].gap_starts);
	for (size_t i = 0; i < ARRAY_SIZE(printer->kinds); i++)
		vector__free(&printer->kinds[i]);
	buffer__free(&printer->line.text);
	free(printer);
}

/* Only whole lines are written, so that a traced command's output falls between them. */
static int flush(struct printer *printer)
{
	struct buffer *text = &printer->line.text;
	size_t size = text->size;

	text->size = 0;
	if (printer->line.is_out_of_memory)
		return log__out_of_memory();
	if (size && fwrite(text->data, size, 1, printer->out) != 1)
		return log__errno("cannot print the syscalls");
	return 0;
}

static bool lists(const struct u32_vector *ids, uint32_t id)
{
	vector__for_each (ids, listed)
		if (*listed == id)
			return true;
	return !ids->count;
}

static uint64_t since_start(const struct printer *printer, uint64_t ts)
{
	return ts - MIN(ts, printer->start_ns);
}

static const struct call_kind *kind_of(struct printer *printer, const struct name *name,
				       const struct printed_call *call)
{
	const struct print_options *options = &printer->options;
	struct call_kind *kind = vector__reach(&printer->kinds[call->abi], name->id);

	if (!kind) {
		printer->line.is_out_of_memory = true;
	} else if (!kind->is_known) {
		kind->is_known = true;
		kind->signature = signature__of(call->name, call->abi);
		kind->is_wanted =
			!options->wants_name || options->wants_name(options->context, call->name,
								    call_abi__is_arm(call->abi));
	}
	return kind;
}

static enum call_abi abi_of(const struct printed_host *host, const struct printed_call *call)
{
	if (printed_call__has(call, NAME_ABI))
		return host->is_arm64 ? CALL_ABI_ARM : CALL_ABI_I386;
	return host->is_arm64 ? CALL_ABI_ARM64 : CALL_ABI_X86_64;
}

static bool is_chosen(const struct printer *printer, const struct printed_call *call,
		      const struct slice_notes *notes)
{
	const struct print_options *options = &printer->options;

	return lists(&options->pids, call->pid) && lists(&options->tids, call->tid) &&
	       call->duration_ns >= options->min_duration_ns &&
	       call->since_start_ns >= options->from_ns &&
	       (!options->to_ns || call->since_start_ns <= options->to_ns) &&
	       (!options->phase || notes->began_in_phase) &&
	       (!options->only_failed || printed_call__error(call));
}

static bool is_syscall(const struct open_slice *slice)
{
	return slice->begin.slice.kind == SLICE_SYSCALL && !slice->begin.slice.lane;
}

/* `end` is NULL for a call that is still open at `end_ns`, and then `unfinished` says why. */
static void print_call(struct printer *printer, const struct live_thread *thread,
		       const struct open_slice *slice, const struct event *end, uint64_t end_ns,
		       const char *unfinished)
{
	struct event begin = slice_stack__begin(&thread->stack, slice);
	const struct printed_host *host = &printer->hosts[thread->host];
	const struct call_kind *kind;
	struct printed_call call;

	call.known = 0;
	printed_call__take_args(&call, &begin);
	if (end)
		printed_call__take_args(&call, end);
	call.pid = thread->info.pid;
	call.tid = thread->tid;
	call.start_ns = begin.ts;
	call.since_start_ns = since_start(printer, begin.ts);
	call.duration_ns = end_ns - MIN(end_ns, begin.ts);
	printer->totals.calls++;
	if (!is_chosen(printer, &call, slot_of(slice, printer->slot.slice)))
		return;
	call.name = begin.slice.name->text;
	if (text__starts_with(call.name, CALL_PREFIX))
		call.name += strlen(CALL_PREFIX);
	call.abi = abi_of(host, &call);
	kind = kind_of(printer, begin.slice.name, &call);
	if (!kind || !kind->is_wanted)
		return;
	call.signature = kind->signature;
	call.host = host->name;
	call.thread = thread->info.name;
	call.unfinished = end ? printed_call__text(&call, NAME_UNFINISHED) : unfinished;
	printer->totals.printed++;
	if (!printer->style->write_call(&printer->line, &call))
		printer->totals.incomplete++;
}

/* A syscall has nothing inside it, so it is its thread's innermost slice. */
static struct open_slice *open_call_of(const struct printer *printer,
				       const struct live_thread *thread)
{
	struct open_slice *slice;

	if (!thread || !thread->stack.depth)
		return NULL;
	slice = state__slice_at(printer->state, &thread->stack, thread->stack.depth - 1);
	return is_syscall(slice) ? slice : NULL;
}

static void announce_long_calls(struct printer *printer, uint64_t now)
{
	const struct live_thread *thread;

	printer->checked_ts = now;
	TAILQ_FOREACH (thread, &printer->state->hosts[0].threads, link) {
		struct open_slice *slice = open_call_of(printer, thread);
		struct slice_notes *notes = slot_of(slice, printer->slot.slice);

		if (!slice || notes->was_announced || slice->begin.ts + LONG_CALL_NS > now)
			continue;
		notes->was_announced = true;
		print_call(printer, thread, slice, NULL, now, "still in the call");
	}
}

static void on_begin(struct printer *printer, const struct event *event)
{
	struct slice_notes *notes = slot_of(printer->state->slice, printer->slot.slice);
	struct printed_host *host = &printer->hosts[event->host];

	notes->began_in_phase = host->open_phases;
	if (event->slice.kind != SLICE_PHASE)
		return;
	/* A name such as "step[1]" is no glob for itself. */
	if (strcmp(printer->options.phase, event->slice.name->text) != 0 &&
	    fnmatch(printer->options.phase, event->slice.name->text, 0) != 0)
		return;
	notes->is_chosen_phase = printer->totals.found_phase = true;
	host->open_phases++;
}

static void on_end(struct printer *printer, const struct event *event)
{
	const struct open_slice *slice = printer->state->slice;
	const struct slice_notes *notes = slot_of(slice, printer->slot.slice);

	if (!slice)
		return;
	if (notes->is_chosen_phase)
		printer->hosts[event->host].open_phases--;
	if (is_syscall(slice))
		print_call(printer, state__thread(printer->state, event->host, event->tid), slice,
			   event, event->slice.cut_ns ? event->slice.cut_ns : event->ts, NULL);
}

static void on_thread_end(struct printer *printer, const struct event *event)
{
	const struct live_thread *thread = printer->state->ended_thread;
	const struct open_slice *slice = open_call_of(printer, thread);

	if (slice)
		print_call(printer, thread, slice, NULL, event->ts, "thread exited");
}

/* No filter hides it, since what was lost cannot be told apart. `lost` may be NULL. */
static void print_loss(struct printer *printer, uint16_t host, uint64_t start_ns, uint64_t end_ns,
		       const uint64_t *lost)
{
	const struct print_options *options = &printer->options;
	struct printed_loss loss = { .host = printer->hosts[host].name,
				     .start_ns = start_ns,
				     .since_start_ns = since_start(printer, start_ns),
				     .duration_ns = end_ns - MIN(end_ns, start_ns) };

	for (int kind = 0; lost && kind < LOSS_KINDS; kind++)
		loss.is_counted |= lost[kind] > 0;
	if (loss.is_counted) {
		loss.calls = lost[LOSS_SYSCALLS];
		loss.results = lost[LOSS_RETURNS];
		if (!loss.calls && !loss.results)
			return;
	}
	printer->totals.lost_calls += loss.calls;
	printer->totals.lost_results += loss.results;
	printer->totals.has_uncounted_loss |= !loss.is_counted;
	if (since_start(printer, end_ns) >= options->from_ns &&
	    (!options->to_ns || loss.since_start_ns <= options->to_ns))
		printer->style->write_loss(&printer->line, &loss);
}

static int on_gap_edge(struct printer *printer, const struct event *event)
{
	uint64_t *start = vector__reach(&printer->hosts[event->host].gap_starts, event->cpu);

	if (!start)
		return log__out_of_memory();
	if (event->kind == EVENT_GAP_END)
		print_loss(printer, event->host, *start ? *start : event->ts, event->ts,
			   event->lost);
	*start = event->kind == EVENT_GAP_BEGIN ? event->ts : 0;
	return 0;
}

static int on_watermark(struct printer *printer, const struct event *event)
{
	/* The first trails under --min-duration, and the second while stacks wait for names. */
	uint64_t now = MAX(event->ts, event->stacks_until);

	if (!printer->options.is_live)
		return 0;
	if (now >= printer->checked_ts + LONG_CALL_CHECK_NS)
		announce_long_calls(printer, now);
	return flush(printer);
}

static int consume(void *context, const struct event *event)
{
	struct printer *printer = context;
	struct printed_host *host = &printer->hosts[event->host];

	if (event->kind == EVENT_WATERMARK)
		return on_watermark(printer, event);
	/* Each host of a merged trace ends with its own last event. */
	if (event->kind != EVENT_END || printer->state->host_count == 1)
		host->last_ts = MAX(host->last_ts, event->ts);
	if (event->kind == EVENT_SLICE_BEGIN && printer->options.phase) {
		on_begin(printer, event);
	} else if (event->kind == EVENT_SLICE_END) {
		on_end(printer, event);
	} else if (event->kind == EVENT_THREAD) {
		printer->totals.found_pid |= lists(&printer->options.pids, event->thread->pid);
		printer->totals.found_tid |= lists(&printer->options.tids, event->tid);
	} else if (event->kind == EVENT_THREAD_END) {
		on_thread_end(printer, event);
	} else if (event->kind == EVENT_GAP_BEGIN || event->kind == EVENT_GAP_END) {
		return on_gap_edge(printer, event);
	} else if (event->kind == EVENT_OMISSION && event->omission.kind == OMITTED_SKIPPED_HOOKS) {
		print_loss(printer, event->host, event->ts, event->ts, NULL);
	}
	return printer->line.text.size >= FLUSH_BYTES ? flush(printer) : 0;
}

struct sink printer__sink(struct printer *printer)
{
	return (struct sink){ consume, printer };
}

int printer__finish(struct printer *printer)
{
	for (size_t i = 0; i < printer->state->host_count; i++) {
		const struct printed_host *host = &printer->hosts[i];
		const struct live_thread *thread;

		TAILQ_FOREACH (thread, &printer->state->hosts[i].threads, link) {
			const struct open_slice *slice = open_call_of(printer, thread);

			if (slice)
				print_call(printer, thread, slice, NULL, host->last_ts,
					   "the trace ended");
		}
		vector__for_each (&host->gap_starts, start)
			if (*start)
				print_loss(printer, (uint16_t)i, *start, host->last_ts, NULL);
	}
	return flush(printer);
}

const struct print_totals *printer__totals(const struct printer *printer)
{
	return &printer->totals;
}
