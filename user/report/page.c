#include "report/page.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include "base/embed.h"
#include "base/log.h"
#include "base/output.h"
#include "base/util.h"

#define ASSETS "user/report/assets/"

EMBED(page_style, ASSETS "page.css");
EMBED(common_script, ASSETS "common.js");
EMBED(charts_script, ASSETS "charts.js");
EMBED(flames_script, ASSETS "flames.js");
EMBED(functions_script, ASSETS "functions.js");
EMBED(report_script, ASSETS "report.js");
EMBED(comparison_script, ASSETS "comparison.js");
EMBED(why_script, ASSETS "why.js");

static const char head[] =
	"<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
	"style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
	"<link rel=\"icon\" href=\"data:,\">\n";

static int print_page(FILE *out, enum page_kind kind, json_filler *write_data, const void *context)
{
	static const char *const titles[] = { "report", "comparison", "why" };
	int error;

	fprintf(out,
		"%s<title>weft %s</title>\n<style>\n%s</style>\n<main></main>\n<script id=\"data\" "
		"type=\"application/json\">",
		head, titles[kind], page_style);
	error = json__write(out, true, write_data, context);
	fprintf(out, "</script>\n<script>\n%s", common_script);
	if (kind == PAGE_REPORT)
		fprintf(out, "%s%s%s%s", charts_script, flames_script, functions_script,
			report_script);
	else if (kind == PAGE_WHY)
		fprintf(out, "%s%s", functions_script, why_script);
	else
		fprintf(out, "%s%s", flames_script, comparison_script);
	fputs("</script>\n</html>\n", out);
	return error;
}

static int fill_output(struct output *output, enum page_kind kind, json_filler *write_data,
		       const void *context)
{
	AUTO_FCLOSE FILE *out = fdopen(fcntl(output->fd, F_DUPFD_CLOEXEC, 0), "w");
	int error;

	if (!out)
		return log__errno("cannot write %s", output->path);
	error = print_page(out, kind, write_data, context);
	if (fflush(out) || ferror(out))
		return log__errno("cannot write %s", output->path);
	return error ? error : output__commit(output);
}

int page__write(const char *path, enum page_kind kind, json_filler *write_data, const void *context)
{
	CLEANUP(account__free) struct account caller = { 0 };
	struct output output = NO_OUTPUT;
	int error, close_error;

	/* A failed write should give an error to report, and leave no temporary file. */
	signal(SIGXFSZ, SIG_IGN);
	error = account__of_caller(&caller);
	if (!error)
		error = output__open(&output, path, &caller);
	if (!error)
		error = fill_output(&output, kind, write_data, context);
	close_error = output__close(&output);
	return error ? error : close_error;
}
