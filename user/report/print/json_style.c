#include <stdio.h>
#include <unistr.h>

#include "base/text.h"
#include "base/util.h"
#include "report/print/arguments.h"
#include "report/print/styles.h"

/* Not through base/json_writer.h, which cuts long texts and takes a stream for each object. */

static void write_escape(struct line *line, uint32_t code)
{
	uint16_t units[2];
	int count = u16_uctomb(units, code, ARRAY_SIZE(units));
	char text[8];

	for (int i = 0; i < count; i++)
		line__bytes(line, text, (size_t)snprintf(text, sizeof(text), "\\u%04x", units[i]));
}

/* The bytes are valid UTF-8, as all text of events is. */
static void write_string(struct line *line, const char *bytes, size_t size)
{
	line__put(line, "\"");
	for (size_t at = 0, length; at < size; at += length) {
		bool is_printable = bytes[at] >= ' ' && bytes[at] <= '~';
		uint32_t code;

		length = is_printable ? 0 : text__hidden_character(bytes + at, size - at, &code);
		if (length) {
			write_escape(line, code);
			continue;
		}
		if (bytes[at] == '"' || bytes[at] == '\\')
			line__put(line, "\\");
		length = 1;
		line__bytes(line, bytes + at, length);
	}
	line__put(line, "\"");
}

static void write_key(struct line *line, const char *key)
{
	line__put(line, ",\"");
	line__put(line, key);
	line__put(line, "\":");
}

static void write_text(struct line *line, const char *key, const char *text)
{
	write_key(line, key);
	if (text)
		write_string(line, text, strlen(text));
	else
		line__put(line, "null");
}

static void write_number(struct line *line, const char *key, int64_t number, bool is_known)
{
	write_key(line, key);
	if (is_known)
		line__signed(line, number);
	else
		line__put(line, "null");
}

static void begin_object(struct line *line, const char *type, const char *host, uint64_t start_ns,
			 uint64_t duration_ns)
{
	line__put(line, "{\"type\":");
	write_string(line, type, strlen(type));
	write_text(line, "host", host);
	write_number(line, "start_ns", (int64_t)start_ns, true);
	write_number(line, "duration_ns", (int64_t)duration_ns, true);
}

/* Writes what `spelled` holds as a string, and empties it. */
static void move_string(struct line *line, struct line *spelled)
{
	write_string(line, (const char *)spelled->text.data, spelled->text.size);
	line->is_out_of_memory |= spelled->is_out_of_memory;
	spelled->text.size = 0;
}

static bool write_spelling(struct line *line, const struct printed_call *call)
{
	bool is_whole = true, is_first = true;
	struct line spelled = { 0 };

	write_key(line, "args");
	line__put(line, "[");
	for (size_t i = 0; i < MAX_CALL_ARGS; i++) {
		if (!arguments__is_shown(call, i))
			continue;
		if (!is_first)
			line__put(line, ",");
		is_whole &= arguments__write(&spelled, call, i);
		move_string(line, &spelled);
		is_first = false;
	}
	line__put(line, "]");
	write_key(line, "result");
	arguments__write_result(&spelled, call);
	move_string(line, &spelled);
	buffer__free(&spelled.text);
	return is_whole;
}

static bool write_call(struct line *line, const struct printed_call *call)
{
	static const enum known_name facts[] = {
		NAME_FD,   NAME_SIZE,  NAME_PATH,     NAME_PATH2,    NAME_ADDRESS,
		NAME_FILE, NAME_PEER,  NAME_PROTOCOL, NAME_RET_FILE, NAME_RET_PEER,
		NAME_ABI,  NAME_BEGAN, NAME_SKIPPED,
	};
	int64_t number = 0;
	bool has_result = printed_call__number(call, NAME_RET, &number), is_whole;

	begin_object(line, "syscall", call->host, call->start_ns, call->duration_ns);
	write_number(line, "pid", call->pid, call->pid);
	write_number(line, "tid", call->tid, true);
	write_text(line, "thread", call->thread);
	write_text(line, "name", call->name);
	is_whole = write_spelling(line, call);
	write_number(line, "ret", number, has_result);
	write_text(line, "errno", printed_call__text(call, NAME_ERRNO));
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++) {
		const char *key = known_names[facts[i]].text;

		if (printed_call__number(call, facts[i], &number))
			write_number(line, key, number, true);
		else if (printed_call__has(call, facts[i]))
			write_text(line, key, printed_call__text(call, facts[i]));
	}
	if (call->unfinished)
		write_text(line, "unfinished", call->unfinished);
	line__put(line, "}\n");
	return is_whole;
}

static void write_loss(struct line *line, const struct printed_loss *loss)
{
	begin_object(line, "lost", loss->host, loss->start_ns, loss->duration_ns);
	write_number(line, "syscalls", (int64_t)loss->calls, loss->is_counted);
	write_number(line, "results", (int64_t)loss->results, loss->is_counted);
	line__put(line, "}\n");
}

const struct print_style json_style = { write_call, write_loss, true };
