#include "analysis/span_args.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/text.h"

#define ELLIPSIS "..."

static bool has_key(struct bytes args, const char *key)
{
	struct app_arg arg;

	while (app_args__take(&args, &arg))
		if (strcmp(arg.key, key) == 0)
			return true;
	return false;
}

/* With room for as much as an event can have, adding cannot fail for lack of memory. */
static int add(struct buffer *args, struct app_arg arg)
{
	if (!buffer__reserve(args, MAX_APP_ARGS_BYTES))
		return -ENOMEM;
	if (!has_key(bytes__of(args), arg.key))
		app_args__add(args, arg);
	return 0;
}

static int add_recorded(struct buffer *args, const struct arg *arg)
{
	struct app_arg packed = { .key = arg->key->text, .type = APP_ARG_TEXT };

	if (arg->type == ARG_INT) {
		packed.type = APP_ARG_INT;
		packed.number = arg->number;
	} else {
		packed.text = arg->type == ARG_NAME ? arg->name->text : arg->text;
	}
	return add(args, packed);
}

/* weft notes when a slice began before its piece, and which thread marked one. */
static bool is_wefts_own(const struct event *begin, const struct arg *arg)
{
	return arg->key == &known_names[NAME_BEGAN] ||
	       (arg->key == &known_names[NAME_TID] && begin->slice.kind >= SLICE_MARK);
}

int span_args__add_recorded(struct buffer *args, const struct slice_stack *stack,
			    const struct open_slice *slice, const struct event *end)
{
	const struct event begin = slice_stack__begin(stack, slice);
	const struct arg *result = event__arg(end, NAME_RET);
	int error = 0;

	for (uint8_t i = 0; i < begin.slice.arg_count && !error; i++)
		if (!is_wefts_own(&begin, &begin.slice.args[i]))
			error = add_recorded(args, &begin.slice.args[i]);
	return result && !error ? add_recorded(args, result) : error;
}

int span_args__add_imported(struct buffer *args, struct bytes imported)
{
	struct app_arg arg;
	int error = 0;

	while (!error && app_args__take(&imported, &arg))
		error = add(args, arg);
	return error;
}

static int print_arg(char *out, size_t capacity, const struct app_arg *arg)
{
	if (arg->type == APP_ARG_TEXT)
		return snprintf(out, capacity, " %s=\"%s\"", arg->key, arg->text);
	if (arg->type == APP_ARG_REAL)
		return snprintf(out, capacity, " %s=%.15g", arg->key, arg->real);
	if (arg->type == APP_ARG_BOOL)
		return snprintf(out, capacity, " %s=%s", arg->key, arg->number ? "true" : "false");
	return snprintf(out, capacity, " %s=%" PRId64, arg->key, arg->number);
}

struct args_text span_args__text(struct bytes args)
{
	struct args_text shown = { "" };
	/* More than is shown, so that the cut below falls between characters. */
	char whole[2 * sizeof(shown.text)] = " ";
	struct app_arg arg;
	size_t length = 0;

	while (length < sizeof(whole) && app_args__take(&args, &arg))
		length += (size_t)print_arg(whole + length, sizeof(whole) - length, &arg);
	if (length <= sizeof(shown.text)) {
		text__clean_into(shown.text, sizeof(shown.text), whole + 1);
		return shown;
	}
	length = text__clean_into(shown.text, sizeof(shown.text) - strlen(ELLIPSIS), whole + 1);
	stpcpy(shown.text + length, ELLIPSIS);
	return shown;
}

int args_stack__push(struct args_stack *stack, struct bytes args)
{
	if (vector__append(&stack->starts, stack->bytes.size))
		return -ENOMEM;
	return args.size ? buffer__append(&stack->bytes, args.data, args.size) : 0;
}

struct bytes args_stack__pop(struct args_stack *stack)
{
	size_t end = stack->bytes.size;

	if (stack->starts.count)
		stack->bytes.size = *vector__pop(&stack->starts);
	if (end == stack->bytes.size)
		return (struct bytes){ 0 };
	return (struct bytes){ stack->bytes.data + stack->bytes.size, end - stack->bytes.size };
}

void args_stack__free(struct args_stack *stack)
{
	buffer__free(&stack->bytes);
	vector__free(&stack->starts);
}
