/* `weft probes`: what -f and --usdt can be given. */
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "base/errand.h"
#include "base/log.h"
#include "base/proc.h"
#include "base/units.h"
#include "base/util.h"
#include "commands/commands.h"
#include "commands/probes/print.h"
#include "live/probes/locate.h"
#include "symbols/process_maps.h"

#define JSON_VERSION 1
#define PATIENCE_NS (3 * FILE_PATIENCE_NS)

struct listing {
	uint32_t pid;
	bool wants_json;
	struct json json;
	struct row_search search;
	uint64_t last_inode;
	char last_path[PATH_MAX];
	size_t files; /* that had rows */
};

/* All that is read of a mapped file, whose server may be stuck. */
struct loading {
	uint32_t pid;
	struct code_mapping mapping;
	char path[PATH_MAX];
	struct row_search search;
	int error;
	struct binary *binary;
	struct rows rows;
};

struct inspection {
	uint32_t pid;
	struct probe_conditions conditions;
};

static void print_file(struct listing *listing, const struct binary *binary,
		       const struct rows *rows)
{
	if (!rows->functions.count && !rows->notes.count)
		return;
	listing->files++;
	if (listing->wants_json)
		rows__write_json(rows, binary->path, &listing->json);
	else
		rows__print_text(rows, binary->path);
}

static void inspect(void *data)
{
	struct inspection *inspection = data;

	inspection->conditions = probe_conditions__find(
		&(struct probe_targets){ .pids = &inspection->pid, .pid_count = 1 }, false);
}

/* A process that cannot be read gets the costs of one that may throw. */
static struct probe_conditions conditions_of_process(uint32_t pid)
{
	static const struct errand_kind kind = { inspect, NULL, FILE_PATIENCE_NS };
	struct inspection inspection = { .pid = pid };

	errand__run(&kind, pid, &inspection, sizeof(inspection));
	return inspection.conditions;
}

static void load(void *data)
{
	struct loading *loading = data;

	loading->mapping.path = loading->path;
	loading->error = process_maps__open(loading->pid, &loading->mapping, &loading->binary);
	if (loading->error)
		return;
	loading->error = rows__read(&loading->rows, loading->binary, &loading->search);
	binary__stop_reading(loading->binary);
}

static void unload(void *data)
{
	struct loading *loading = data;

	rows__free(&loading->rows);
	binary__close(loading->binary);
}

static int list_mapping(void *context, const struct code_mapping *mapping)
{
	static const struct errand_kind kind = { load, unload, PATIENCE_NS };
	struct listing *listing = context;
	CLEANUP(unload) struct loading loading = { listing->pid, .mapping = *mapping };
	bool is_listed = mapping->inode == listing->last_inode &&
			 strcmp(mapping->path, listing->last_path) == 0;

	if (!mapping->inode || is_listed)
		return 0;
	if (!listing->last_inode)
		listing->search.conditions = conditions_of_process(listing->pid);
	listing->last_inode = mapping->inode;
	snprintf(listing->last_path, sizeof(listing->last_path), "%s", mapping->path);
	snprintf(loading.path, sizeof(loading.path), "%s", mapping->path);
	loading.search = listing->search;
	if (errand__run(&kind, mapping->inode, &loading, sizeof(loading)) != ERRAND_DONE)
		log__warn("%s is left out, since reading it did not return", mapping->path);
	else if (!loading.error)
		print_file(listing, loading.binary, &loading.rows);
	listing->search = loading.search;
	return 0;
}

/* The file stands in for the target, so a library's costs are those in a program like itself. */
static int list_named(struct listing *listing, const char *name)
{
	CLEANUP(locate__close_all) struct binary_vector binaries = { 0 };
	CLEANUP(rows__free) struct rows rows = { 0 };
	int error = locate__named(&(struct probe_targets){ 0 }, name, &binaries);

	if (error)
		return error;
	listing->search.conditions = probe_conditions__find(
		&(struct probe_targets){ .command_path = binaries.items[0]->path }, false);
	error = rows__read(&rows, binaries.items[0], &listing->search);
	if (!error)
		print_file(listing, binaries.items[0], &rows);
	return error;
}

static int list(struct listing *listing, const char *name)
{
	int error;

	if (name) {
		error = list_named(listing, name);
	} else if ((error = process_maps__visit(listing->pid, list_mapping, listing))) {
		log__print("cannot read process %u: %s", listing->pid,
			   process_maps__explain(error));
	}
	if (listing->search.unestimated)
		log__print("the costs of the last %s functions were not estimated; narrow the glob",
			   units__count(listing->search.unestimated).text);
	if (!error && !listing->files)
		return log__fail(ENOENT, "no function or USDT probe matches '%s'",
				 listing->search.pattern);
	return error;
}

static int list_as_json(struct listing *listing, const char *name)
{
	int error = json__open(&listing->json, stdout, false);

	if (error)
		return error;
	json__object(&listing->json, NULL);
	json__integer(&listing->json, "version", JSON_VERSION);
	json__array(&listing->json, "files");
	error = list(listing, name);
	json__end_array(&listing->json);
	json__end_object(&listing->json);
	json__close(&listing->json);
	return error;
}

OPTION_SETTER(set_json, struct listing, wants_json, true)

static int set_pid(void *settings, const char *value)
{
	return options__pid(value, &((struct listing *)settings)->pid);
}

static int run(int argc, char **argv)
{
	struct listing listing = { .search.pattern = "*" };
	int rest, result = options__parse(&probes_command, argc, argv, &listing, &rest);
	const char *name;

	if (result)
		return options__exit_status(result);
	name = !listing.pid && rest < argc ? argv[rest++] : NULL;
	if (rest < argc)
		listing.search.pattern = argv[rest++];
	if (rest < argc || (!name && !listing.pid)) {
		log__print("usage: weft probes BINARY|-p PID [GLOB]");
		return EXIT_USAGE;
	}
	result = listing.wants_json ? list_as_json(&listing, name) : list(&listing, name);
	return result ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct cli_option table[] = {
	{ "pid", 'p', "PID", set_pid, "List those of everything that the process maps" },
	{ "json", 0, NULL, set_json, "Print JSON, with how each function would be probed" },
};

const struct cli_command probes_command = {
	.name = "probes",
	.summary = "List the functions and USDT probes of a binary or a process",
	.usage = "  weft probes [--json] BINARY [GLOB]\n  weft probes [--json] -p PID [GLOB]\n",
	.examples = "  weft probes libc '*alloc'\n  weft probes python3 'python:*'\n",
	.options = table,
	.option_count = ARRAY_SIZE(table),
	.run = run,
};
