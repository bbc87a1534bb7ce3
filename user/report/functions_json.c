#include "report/functions_json.h"

static void write_line(struct json *json, const char *key, uint64_t line)
{
	if (line)
		json__integer(json, key, line);
	else
		json__text(json, key, NULL);
}

void functions_json__frame(struct json *json, const char *name_key, const struct stack_frame *frame)
{
	json__text(json, name_key, frame->function ? frame->function->text : NULL);
	if (frame->qualified)
		json__text(json, "qualified_name", frame->qualified->text);
	json__text(json, "module", frame->module ? frame->module->text : NULL);
	json__text(json, "file", frame->file ? frame->file->text : NULL);
	write_line(json, "line", frame->line);
}

static void write_function(struct json *json, const struct function_time *function)
{
	struct stack_frame frame = function_time__at(function, FACET_LINE);
	const struct name *callee = function_time__callee(function);

	json__object(json, NULL);
	functions_json__frame(json, "name", &frame);
	json__text(json, "language", language_names[frame.language]);
	json__bool(json, "users_code", standing__is_users(function->standing));
	json__integer(json, "self_ns", function->self_ns);
	json__integer(json, "total_ns", function->total_ns);
	json__integer(json, "blocked_ns", function->blocked_ns);
	json__integer(json, "own_ns", function->own_ns);
	json__text(json, "mostly_in", callee ? callee->text : NULL);
	json__integer(json, "own_blocked_ns", function->own_blocked_ns);
	json__integer(json, "own_idle_ns", function->own_idle_ns);
	write_line(json, "blocked_line", function->leaders[FACET_BLOCKED_LINE].value);
	json__text(json, "blocked_for", function_time__wait(function));
	json__end_object(json);
}

static bool is_among(const struct function_list *list, size_t count,
		     const struct function_time *function)
{
	for (size_t i = 0; i < MIN(list->count, count) && function->own_blocked_ns; i++)
		if (list->items[i] == function)
			return true;
	return false;
}

int functions_json__write(struct json *json, const struct function_table *table, size_t limit)
{
	AUTO_VECTOR struct function_list all = { 0 }, blocked = { 0 };

	if (!table) {
		json__text(json, "functions", NULL);
		return 0;
	}
	if (function_table__list(table, ALL_FUNCTIONS, &all) ||
	    function_table__list(table, BLOCKED_FUNCTIONS, &blocked))
		return -ENOMEM;
	if (table->dropped_count)
		json__bool(json, "functions_may_be_partial", true);
	json__array(json, "functions");
	for (size_t i = 0; i < all.count; i++)
		if (i < limit || is_among(&blocked, limit, all.items[i]))
			write_function(json, all.items[i]);
	json__end_array(json);
	return 0;
}
