#include "commands/convert/job.h"

#include <signal.h>

#include "base/log.h"
#include "base/output.h"
#include "base/units.h"
#include "base/util.h"
#include "timeline/export.h"
#include "timeline/files.h"

static int write_output(const struct export_job *job, struct timeline *timeline,
			struct output *output)
{
	const struct export_format *format = export__format_of(job->output);
	struct cut cut = job->cut;
	struct export_target target = {
		output->fd,
		output->path,
		job->has_compression ? job->compression : DEFAULT_COMPRESSION,
		job->blocked_stacks,
		job->additions,
		cut.phase || cut.from_ns || cut.to_ns || cut.pids.count
	};
	uint64_t events, hosts = timeline__headers(timeline)->host_count;
	int error;
	off_t size;

	if (format == &chrome_format)
		target.compression.kind =
			export__is_gzip_name(job->output) ? CODEC_DEFLATE : CODEC_NONE;
	cut.shortens_blocks = cut.ends_blocks = format->holds_stacks;
	error = export__write(timeline, &cut, format, &target, &events);
	size = lseek(output->fd, 0, SEEK_END);
	if (!error)
		error = output__commit(output);
	if (!error && output->is_file)
		log__print("wrote %s (%s) from %s events on %s host%s", output->path,
			   units__size((uint64_t)size).text, units__count(events).text,
			   units__count(hosts).text, hosts == 1 ? "" : "s");
	return error;
}

int export_job__write(const struct export_job *job, struct timeline *timeline)
{
	CLEANUP(account__free) struct account caller = { 0 };
	struct output output = NO_OUTPUT;
	int error = account__of_caller(&caller), close_error;

	/* A failed write should give an error to report, and leave no temporary file. */
	signal(SIGXFSZ, SIG_IGN);
	if (!error)
		error = output__open(&output, job->output, &caller);
	if (!error)
		error = write_output(job, timeline, &output);
	close_error = output__close(&output);
	return error ? error : close_error;
}

int export_job__run(const struct export_job *job)
{
	struct timeline *timeline = NULL;
	int error;

	signal(SIGXFSZ, SIG_IGN);
	log__hold_warnings();
	error = files__open_timeline(job->inputs.items, job->inputs.count, job->output, &timeline);
	if (!error)
		error = export_job__write(job, timeline);
	timeline__close(timeline);
	log__release_warnings();
	return error;
}
