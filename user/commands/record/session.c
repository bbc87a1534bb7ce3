#include "commands/record/session.h"

#include <errno.h>
#include <poll.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "commands/record/command.h"
#include "commands/record/debuginfod.h"
#include "commands/record/describe.h"
#include "commands/record/detach.h"
#include "commands/record/pid_file.h"
#include "commands/record/printing.h"
#include "commands/record/probe_summary.h"
#include "commands/record/probing.h"
#include "commands/record/progress.h"
#include "commands/record/reorder.h"
#include "commands/record/replacements.h"
#include "commands/record/signals.h"
#include "commands/record/targets.h"
#include "live/capture/capture.h"

#define PROGRESS_PERIOD_NS (250 * NS_PER_MS)
/* Time for a command that got the same signal to die inside the trace. */
#define SIGNAL_GRACE_NS (100 * NS_PER_MS)
/* A task tells its parent of its exit a moment before it last leaves the CPU. */
#define LAST_SWITCH_NS NS_PER_MS
/* On a busy machine the collector needs more than a fair share, or events are lost. */
#define COLLECTOR_NICE (-15)

struct session {
	struct record_options *options;
	struct account caller, user;
	struct targets *targets;
	struct command command;
	bool command_failed, was_told_to_stop;
	int signal_fd, detach_channel;
	struct names *names;
	struct state *state;
	struct capture *capture;
	char path[PATH_MAX];
	struct destination *destination;
	struct naming_patience patience;
	struct debuginfod debuginfod;
	struct reorder reorder;
	struct printing printing;
	struct replacements replacements;
	struct pid_file pid_file;

	struct progress progress;
	uint64_t start_ns;
};

static int prepare_command(struct session *session)
{
	struct record_options *options = session->options;
	int error = options->user ? account__of_user(options->user, &session->user) : 0;

	if (error)
		return error;
	error = command__prepare(&session->command, options->command,
				 options->user ? &session->user : &session->caller,
				 options->output && output__is_stdout(session->path));
	session->command_failed = error;
	if (options->capture.target == TARGET_COMMAND)
		options->capture.pids[options->capture.pid_count++] =
			(uint32_t)session->command.pid;
	return error;
}

static int find_targets(struct session *session)
{
	struct capture_config *capture = &session->options->capture;

	if (capture->target == TARGET_PIDS)
		return targets__watch_pids(capture->pids, capture->pid_count, &session->targets);
	if (capture->target == TARGET_CGROUP)
		return targets__watch_cgroup(session->options->cgroup, &capture->cgroup_id,
					     &session->targets);
	return 0;
}

static int plan_probes(struct session *session)
{
	struct record_options *options = session->options;
	int error = probing__plan(options, session->targets,
				  options->command ? session->command.path : NULL, &session->names);

	return error ? error
		     : replacements__watch(&session->replacements, &options->capture.probes);
}

/* Only once the probes are planned: until its exec, COMMAND's process has weft's own files. */
static void add_command_to_targets(struct session *session)
{
	struct capture_config *capture = &session->options->capture;

	capture->command_pid = (uint32_t)session->command.pid;
	if (capture->target == TARGET_PIDS)
		capture->pids[capture->pid_count++] = capture->command_pid;
}

/*
 * Raises the limit on files and the priority, where that is allowed. COMMAND should inherit
 * neither, so its process is made first.
 */
static void claim_resources(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	setpriority(PRIO_PROCESS, 0, COLLECTOR_NICE);
}

static const struct destination_kind *choose_destination(const struct destination_options *options)
{
	if (options->flight_ns)
		return &flight_recorder;
	return options->rotate_bytes || options->rotate_ns ? &rotation : &single_file;
}

static int open_destination(struct session *session)
{
	const struct destination_options *options = &session->options->destination;
	const struct destination_kind *kind =
		session->options->output ? choose_destination(options) : &no_file;

	session->destination = calloc(1, kind->size);
	if (!session->destination)
		return log__out_of_memory();
	*session->destination = (struct destination){ kind, options, session->path,
						      &session->caller, &session->patience };
	return kind->open(session->destination);
}

