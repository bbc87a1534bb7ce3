/* `weft print`: a trace's syscalls, a line for each. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "base/util.h"
#include "commands/commands.h"
#include "live/syscalls/selection.h"
#include "report/print/printer.h"
#include "timeline/single_pass.h"

#define FIRST_FORMAT_WITH_ALL_ARGUMENTS 3

struct print_request {
	struct print_options options;
	struct syscall_selection syscalls;
	const char *trace;
};

static struct print_options *options_of(void *settings)
{
	return &((struct print_request *)settings)->options;
}

static int set_trace(void *settings, const char *value)
{
	struct print_request *request = settings;

	if (request->trace)
		return log__fail(EINVAL,
				 "print takes one trace, but '%s' is a second; see `weft merge`",
				 value);
	request->trace = value;
	return 0;
}

static bool wants_name(const void *selection, const char *name, bool is_arm64)
{
	return syscall_selection__has_name(selection, name, is_arm64);
}

static int add_syscalls(void *settings, const char *value)
{
	struct print_request *request = settings;

	request->options.wants_name = wants_name;
	request->options.context = &request->syscalls;
	return syscall_selection__parse(&request->syscalls, value);
}

static int add_pids(void *settings, const char *value)
{
	return options__pids(value, &options_of(settings)->pids);
}

static int add_tids(void *settings, const char *value)
{
	AUTO_FREE char *copy = strdup(value);

	if (!copy)
		return log__out_of_memory();
	for (char *rest = copy; rest;) {
		uint32_t tid;
		int error = options__tid(strsep(&rest, ","), &tid);

		if (error)
			return error;
		if (vector__append(&options_of(settings)->tids, tid))
			return log__out_of_memory();
	}
	return 0;
}

static int set_min_duration(void *settings, const char *value)
{
	return options__time("--min-duration", value, &options_of(settings)->min_duration_ns);
}

static int set_from(void *settings, const char *value)
{
	return options__time("--from", value, &options_of(settings)->from_ns);
}

static int set_to(void *settings, const char *value)
{
	return options__end_time(value, &options_of(settings)->to_ns);
}

OPTION_SETTER(set_json, struct print_request, options.json, true)
OPTION_SETTER(set_failed, struct print_request, options.only_failed, true)
OPTION_SETTER(set_phase, struct print_request, options.phase, value)

static void tell_what_is_not_recorded(const struct trace_header *header, bool names_host)
{
	const char *syscalls = trace_header__option(header, "--syscalls ");
	const char *shortest = trace_header__option(header, "--min-duration ");
	const char *subject = names_host ? header->host : "the trace";

	if (syscalls && !text__starts_with(syscalls, "all "))
		log__warn("%s was recorded with --syscalls %.*s", subject,
			  (int)strcspn(syscalls, " "), syscalls);
	if (shortest)
		log__warn("%s has no calls that were shorter than %s", subject,
			  units__time(strtoull(shortest, NULL, 10)).text);
	if (trace_header__option(header, "--no-cmdline"))
		log__warn("%s was recorded with --no-cmdline, so it has no paths or addresses",
			  subject);
}

static void tell_what_is_missing(const struct print_totals *totals, struct single_pass *pass)
{
	const struct trace_header *headers = single_pass__headers(pass);

	for (size_t i = 0; i < MAX(headers->host_count, 1); i++)
		tell_what_is_not_recorded(&headers[i], headers->host_count > 1);
	if (headers->format_version < FIRST_FORMAT_WITH_ALL_ARGUMENTS)
		log__warn("the trace has format %" PRIu64
			  ", in which flags, addresses, second paths "
			  "and the names of descriptors are not recorded",
			  headers->format_version);
	if (totals->incomplete)
		log__warn("? stands for an argument that was not recorded, in %s of the calls",
			  units__count(totals->incomplete).text);
	if (totals->lost_calls || totals->lost_results)
		log__warn("the recording lost %s syscalls and %s results",
			  units__count(totals->lost_calls).text,
			  units__count(totals->lost_results).text);
	if (totals->has_uncounted_loss || single_pass__damaged_chunks(pass))
		log__warn("an unknown number of syscalls is missing; `weft report` says why");
}

static int check_matches(const struct print_request *request, const struct print_totals *totals)
{
	const struct print_options *options = &request->options;

	if (options->phase && !totals->found_phase)
		return log__fail(ENOENT, "%s has no phase named '%s'; `weft report` lists them",
				 request->trace, options->phase);
	if (options->pids.count && !totals->found_pid)
		return log__fail(
			ESRCH, "--pid: no such process is in the trace; `weft report` lists them");
	if (options->tids.count && !totals->found_tid)
		return log__fail(ESRCH,
				 "--tid: no such thread is in the trace; `weft report` lists them");
	if (!totals->calls)
		log__print("%s has no syscalls; `weft record --syscalls all` records them",
			   request->trace);
	return 0;
}

static int print_pass(const struct print_request *request, struct single_pass *pass)
{
	struct printer *printer = printer__create(&request->options, single_pass__headers(pass),
						  single_pass__state(pass), stdout);
	int error;

	if (!printer)
		return log__out_of_memory();
	error = single_pass__play(pass, printer__sink(printer));
	if (!error)
		error = printer__finish(printer);
	/* The warnings come last, where a terminal still shows them. */
	fflush(stdout);
	if (!error) {
		tell_what_is_missing(printer__totals(printer), pass);
		error = check_matches(request, printer__totals(printer));
	}
	printer__destroy(printer);
	return error;
}

