/* `weft probes`: what -f and --usdt can be given. */
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/errand.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "base/util.h"
#include "commands/commands.h"
#include "live/probes/locate.h"
#include "live/probes/matching.h"
#include "live/probes/registers.h"
#include "symbols/demangle.h"
#include "symbols/process_maps.h"
#include "symbols/usdt_notes.h"

struct listing {
	uint32_t pid;
	const char *pattern;
	struct binary *binary;
	uint64_t last_inode;
	char last_path[PATH_MAX];
	bool has_heading;
	size_t rows;
};

/* All that is read of a mapped file, whose server may be stuck. */
struct loading {
	uint32_t pid;
	struct code_mapping mapping;
	char path[PATH_MAX];
	int error;
	struct binary *binary;
	struct usdt_note_vector notes;
};

static void print_row(struct listing *listing, const char *kind, uint64_t address, const char *name)
{
	if (!listing->has_heading) {
		text__print(stdout, listing->binary->path, 0);
		puts(":");
	}
	listing->has_heading = true;
	listing->rows++;
	printf("  %-8s  %#10" PRIx64 "  ", kind, address);
	text__print(stdout, name, 0);
	putchar('\n');
}

static void list_functions(struct listing *listing)
{
	size_t count;
	const struct symbol *symbols = symbol_table__all(binary__symbols(listing->binary), &count);

	for (const struct symbol *symbol = symbols; symbol < symbols + count; symbol++) {
		AUTO_FREE char *plain = NULL;

		if (!symbol->name || strstr(symbol->name, ".cold") ||
		    !matching__symbol(listing->pattern, symbol->name))
			continue;
		plain = demangle(symbol->name, true);
		print_row(listing, symbol->is_ifunc ? "ifunc" : "function", symbol->address,
			  plain ? plain : symbol->name);
	}
}

static void list_usdt(struct listing *listing, const struct usdt_note_vector *notes)
{
	vector__for_each (notes, note) {
		unsigned int arguments = registers__count_usdt_args(note->arguments);
		char name[256], row[300];

		snprintf(name, sizeof(name), "%s:%s", note->provider, note->name);
		snprintf(row, sizeof(row), "%s (%u argument%s)", name, arguments,
			 arguments == 1 ? "" : "s");
		if (fnmatch(listing->pattern, name, 0) == 0 ||
		    fnmatch(listing->pattern, note->name, 0) == 0)
			print_row(listing, "usdt", note->address, row);
	}
}

static void list_binary(struct listing *listing, struct binary *binary,
			const struct usdt_note_vector *notes)
{
	listing->binary = binary;
	listing->has_heading = false;
	list_functions(listing);
	list_usdt(listing, notes);
}

static void load(void *data)
{
	struct loading *loading = data;

	loading->mapping.path = loading->path;
	loading->error = process_maps__open(loading->pid, &loading->mapping, &loading->binary);
	if (loading->error)
		return;
	binary__symbols(loading->binary);
	usdt_notes__read(loading->binary, &loading->notes);
	binary__stop_reading(loading->binary);
}

static void unload(void *data)
{
	struct loading *loading = data;

	vector__free(&loading->notes);
	binary__close(loading->binary);
}

static int list_mapping(void *context, const struct code_mapping *mapping)
{
	static const struct errand_kind kind = { load, unload, 3 * FILE_PATIENCE_NS };
	struct listing *listing = context;
	CLEANUP(unload) struct loading loading = { listing->pid, .mapping = *mapping };
	bool is_listed = mapping->inode == listing->last_inode &&
			 strcmp(mapping->path, listing->last_path) == 0;

	if (!mapping->inode || is_listed)
		return 0;
	listing->last_inode = mapping->inode;
	snprintf(listing->last_path, sizeof(listing->last_path), "%s", mapping->path);
	snprintf(loading.path, sizeof(loading.path), "%s", mapping->path);
	if (errand__run(&kind, mapping->inode, &loading, sizeof(loading)) != ERRAND_DONE)
		log__warn("%s is left out, since reading it did not return", mapping->path);
	else if (!loading.error)
		list_binary(listing, loading.binary, &loading.notes);
	return 0;
}

static int list_named(struct listing *listing, const char *name)
{
	CLEANUP(locate__close_all) struct binary_vector binaries = { 0 };
	AUTO_VECTOR struct usdt_note_vector notes = { 0 };
	int error = locate__named(&(struct probe_targets){ 0 }, name, &binaries);

	if (error)
		return error;
	usdt_notes__read(binaries.items[0], &notes);
	list_binary(listing, binaries.items[0], &notes);
	return 0;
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
	if (!error && !listing->rows)
		return log__fail(ENOENT, "no function or USDT probe matches '%s'",
				 listing->pattern);
	return error;
}

static int set_pid(void *settings, const char *value)
{
	return options__pid(value, &((struct listing *)settings)->pid);
}

static int run(int argc, char **argv)
{
	struct listing listing = { .pattern = "*" };
	int rest, result = options__parse(&probes_command, argc, argv, &listing, &rest);
	const char *name;

	if (result)
		return options__exit_status(result);
	name = !listing.pid && rest < argc ? argv[rest++] : NULL;
	if (rest < argc)
		listing.pattern = argv[rest++];
	if (rest < argc || (!name && !listing.pid)) {
		log__print("usage: weft probes BINARY|-p PID [GLOB]");
		return EXIT_USAGE;
	}
	return list(&listing, name) ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct cli_option table[] = {
	{ "pid", 'p', "PID", set_pid, "List those of everything that the process maps" },
};

const struct cli_command probes_command = {
	.name = "probes",
	.summary = "List the functions and USDT probes of a binary or a process",
	.usage = "  weft probes BINARY [GLOB]\n  weft probes -p PID [GLOB]\n",
	.examples = "  weft probes libc '*alloc'\n  weft probes python3 'python:*'\n",
	.options = table,
	.option_count = ARRAY_SIZE(table),
	.run = run,
};
