#include "live/stacks/jit/names.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"

#define DIGITS "0123456789"
#define V8_TIER_MARKS "~^+*'"
#define FILE_URL "file://"
#define PYTHON_TAG "py::"

static const char *const v8_function_tags[] = {
	"JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:",
};

static const char *const v8_stub_tags[] = {
	"Builtin:", "BytecodeHandler:", "Handler:", "Stub:", "RegExp:", "Callback:",
};

/* A function's name and its file may both hold spaces. */
static const char *const v8_file_starts[] = { " /", (" " FILE_URL), " node:", " http" };

/* What follows the tag that the text starts with, or NULL. */
static const char *after_tag(const char *text, const char *const *tags, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (text__starts_with(text, tags[i]))
			return text + strlen(tags[i]);
	return NULL;
}

static void copy_text(char *out, const char *begin, const char *end)
{
	*(char *)mempcpy(out, begin, MIN((size_t)(end - begin), JIT_TEXT_SIZE - 1)) = '\0';
}

/* The colon of a ":NUMBER" that stops at `end`, or NULL. */
static const char *find_last_number(const char *begin, const char *end)
{
	const char *colon = memrchr(begin, ':', (size_t)(end - begin));

	return colon && colon + 1 < end && colon + 1 + strspn(colon + 1, DIGITS) == end ? colon
											: NULL;
}

static const char *find_space_before_file(const char *begin, const char *end)
{
	for (size_t i = 0; i < ARRAY_SIZE(v8_file_starts); i++) {
		const char *space = memmem(begin, (size_t)(end - begin), v8_file_starts[i],
					   strlen(v8_file_starts[i]));

		if (space)
			return space;
	}
	return memrchr(begin, ' ', (size_t)(end - begin));
}

/* JS:*hot /app/x.js:3:13. Older versions give no column. */
static bool parse_v8_function(const char *label, struct jit_name *name, struct jit_texts *texts)
{
	const char *function = after_tag(label, v8_function_tags, ARRAY_SIZE(v8_function_tags));
	const char *line = function ? find_last_number(function, strchr(function, '\0')) : NULL;
	const char *before_column, *space, *file;

	if (!line)
		return false;
	before_column = find_last_number(function, line);
	line = before_column ? before_column : line;
	function += strspn(function, V8_TIER_MARKS);
	space = find_space_before_file(function, line);
	if (!space)
		return false;
	name->line = (uint32_t)strtoul(line + 1, NULL, 10);
	if (space == function)
		snprintf(texts->function, JIT_TEXT_SIZE, "(anonymous:%u)", name->line);
	else
		copy_text(texts->function, function, space);
	file = space + 1;
	if (text__starts_with(file, FILE_URL))
		file += strlen(FILE_URL);
	/* The end of a path says the most. */
	copy_text(texts->file, line - MIN(MAX(line - file, 0), JIT_TEXT_SIZE - 1), line);
	return true;
}

/* A hidden class has its address in its name, and a lambda's also a serial number. */
static void drop_hidden_class_ids(char *name)
{
	static const char lambda[] = "$$Lambda";
	char *id = strstr(name, "/0x"), *serial;

	if (id) {
		const char *rest = id + strlen("/0x");

		while (isxdigit((unsigned char)*rest))
			rest++;
		memmove(id, rest, strlen(rest) + 1);
	}
	serial = strstr(name, lambda);
	if (serial && serial[strlen(lambda)] == '$') {
		const char *rest;

		serial += strlen(lambda);
		rest = serial + 1 + strspn(serial + 1, DIGITS);
		memmove(serial, rest, strlen(rest) + 1);
	}
}

/* long com.shop.Cart.total(int, java.lang.String) */
static bool parse_java_method(const char *label, struct jit_texts *texts)
{
	const char *space = strchr(label, ' '), *parameters = strchr(label, '(');

	if (!space || !parameters || parameters < space ||
	    !memchr(space, '.', (size_t)(parameters - space)))
		return false;
	copy_text(texts->function, space + 1, parameters);
	drop_hidden_class_ids(texts->function);
	return true;
}

/* In a label of unknown shape, whatever has a slash may be a path. */
static void cut_at_file(char *label)
{
	char *file = text__starts_with(label, PYTHON_TAG) ? strchr(label + strlen(PYTHON_TAG), ':')
							  : strchr(label, '/');

	if (!file)
		return;
	while (file > label && !strchr(" :", *file))
		file--;
	*file = '\0';
}

struct jit_name jit_name__parse(const char *label, struct jit_style style, struct jit_texts *texts)
{
	struct jit_name name = { .function = texts->function, .file = texts->file };

	texts->file[0] = '\0';
	copy_text(texts->function, label, strchr(label, '\0'));
	if (style.runtime == RUNTIME_JVM) {
		/* Agents that write the map in the JVM's place spell a method Class::method. */
		name.is_stub = !parse_java_method(label, texts) && !strstr(label, "::");
	} else if (!parse_v8_function(label, &name, texts)) {
		name.is_stub = after_tag(label, v8_stub_tags, ARRAY_SIZE(v8_stub_tags));
		if (style.withholds_files)
			cut_at_file(texts->function);
	}
	if (style.withholds_files)
		texts->file[0] = '\0';
	return name;
}

bool jit_name__equals(const struct jit_name *a, const struct jit_name *b)
{
	return a->line == b->line && strcmp(a->function, b->function) == 0 &&
	       strcmp(a->file, b->file) == 0;
}
