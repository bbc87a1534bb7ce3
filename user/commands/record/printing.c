#include "commands/record/printing.h"

#include "base/log.h"

int printing__leave_out_file(struct record_options *options)
{
	const struct destination_options *destination = &options->destination;

	if (destination->rotate_bytes || destination->rotate_ns || destination->keep ||
	    destination->flight_ns || destination->flight_bytes || destination->triggers.count)
		return log__fail(
			EINVAL,
			"without -o, --print writes no file, so there are no pieces or dumps");
	if (options->probes.count || options->capture.stacks || options->capture.sources)
		return log__fail(EINVAL, "--print shows only syscalls; add -o to keep what -f, "
					 "--usdt, --stacks and --events record");
	/* Nothing would show the switches, and they are not free. */
	options->capture.sched = false;
	return 0;
}

int printing__begin(struct printing *printing, const struct record_options *options,
		    const struct trace_header *header, struct state *state, struct sink *sink)
{
	struct print_options chosen = { .is_live = true,
					.only_failed = options->prints_only_failed };

	printing->printer = printer__create(&chosen, header, state, stderr);
	if (!printing->printer)
		return log__out_of_memory();
	if (options->output)
		*sink = tee__sink(&printing->tee, *sink, printer__sink(printing->printer));
	else
		*sink = printer__sink(printing->printer);
	return 0;
}

int printing__finish(struct printing *printing)
{
	return printing->printer ? printer__finish(printing->printer) : 0;
}

void printing__free(struct printing *printing)
{
	printer__destroy(printing->printer);
}