static int print_trace(const struct print_request *request)
{
	struct single_pass *pass = NULL;
	int error;

	log__hold_warnings();
	error = single_pass__open(request->trace, &pass);
	if (!error)
		error = print_pass(request, pass);
	single_pass__close(pass);
	log__release_warnings();
	return error;
}

static int check(const struct print_request *request)
{
	if (!request->trace)
		return log__fail(EINVAL, "print needs a trace, as in `weft print weft.pftrace`");
	if (request->options.to_ns && request->options.to_ns <= request->options.from_ns)
		return log__fail(EINVAL, "--to must be later than --from");
	return 0;
}

static int run(int argc, char **argv)
{
	struct print_request request = { 0 };
	int rest, result = options__parse(&print_command, argc, argv, &request, &rest), status;

	if (!result)
		result = check(&request);
	if (result)
		status = options__exit_status(result);
	else
		status = print_trace(&request) ? EXIT_FAILURE : EXIT_SUCCESS;
	vector__free(&request.options.pids);
	vector__free(&request.options.tids);
	return status;
}

static const struct cli_option table[] = {
	{ "json", 0, NULL, set_json, "Print a JSON object on each line" },
	{ "failed", 0, NULL, set_failed, "Only calls that failed" },
	{ "syscalls", 0, "LIST", add_syscalls,
	  "Only these. LIST has names and\n%file %desc %net %process %memory %signal %ipc" },
	{ "pid", 'p', "PID[,PID...]", add_pids, "Only these processes" },
	{ "tid", 0, "TID[,TID...]", add_tids, "Only these threads" },
	{ "min-duration", 0, "TIME", set_min_duration, "Only calls that took this long" },
	{ "phase", 0, "NAME", set_phase, "Only calls that began in such a phase; a glob" },
	{ "from", 0, "TIME", set_from, "Begin this long after the trace's start" },
	{ "to", 0, "TIME", set_to, "End this long after the trace's start" },
};

const struct cli_command print_command = {
	.name = "print",
	.summary = "List a trace's syscalls, as strace would",
	.usage = "  weft print TRACE [OPTION...]\n",
	.examples = "  weft print weft.pftrace --failed --syscalls %file\n"
		    "  weft print weft.pftrace --tid 1234 --min-duration 10ms\n"
		    "  weft print weft.pftrace --phase query --json\n",
	.options = table,
	.option_count = ARRAY_SIZE(table),
	.take_operand = set_trace,
	.run = run,
};