/* Whatever can be refused is refused here, before anything is run or replaced. */
static int prepare(struct session *session)
{
	struct record_options *options = session->options;
	int error = options->output ? output__expand(options->output, session->path) : 0;

	if (!error)
		error = account__of_caller(&session->caller);
	if (!error)
		error = find_targets(session);
	if (!error && options->command)
		error = prepare_command(session);
	if (error)
		return error;
	if (options->fetches_debug_files)
		options->capture.debug_fetcher = debuginfod__prepare(
			&session->debuginfod, options->debuginfod_urls, &session->caller);
	claim_resources();
	session->names = names__create();
	session->state = state__create(1);
	options->capture.caller_uid = session->caller.is_other ? session->caller.uid : getuid();
	options->capture.patience = &session->patience;
	error = session->names && session->state ? plan_probes(session) : log__out_of_memory();
	if (!error && options->with_command)
		add_command_to_targets(session);
	if (!error)
		error = capture__create(&options->capture, session->names, &session->capture);
	if (!error)
		error = open_destination(session);
	if (error)
		return error;
	session->signal_fd = signals__watch();
	if (session->signal_fd < 0)
		return session->signal_fd;
	return options->pid_file
		       ? pid_file__claim(&session->pid_file, options->pid_file, &session->caller)
		       : 0;
}

static int begin(struct session *session)
{
	struct record_options *options = session->options;
	struct destination *destination = session->destination;
	struct trace_header header = { 0 };
	struct sink sink;
	int error;

	trace_header__describe_host(&header);
	describe_options(options, capture__ring_bytes(session->capture), header.options,
			 sizeof(header.options));
	header.mistakes_wakers = !capture__tells_interrupts(session->capture);
	header.start_ns = session->start_ns = clock__now(CLOCK_BOOTTIME);
	error = destination->kind->begin(destination, &header, session->state, &sink);
	if (!error && destination->kind->needs_order && options->capture.min_duration_ns) {
		reorder__init(&session->reorder, sink);
		sink = reorder__sink(&session->reorder);
	}
	if (!error && options->prints)
		error = printing__begin(&session->printing, options, &header, session->state,
					&sink);
	if (!error)
		error = capture__start(session->capture, session->start_ns, session->state, sink);
	if (!error)
		error = pid_file__publish(&session->pid_file);
	if (!error && options->command) {
		error = command__release(&session->command);
		session->command_failed = error;
	}
	if (!error && options->command)
		error = signals__pass_term_to(session->command.pid);
	return error;
}

static struct progress_figures read_figures(struct session *session)
{
	return (struct progress_figures){
		.elapsed_ns = clock__now(CLOCK_BOOTTIME) - session->start_ns,
		.totals = capture__totals(session->capture),
		.sizes = session->destination->kind->sizes(session->destination),
	};
}

static void wait_for_end(struct session *session)
{
	uint64_t now = clock__now(CLOCK_BOOTTIME), duration_ns = session->options->duration_ns;
	uint64_t deadline = duration_ns ? now + duration_ns : UINT64_MAX;
	/* A COMMAND that is a target itself is recorded to its end. */
	struct targets *targets = session->options->with_command ? NULL : session->targets;
	struct pollfd fds[] = {
		{ .fd = capture__failure_fd(session->capture), .events = POLLIN },
		{ .fd = session->signal_fd, .events = POLLIN },
		{ .fd = targets ? targets__fd(targets) : -1, .events = POLLIN },
	};

	while (now < deadline && !fds[0].revents) {
		struct timespec timeout = clock__timespec(MIN(deadline - now, PROGRESS_PERIOD_NS));
		struct progress_figures figures;
		struct signal_requests requests;

		ppoll(fds, ARRAY_SIZE(fds), &timeout, NULL);
		now = clock__now(CLOCK_BOOTTIME);
		requests = signals__take();
		if (requests.dump && session->destination->kind->ask_for_dump)
			session->destination->kind->ask_for_dump(session->destination, now);
		session->was_told_to_stop |= requests.stop;
		if (requests.stop)
			deadline =
				MIN(deadline, now + (session->command.pid ? SIGNAL_GRACE_NS : 0));
		if ((session->options->command && command__poll(&session->command)) ||
		    (targets && targets__have_exited(targets))) {
			clock__sleep(LAST_SWITCH_NS);
			break;
		}
		replacements__check(&session->replacements);
		figures = read_figures(session);
		/* The status line would be written over the calls. */
		if (!session->options->prints)
			progress__update(&session->progress, &figures);
	}
	log__status(NULL);
}

