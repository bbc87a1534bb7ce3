/* An argument is its type, its key and a NUL, then its text and a NUL or else eight bytes. */
#include "model/app.h"

#include <string.h>

#include "base/text.h"

#define MAX_KEY 512

bool app_args__add(struct buffer *args, struct app_arg arg)
{
	char packed[1 + MAX_KEY + MAX_APP_TEXT];
	size_t size = 2 + text__clean_into(packed + 1, MAX_KEY, arg.key), value_size;
	bool is_text = arg.type == APP_ARG_TEXT;

	packed[0] = (char)arg.type;
	value_size = is_text ? text__clean_into(packed + size, MAX_APP_TEXT, arg.text) + 1
			     : sizeof(arg.number);
	if (!is_text)
		memcpy(packed + size, &arg.number, value_size);
	return args->size + size + value_size <= MAX_APP_ARGS_BYTES &&
	       buffer__append(args, packed, size + value_size) == 0 &&
	       (!is_text || value_size == text__clean_size(arg.text));
}

bool app_args__take(struct bytes *args, struct app_arg *arg)
{
	const char *value;
	size_t size;

	if (!args->size)
		return false;
	arg->type = args->data[0];
	arg->key = (const char *)args->data + 1;
	value = arg->key + strlen(arg->key) + 1;
	if (arg->type == APP_ARG_TEXT)
		arg->text = value;
	else
		memcpy(&arg->number, value, sizeof(arg->number));
	size = (size_t)(value - (const char *)args->data) +
	       (arg->type == APP_ARG_TEXT ? strlen(value) + 1 : sizeof(arg->number));
	*args = (struct bytes){ args->data + size, args->size - size };
	return true;
}
