/* Takes inputs through every stage that follows a parser, since each trusts the one before. */
#pragma once

#include "commands/load_report.h"
#include "fuzz.h"
#include "report/html.h"
#include "report/print/printer.h"
#include "report/text.h"
#include "timeline/export.h"
#include "timeline/files.h"
#include "timeline/single_pass.h"

/* Bits of a choice. Those below them pick the format. */
#define CHOICE_CUTS_TIME 4
#define CHOICE_KEEPS_ONE_PROCESS 8
#define CHOICE_OF_INPUTS 16 /* each fuzzer gives it a meaning */

static inline void print_calls(const char *path, bool json)
{
	struct single_pass *pass = NULL;
	struct printer *printer;

	if (single_pass__open(path, &pass))
		return;
	printer = printer__create(&(struct print_options){ .json = json },
				  single_pass__headers(pass), single_pass__state(pass), stdout);
	if (printer && single_pass__play(pass, printer__sink(printer)) == 0)
		printer__finish(printer);
	printer__destroy(printer);
	single_pass__close(pass);
}

static inline void report_on(const char *path)
{
	struct report *report;

	if (load_report(path, (struct report_scope){ .is_for_page = true }, &report) == 0) {
		report_text__print(report, 3);
		report_html__write("/dev/null", report);
	}
	report__destroy(report);
}

/* `choice` picks the format and the cut. */
static inline void export_all(const struct input *inputs, size_t count, size_t choice)
{
	static const struct export_format *const formats[] = { &perfetto_format, &chrome_format,
							       &perfetto_format, &folded_format };
	static const struct export_format *const of_stacks[] = { &folded_format, &svg_format,
								 &pprof_format };
	const struct export_format *format = formats[choice % ARRAY_SIZE(formats)];
	MEMORY_FILE output = memory_file__create("", 0);
	struct cut cut = { .from_ns = choice & CHOICE_CUTS_TIME ? 1 + choice * 1000 : 0 };
	struct timeline *timeline;
	uint32_t pid = 3;
	uint64_t events;

	if (format->holds_stacks)
		format = of_stacks[choice / ARRAY_SIZE(formats) % ARRAY_SIZE(of_stacks)];
	if (choice & CHOICE_KEEPS_ONE_PROCESS)
		cut.pids = (struct u32_vector){ &pid, 1, 1 };
	if (files__open_timeline(inputs, count, NULL, &timeline))
		return;
	if (export__write(timeline, &cut, format,
			  &(struct export_target){ .fd = output.fd, .name = "output" },
			  &events) == 0 &&
	    format == &perfetto_format)
		report_on(output.path);
	if (format == &chrome_format)
		print_calls(inputs->path, choice & CHOICE_CUTS_TIME);
	timeline__close(timeline);
}
