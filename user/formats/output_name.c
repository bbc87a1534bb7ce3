#include "formats/output_name.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"

static const char *const packed_endings[] = { ".gz", ".zst", ".xz", ".bz2", ".lz4", ".zip" };
static const char *const refused_endings[] = { ".svg", ".svgz", ".pprof" };
static const char *const misleading_endings[] = {
	".txt",	       ".text",	      ".log",	 ".md",	       ".csv",	   ".tsv", ".json",
	".jsonl",      ".ndjson",     ".folded", ".collapsed", ".html",	   ".htm", ".xml",
	".yaml",       ".yml",	      ".png",	 ".jpg",       ".jpeg",	   ".pdf", ".prof",
	".speedscope", ".cpuprofile", ".sqlite", ".db",	       ".parquet", ".tar", ".tgz",
};

static bool ends_with(const char *text, size_t length, const char *ending)
{
	size_t size = strlen(ending);

	return length >= size && strncasecmp(text + length - size, ending, size) == 0;
}

/* The length of the ending that the first `length` bytes have, or 0. */
static size_t find_ending(const char *text, size_t length, const char *const *endings, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (ends_with(text, length, endings[i]))
			return strlen(endings[i]);
	return 0;
}

bool export__is_gzip_name(const char *path)
{
	return ends_with(path, strlen(path), ".gz");
}

const struct export_format *export__format_of(const char *path)
{
	size_t length = strlen(path);

	if (ends_with(path, length, ".json") || ends_with(path, length, ".json.gz"))
		return &chrome_format;
	if (ends_with(path, length, ".svg"))
		return &svg_format;
	if (ends_with(path, length, ".pprof"))
		return &pprof_format;
	return ends_with(path, length, ".folded") ? &folded_format : &perfetto_format;
}

int export__check_trace_name(const char *path)
{
	size_t length = strlen(path);
	size_t packed = find_ending(path, length, packed_endings, ARRAY_SIZE(packed_endings));
	size_t stem = length - packed;
	size_t refused = find_ending(path, stem, refused_endings, ARRAY_SIZE(refused_endings));
	size_t misleading =
		find_ending(path, stem, misleading_endings, ARRAY_SIZE(misleading_endings));

	if (refused)
		return log__fail(
			EINVAL,
			"-o: a trace cannot be a %s file; `weft convert TRACE -o NAME.svg` draws a "
			"flame graph of one, and NAME.pprof gives a profile",
			path + stem - refused);
	if (misleading || packed)
		log__warn("%s will hold a Perfetto trace, despite its ending %s; `weft convert` "
			  "also writes .json, .json.gz, .folded, .svg and .pprof",
			  path, path + stem - misleading);
	return 0;
}