/* A daemon does its work after the process that started it has exited. */
static void hint_at_descendants(const struct session *session, uint64_t count)
{
	const struct record_options *options = session->options;

	if (!count || options->capture.target != TARGET_COMMAND || session->command.pid ||
	    session->was_told_to_stop)
		return;
	log__print("%s has exited, but %s of its descendants still run%s; to record a daemon, keep "
		   "it in the foreground or attach with -p",
		   options->command[0], units__count(count).text, count == 1 ? "s" : "");
}

static int finish(struct session *session)
{
	uint64_t elapsed_ns = clock__now(CLOCK_BOOTTIME) - session->start_ns;
	struct progress_figures figures;
	int error;

	replacements__check(&session->replacements);
	session->patience.targets_are_due = session->was_told_to_stop && session->command.pid;
	error = capture__stop(session->capture);
	debuginfod__finish(&session->debuginfod);
	if (!error)
		error = printing__finish(&session->printing);
	figures = read_figures(session);
	figures.elapsed_ns = elapsed_ns;
	probe_summary__print(&session->options->capture.probes, session->capture,
			     figures.elapsed_ns);
	if (!error)
		progress__summarise(&session->progress, &figures,
				    capture__ring_bytes(session->capture));
	hint_at_descendants(session, figures.totals.processes_left);
	return session->destination->kind->finish(session->destination, error);
}

static int record(struct session *session)
{
	int error = prepare(session), commit_error;

	if (!error)
		error = begin(session);
	if (error)
		return error;
	commit_error = session->destination->kind->commit(session->destination);
	if (geteuid() != 0)
		log__print("without root, weft may miss the paths, stacks' names and I/O of other "
			   "users' tasks, and "
			   "the kernel's function names; and it has no priority, so a busy machine "
			   "loses events sooner");
	if (!session->options->command && !session->options->duration_ns)
		log__print("recording; stop with %s",
			   session->options->detach ? "SIGINT or SIGTERM" : "Ctrl-C");
	if (session->detach_channel >= 0)
		detach__complete(session->detach_channel);
	wait_for_end(session);
	error = finish(session);
	return error ? error : commit_error;
}

static void wait_for_command(struct session *session)
{
	struct pollfd signals = { .fd = session->signal_fd, .events = POLLIN };

	command__abandon(&session->command);
	if (!command__poll(&session->command))
		log__print("waiting for %s (pid %d) to end", session->options->command[0],
			   session->command.pid);
	while (!command__poll(&session->command)) {
		poll(&signals, 1, -1);
		signals__take();
	}
}

int session__run(struct record_options *options)
{
	struct session session = {
		.options = options,
		.command = NO_COMMAND,
		.signal_fd = -1,
		.detach_channel = -1,
		.pid_file = NO_PID_FILE,
	};
	int status = EXIT_OWN_FAILURE, error;

	if (options->detach && detach__begin(&session.detach_channel, &status))
		return status;
	error = record(&session);
	/* The trace is complete, and whoever waits for that need not wait for the detaching. */
	if (!error)
		pid_file__remove(&session.pid_file);
	capture__destroy(session.capture);
	reorder__free(&session.reorder);
	printing__free(&session.printing);
	if (session.destination)
		session.destination->kind->close(session.destination);
	free(session.destination);
	pid_file__remove(&session.pid_file);
	wait_for_command(&session);
	replacements__free(&session.replacements);
	probe_plan__free(&options->capture.probes);
	state__destroy(session.state);
	names__destroy(session.names);
	targets__destroy(session.targets);
	account__free(&session.caller);
	account__free(&session.user);
	return error && !session.command_failed ? EXIT_OWN_FAILURE : session.command.exit_status;
}
