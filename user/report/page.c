#include "report/page.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/log.h"
#include "base/util.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): a name is being declared */
#define EMBED(symbol, file)                                                \
	extern const char symbol[];                                        \
	__asm__(".pushsection .rodata\n.globl " #symbol "\n" #symbol ":\n" \
		".incbin \"user/report/assets/" file "\"\n.byte 0\n.popsection")
/* NOLINTEND(bugprone-macro-parentheses) */

EMBED(page_style, "page.css");
EMBED(common_script, "common.js");
EMBED(charts_script, "charts.js");
EMBED(flames_script, "flames.js");
EMBED(report_script, "report.js");
EMBED(comparison_script, "comparison.js");

#define TRACE_FIRST_BYTE 0x0a

static const char head[] =
	"<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
	"style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
	"<link rel=\"icon\" href=\"data:,\">\n";

/* `weft report --html a.pftrace b.pftrace` is an easy slip, and a trace cannot be made again. */
static bool holds_a_trace(const char *path)
{
	char start[3];
	struct stat file;

	return stat(path, &file) == 0 && S_ISREG(file.st_mode) &&
	       io__read_file(path, start, sizeof(start)) == 2 && start[0] == TRACE_FIRST_BYTE &&
	       (start[1] & 0x80);
}

int page__write(const char *path, enum page_kind kind, json_filler *write_data, const void *context)
{
	AUTO_FCLOSE FILE *out = NULL;
	int error;

	if (holds_a_trace(path))
		return log__fail(EEXIST, "--html: %s holds a trace, which the page would replace",
				 path);
	out = fopen(path, "we");
	if (!out)
		return log__errno("cannot write %s", path);
	fprintf(out,
		"%s<title>weft %s</title>\n<style>\n%s</style>\n<main></main>\n<script id=\"data\" "
		"type=\"application/json\">",
		head, kind == PAGE_REPORT ? "report" : "comparison", page_style);
	error = json__write(out, true, write_data, context);
	fprintf(out, "</script>\n<script>\n%s", common_script);
	if (kind == PAGE_REPORT)
		fprintf(out, "%s%s%s", charts_script, flames_script, report_script);
	else
		fputs(comparison_script, out);
	fputs("</script>\n</html>\n", out);
	return fflush(out) || ferror(out) ? log__errno("cannot write %s", path) : error;
}
