#include "base/clock.h"
#include "base/units.h"
#include "report/print/arguments.h"
#include "report/print/styles.h"

static void write_place(struct line *line, uint64_t since_start_ns, const char *host)
{
	line__unsigned(line, since_start_ns / NS_PER_S);
	line__put(line, ".");
	line__padded(line, since_start_ns % NS_PER_S / NS_PER_US, 6);
	line__put(line, " ");
	if (host) {
		line__escaped(line, host, ' ');
		line__put(line, " ");
	}
}

static void write_note(struct line *line, const char *start, const char *text)
{
	if (!text)
		return;
	line__put(line, " (");
	line__put(line, start);
	line__escaped(line, text, ')');
	line__put(line, ")");
}

static bool write_call(struct line *line, const struct printed_call *call)
{
	bool is_whole = true, is_first = true;

	write_place(line, call->since_start_ns, call->host);
	line__escaped(line, call->thread[0] ? call->thread : "?", '\n');
	line__put(line, " ");
	line__unsigned(line, call->tid);
	line__put(line, "  ");
	line__escaped(line, call->name, '(');
	line__put(line, "(");
	for (size_t i = 0; i < MAX_CALL_ARGS; i++) {
		if (!arguments__is_shown(call, i))
			continue;
		if (!is_first)
			line__put(line, ", ");
		is_whole &= arguments__write(line, call, i);
		is_first = false;
	}
	line__put(line, ") = ");
	arguments__write_result(line, call);
	line__put(line, " <");
	line__duration(line, call->duration_ns);
	line__put(line, ">");
	write_note(line, "", printed_call__text(call, NAME_ABI));
	write_note(line, "began ", printed_call__text(call, NAME_BEGAN));
	write_note(line, "skipped ", printed_call__text(call, NAME_SKIPPED));
	write_note(line, "unfinished: ", call->unfinished);
	line__put(line, "\n");
	return is_whole;
}

static void write_loss(struct line *line, const struct printed_loss *loss)
{
	write_place(line, loss->since_start_ns, loss->host);
	if (loss->is_counted) {
		line__put(line, "--- lost ");
		line__put(line, units__count(loss->calls).text);
		line__put(line, loss->calls == 1 ? " syscall and " : " syscalls and ");
		line__put(line, units__count(loss->results).text);
		line__put(line, loss->results == 1 ? " result" : " results");
	} else {
		line__put(line, "--- lost an unknown number of syscalls");
	}
	if (loss->duration_ns) {
		line__put(line, " in ");
		line__duration(line, loss->duration_ns);
	}
	line__put(line, " ---\n");
}

const struct print_style text_style = { write_call, write_loss, false };
