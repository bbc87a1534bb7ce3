#include "report/table.h"

#include <stdarg.h>
#include <string.h>

#include "analysis/programs.h"
#include "base/text.h"
#include "base/units.h"
#include "base/util.h"

#define MAX_CELL_WIDTH 44
#define MAX_CHARACTER_BYTES 4

/* Steps over `sign` if the text starts with it. */
static bool take(const char **text, char sign)
{
	if (**text != sign)
		return false;
	(*text)++;
	return true;
}

struct table table__start(const char *title, const char *headings)
{
	struct table table = { .title = title };
	bool is_optional[MAX_COLUMNS] = { 0 };

	while (*headings && table.columns < MAX_COLUMNS) {
		size_t column = table.columns++;
		size_t length;

		is_optional[column] = take(&headings, '?');
		table.is_left[column] = take(&headings, '<');
		table.is_uncut[column] = take(&headings, '*');
		length = strcspn(headings, "|");
		table__cell(&table, "%.*s", (int)length, headings);
		headings += length;
		take(&headings, '|');
	}
	/* Only now, since adding a heading shows its column. */
	memcpy(table.is_hidden, is_optional, sizeof(is_optional));
	return table;
}

void table__text(struct table *table, const char *text)
{
	const char *copy = arena__strdup(&table->texts, text ? text : "-");

	if (text)
		table->is_hidden[table->cells.count % table->columns] = false;
	vector__append(&table->cells, copy ? copy : "");
}

void table__cell(struct table *table, const char *format, ...)
{
	char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	table__text(table, text);
}

/* Its end says most, but what is kept of a very long one ends somewhere in its middle. */
void table__command_line(struct table *table, const char *cmdline)
{
	char end[MAX_CELL_WIDTH];

	if (cmdline && strlen(cmdline) + MAX_CHARACTER_BYTES < CMDLINE_SIZE)
		cmdline = text__keep_end(end, sizeof(end), cmdline);
	table__text(table, cmdline);
}

void table__time(struct table *table, uint64_t ns)
{
	table__text(table, ns ? units__time(ns).text : "-");
}

void table__count(struct table *table, uint64_t count)
{
	table__text(table, count ? units__count(count).text : "-");
}

void table__size(struct table *table, uint64_t bytes)
{
	table__text(table, bytes ? units__size(bytes).text : "-");
}

/* With no `out` it only measures. */
static size_t print_cell(FILE *out, const struct table *table, size_t index)
{
	return text__print(out, table->cells.items[index],
			   table->is_uncut[index % table->columns] ? 0 : MAX_CELL_WIDTH);
}

static void print_rows(const struct table *table, size_t rows)
{
	size_t widths[MAX_COLUMNS] = { 0 }, last = table->columns - 1;

	while (last && table->is_hidden[last])
		last--;

	for (size_t i = 0; i < rows * table->columns; i++)
		widths[i % table->columns] =
			MAX(widths[i % table->columns], print_cell(NULL, table, i));
	for (size_t i = 0; i < rows * table->columns; i++) {
		size_t column = i % table->columns;
		int padding = (int)(widths[column] - print_cell(NULL, table, i));

		if (table->is_hidden[column])
			continue;
		printf("  %*s", table->is_left[column] ? 0 : padding, "");
		print_cell(stdout, table, i);
		if (column == last)
			putchar('\n');
		else if (table->is_left[column])
			printf("%*s", padding, "");
	}
}

void table__finish(struct table *table, uint64_t total_rows)
{
	size_t rows = table->columns ? table->cells.count / table->columns : 0;

	if (rows > 1) {
		printf("\n%s", table->title);
		if (total_rows > rows - 1)
			printf(" (%zu of %s)", rows - 1, units__count(total_rows).text);
		putchar('\n');
		print_rows(table, rows);
	}
	vector__free(&table->cells);
	arena__free(&table->texts);
}
