#include "report/page.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>

#include "base/embed.h"
#include "base/log.h"
#include "base/output.h"
#include "base/units.h"
#include "base/util.h"

#define ASSETS "user/report/assets/"
#define MAX_SCRIPTS 6
#define MAX_PAGE_BYTES (2 * MIB)

EMBED(page_style, ASSETS "page.css");
EMBED(chart_library, DYGRAPHS);
EMBED(figures_script, ASSETS "figures.js");
EMBED(common_script, ASSETS "common.js");
EMBED(tables_script, ASSETS "tables.js");
EMBED(boxes_script, ASSETS "boxes.js");
EMBED(charts_script, ASSETS "charts.js");
EMBED(phases_script, ASSETS "phases.js");
EMBED(flames_script, ASSETS "flames.js");
EMBED(functions_script, ASSETS "functions.js");
EMBED(report_tables_script, ASSETS "report_tables.js");
EMBED(report_script, ASSETS "report.js");
EMBED(comparison_script, ASSETS "comparison.js");
EMBED(why_script, ASSETS "why.js");

/* The scripts share one scope. tools/lint checks them in the same order. */
static const char *const common_scripts[] = { figures_script, common_script, tables_script,
					      boxes_script, NULL };

static const struct page_parts {
	const char *title;
	bool has_charts;
	const char *scripts[MAX_SCRIPTS + 1];
} parts[] = {
	[PAGE_REPORT] = { "report",
			  true,
			  { charts_script, phases_script, flames_script, functions_script,
			    report_tables_script, report_script } },
	[PAGE_COMPARISON] = { "comparison", false, { flames_script, comparison_script } },
	[PAGE_WHY] = { "why", true, { charts_script, functions_script, why_script } },
};

struct page {
	enum page_kind kind;
	page_filler *write_data;
	const void *context;
	size_t rows;
};

static const char head[] =
	"<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
	"style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
	"<link rel=\"icon\" href=\"data:,\">\n";

/* Without its last comment, which would send a debugger looking for another file. */
static void print_chart_library(FILE *out)
{
	const char *end = strstr(chart_library, "//# sourceMappingURL");
	size_t length = end ? (size_t)(end - chart_library) : strlen(chart_library);

	fprintf(out, "<script>\n%.*s</script>\n", (int)length, chart_library);
}

static void print_scripts(FILE *out, const char *const *scripts)
{
	while (*scripts)
		fputs(*scripts++, out);
}

static int write_page_data(struct json *json, const void *context)
{
	const struct page *page = context;

	return page->write_data(json, page->context, page->rows);
}

static int print_page(FILE *out, const struct page *page)
{
	const struct page_parts *own = &parts[page->kind];
	int error;

	fprintf(out,
		"%s<title>weft %s</title>\n<style>\n%s</style>\n<main></main>\n<script id=\"data\" "
		"type=\"application/json\">",
		head, own->title, page_style);
	error = json__write(out, true, write_page_data, page);
	fputs("</script>\n", out);
	if (own->has_charts)
		print_chart_library(out);
	fputs("<script>\n", out);
	print_scripts(out, common_scripts);
	print_scripts(out, own->scripts);
	fputs("</script>\n</html>\n", out);
	return error;
}

static ssize_t count_bytes(void *total, const char *bytes, size_t size)
{
	(void)bytes;
	*(size_t *)total += size;
	return (ssize_t)size;
}

/* The size depends on the lengths of names too, so the only way to know it is to try. */
static int choose_rows(struct page *page)
{
	for (page->rows = PAGE_ROWS; page->rows > 1; page->rows /= 2) {
		size_t size = 0;
		FILE *counter =
			fopencookie(&size, "w", (cookie_io_functions_t){ .write = count_bytes });
		int error;

		if (!counter)
			return log__out_of_memory();
		error = print_page(counter, page);
		fclose(counter);
		if (error || size < MAX_PAGE_BYTES)
			return error;
	}
	return 0;
}

static int fill_output(struct output *output, const struct page *page)
{
	AUTO_FCLOSE FILE *out = fdopen(fcntl(output->fd, F_DUPFD_CLOEXEC, 0), "w");
	int error;

	if (!out)
		return log__errno("cannot write %s", output->path);
	error = print_page(out, page);
	if (fflush(out) || ferror(out))
		return log__errno("cannot write %s", output->path);
	return error ? error : output__commit(output);
}

int page__write(const char *path, enum page_kind kind, page_filler *write_data, const void *context)
{
	CLEANUP(account__free) struct account caller = { 0 };
	struct page page = { .kind = kind, .write_data = write_data, .context = context };
	struct output output = NO_OUTPUT;
	int error, close_error;

	/* A failed write should give an error to report, and leave no temporary file. */
	signal(SIGXFSZ, SIG_IGN);
	error = account__of_caller(&caller);
	if (!error)
		error = output__open(&output, path, &caller);
	if (!error)
		error = choose_rows(&page);
	if (!error)
		error = fill_output(&output, &page);
	close_error = output__close(&output);
	return error ? error : close_error;
}
