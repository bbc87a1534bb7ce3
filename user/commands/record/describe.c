#include "commands/record/describe.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/util.h"

static void describe_target(const struct record_options *options, FILE *out)
{
	const struct capture_config *capture = &options->capture;

	if (capture->target == TARGET_NODE)
		fputs("-a ", out);
	if (capture->target == TARGET_CGROUP)
		fprintf(out, "--cgroup %s ", capture->record_text ? options->cgroup : "(withheld)");
	for (uint32_t i = 0; capture->target == TARGET_PIDS && i < capture->pid_count; i++)
		fprintf(out, "-p %u ", capture->pids[i]);
	if (options->with_command)
		fputs("--with-command ", out);
	if (!capture->inherit)
		fputs("--no-inherit ", out);
}

static void describe_events(const struct record_options *options, FILE *out)
{
	const struct capture_config *capture = &options->capture;

	fprintf(out, "--sched %s --syscalls %s", capture->sched ? "all" : "none",
		options->syscalls);
	vector__for_each (&options->probes, probe) {
		fprintf(out, " %s %s", probe->is_usdt ? "--usdt" : "-f",
			capture->record_text ? probe->text : basename(probe->text));
	}
	if (capture->stacks)
		fprintf(out, " --stacks=%s --frequency %llu --long-block %" PRIu64 "ns",
			capture->stacks == STACKS_DWARF ? "dwarf" : "fp",
			NS_PER_S / capture->sample_period_ns, capture->long_block_ns);
	if (options->fetches_debug_files)
		fputs(" --debuginfod", out);
	fprintf(out, " --interval %gms", (double)capture->interval_ns / NS_PER_MS);
	if (capture->only_targets_mark)
		fputs(" --marks targets", out);
	for (uint32_t id = 0; id < source_count; id++) {
		if (!source_set__has(capture->sources, id))
			continue;
		if (sources[id]->option)
			fprintf(out, " --%s", sources[id]->option);
		else
			fprintf(out, " --events %s", sources[id]->name);
	}
	if (capture->min_duration_ns)
		fprintf(out, " --min-duration %" PRIu64 "ns", capture->min_duration_ns);
	if (options->duration_ns)
		fprintf(out, " -d %" PRIu64 "ns", options->duration_ns);
	if (!capture->record_text)
		fputs(" --no-cmdline", out);
}

void describe_options(const struct record_options *options, uint64_t ring_bytes, char *text,
		      size_t size)
{
	AUTO_FREE char *raw = NULL;
	size_t raw_size;
	FILE *out = open_memstream(&raw, &raw_size);

	if (!out)
		return;
	describe_target(options, out);
	describe_events(options, out);
	fprintf(out, " --buffer-size %lluK --compress ", ring_bytes / KIB);
	if (options->destination.compression.kind == CODEC_ZSTD)
		fprintf(out, options->destination.compression.level ? "zstd:%d" : "zstd",
			options->destination.compression.level);
	else
		fputs(options->destination.compression.kind == CODEC_DEFLATE ? "deflate" : "none",
		      out);
	for (size_t i = 0; options->command && options->capture.record_text && options->command[i];
	     i++)
		fprintf(out, "%s %s", i ? "" : " --", options->command[i]);
	if (fclose(out) == 0)
		text__clean_into(text, size, raw);
}
