#include "model/event.h"

#include <stdio.h>

#include "base/units.h"

const char *const loss_names[LOSS_KINDS] = {
	[LOSS_SCHED] = "sched",	    [LOSS_SYSCALLS] = "syscalls", [LOSS_PROBES] = "probes",
	[LOSS_SAMPLES] = "samples", [LOSS_TASKS] = "tasks",	  [LOSS_IRQS] = "irqs",
	[LOSS_RETURNS] = "returns", [LOSS_SOURCES] = "sources",
};

const struct omission_info omissions[OMISSION_KINDS] = {
	[OMITTED_RETIMED] = { "retimed", "event was", "events were",
			      "given a later time, for arriving late", LOSS_KINDS },
	[OMITTED_DEEP_SPANS] = { "deep_spans", "span nested deeper than 250 was",
				 "spans nested deeper than 250 were", "left out", LOSS_PROBES },
	[OMITTED_REFUSED_MARKS] = { "refused_marks", "mark was", "marks were",
				    "refused and left out, for being malformed or too many at once",
				    LOSS_PROBES },
	[OMITTED_UNMATCHED_MARKS] = { "unmatched_marks", "mark was", "marks were",
				      "left out, for ending something that had not begun",
				      LOSS_KINDS },
	[OMITTED_MARK_NAMES] = { "mark_names", "mark's name was", "marks' names were",
				 "left out, for there were too many names", LOSS_KINDS },
	[OMITTED_OPEN_SPANS] = { "open_spans", "function call was", "function calls were",
				 "left out unmeasured, for too many were open at once",
				 LOSS_PROBES },
	[OMITTED_MAPPINGS] = { "mappings", "mapping of code was", "mappings of code were",
			       "left out, so some frames are unknown", LOSS_KINDS },
	[OMITTED_READINGS] = { "readings", "reading of the node's metrics was",
			       "readings of the node's metrics were", "left out", LOSS_KINDS },
	[OMITTED_IMPORTED] = { "imported", "event of an imported file was",
			       "events of imported files were", "left out", LOSS_KINDS },
	[OMITTED_RETURN_PROBES] = { "deep_returns", "function call was", "function calls were",
				    "left out, for nesting deeper than the kernel's 64 return "
				    "probes",
				    LOSS_PROBES },
	[OMITTED_OPEN_MARKS] = { "open_marks", "phase or operation was",
				 "phases and operations were",
				 "ended unfinished, for too many were open at once", LOSS_KINDS },
	[OMITTED_SKIPPED_HOOKS] = { "skipped_hooks", "event of a task, traced or not, was",
				    "events of any task, traced or not, were",
				    "left out by the kernel, so counts may be low", LOSS_KINDS },
	[OMITTED_TARGET_READS] = { "target_reads", "read of a target's memory or files",
				   "reads of a target's memory or files",
				   "did not return, so some paths, command lines or frames are "
				   "unknown",
				   LOSS_KINDS },
	[OMITTED_REPLACED_FILES] = { "replaced_files", "probed file was", "probed files were",
				     "replaced, so calls in processes that started later were left "
				     "out",
				     LOSS_KINDS },
	[OMITTED_HIDDEN_SWITCHES] = { "hidden_switches", "switch to a traced thread was",
				      "switches to traced threads were",
				      "hidden by the kernel, so some running time shows as waiting",
				      LOSS_KINDS },
};

struct omission_text omission__describe(enum omission_kind kind, uint64_t count)
{
	const struct omission_info *info = &omissions[kind];
	struct omission_text sentence;

	snprintf(sentence.text, sizeof(sentence.text), "%s %s %s", units__count(count).text,
		 count == 1 ? info->one : info->many, info->fate);
	return sentence;
}

const char *const wait_names[WAIT_KINDS] = {
	[WAIT_OTHER] = "other", [WAIT_INPUT] = "input", [WAIT_OUTPUT] = "output",
	[WAIT_LOCK] = "lock",	[WAIT_CHILD] = "child", [WAIT_SLEEP] = "sleep",
};

const char *const wake_cause_names[WAKE_CAUSES] = {
	[CAUSE_UNTOLD] = "(interrupts)", [CAUSE_TIMER] = "(timer)",	   [CAUSE_DISK] = "(disk)",
	[CAUSE_NETWORK] = "(network)",	 [CAUSE_DEATH] = "(exit or kill)",
};

const char *const slice_kind_names[SLICE_KINDS] = {
	[SLICE_SYSCALL] = "syscall",
	[SLICE_FUNCTION] = "function",
	[SLICE_USDT] = "usdt",
	[SLICE_MARK] = "mark",
	[SLICE_PHASE] = "phase",
	[SLICE_OPERATION] = "operation",
	[SLICE_OPERATION_INPUT] = "operation_input",
	[SLICE_OPERATION_OUTPUT] = "operation_output",
};

const char *const lane_names[SLICE_KINDS] = {
	[SLICE_FUNCTION] = "Goroutines",
	[SLICE_MARK] = "Marks",
	[SLICE_PHASE] = "Phases",
	[SLICE_OPERATION] = "Operations",
};

void event__track_title(const struct event *event, char title[TRACK_TITLE_SIZE])
{
	const struct source_event *source = event->source;

	if (source->owner == OWNER_THREAD)
		snprintf(title, TRACK_TITLE_SIZE, "%s", source->track->text);
	else if (source->owner == OWNER_CPU)
		snprintf(title, TRACK_TITLE_SIZE, "CPU %u %s", event->cpu, source->track->text);
	else
		snprintf(title, TRACK_TITLE_SIZE, "%s %s", source->owner_name->text,
			 source->track->text);
}
