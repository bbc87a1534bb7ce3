#include "live/probes/spec.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "base/util.h"

#define MAX_FUNCTION_ARGS 6
#define MAX_USDT_ARGS 12

static int refuse(const struct probe_spec *spec, const char *item, const char *problem)
{
	return log__fail(EINVAL, "%s %s: '%s' %s", probe_spec__option(spec), spec->text, item,
			 problem);
}

static int parse_type(const struct probe_spec *spec, const char *text, enum value_type *type)
{
	static const char *const names[] = {
		[VALUE_I32] = "i32", [VALUE_U32] = "u32", [VALUE_I64] = "i64", [VALUE_TEXT] = "str"
	};

	*type = VALUE_NATURAL;
	for (enum value_type i = VALUE_I32; text && i <= VALUE_TEXT; i++)
		if (strcmp(text, names[i]) == 0)
			*type = i;
	return text && !*type ? refuse(spec, text, "is not a type; use i32, u32, i64 or str") : 0;
}

static int add_arg(struct probe_spec *spec, const char *name, const char *value,
		   enum value_type type)
{
	struct arg_choice *arg = &spec->args[spec->arg_count];
	uint64_t position;
	int texts = type == VALUE_TEXT ? 1 : 0;

	if (!text__starts_with(value, "arg") || units__parse_count(value + 3, &position))
		return refuse(
			spec, value,
			spec->is_usdt
				? "is not [NAME=]argN[:TYPE]"
				: "is not [NAME=]argN[:TYPE], ret[:TYPE], entry or uretprobe");
	if (!position || position > (spec->is_usdt ? MAX_USDT_ARGS : MAX_FUNCTION_ARGS))
		return refuse(spec, value,
			      spec->is_usdt ? "is not from arg1 to arg12"
					    : "is not from arg1 to arg6");
	for (uint8_t i = 0; i < spec->arg_count; i++)
		if (spec->args[i].type == VALUE_TEXT)
			texts++;
	if (spec->arg_count == MAX_PROBE_ARGS || texts > MAX_PROBE_TEXTS)
		return refuse(spec, value,
			      "is past the limit of six arguments, two of them strings");
	if (!*name || strlen(name) >= sizeof(arg->name) ||
	    name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")])
		return refuse(spec, name,
			      "is not a name of up to 31 letters, digits and underscores");
	*arg = (struct arg_choice){ .position = (uint8_t)position, .type = type };
	snprintf(arg->name, sizeof(arg->name), "%s", name);
	spec->arg_count++;
	return 0;
}

static int parse_item(struct probe_spec *spec, char *item)
{
	char *value = strsep(&item, ":");
	char *name = strsep(&value, "=");
	enum value_type type;
	int error = parse_type(spec, item, &type);

	if (error)
		return error;
	if (value || spec->is_usdt)
		return add_arg(spec, name, value ? value : name, type);
	if (strcmp(name, "entry") == 0) {
		spec->entry_only = true;
	} else if (strcmp(name, "uretprobe") == 0) {
		spec->use_return_probe = true;
	} else if (strcmp(name, "ret") == 0) {
		spec->wants_result = true;
		spec->result_type = type;
		return type == VALUE_TEXT ? refuse(spec, "ret", "can only be an integer") : 0;
	} else {
		return add_arg(spec, name, name, type);
	}
	return 0;
}

/* The first colon that is not half of a C++ or Rust "::". */
static char *split_at_colon(char *text)
{
	for (char *at = text; (at = strchr(at, ':')); at += 2) {
		if (at[1] != ':') {
			*at = '\0';
			return at + 1;
		}
	}
	return NULL;
}

/* [BINARY:]FUNCTION */
static void split_function(struct probe_spec *spec, char *target)
{
	char *function = split_at_colon(target);

	spec->binary = function ? target : NULL;
	spec->pattern = function ? function : target;
}

/* [BINARY:]PROVIDER:NAME[..END] */
static void split_usdt(struct probe_spec *spec, char *target)
{
	char *second = split_at_colon(target);
	char *third = second ? split_at_colon(second) : NULL;
	char *name = target, *range;

	if (third) {
		spec->binary = target;
		spec->provider = second;
		name = third;
	} else if (second) {
		spec->provider = target;
		name = second;
	}
	spec->pattern = name;
	range = strstr(name, "..");
	if (range) {
		*range = '\0';
		spec->end_name = range + 2;
	}
}

static int parse_target(struct probe_spec *spec, char *target)
{
	if (spec->is_usdt)
		split_usdt(spec, target);
	else
		split_function(spec, target);
	if (!*spec->pattern || (spec->binary && !*spec->binary) ||
	    (spec->is_usdt && !spec->provider) || (spec->end_name && !*spec->end_name))
		return log__fail(EINVAL, "%s: '%s' is not %s", probe_spec__option(spec), spec->text,
				 spec->is_usdt ? "[BINARY:]PROVIDER:NAME[..END]"
					       : "[BINARY:]FUNCTION");
	return 0;
}

int probe_spec__parse(const char *text, bool is_usdt, struct probe_spec *spec)
{
	char *items;
	int error;

	*spec = (struct probe_spec){ .text = text, .is_usdt = is_usdt };
	if (strlen(text) >= sizeof(spec->storage))
		return log__fail(EINVAL,
				 "%s: the value is too long; a glob can stand for a long name",
				 probe_spec__option(spec));
	memcpy(spec->storage, text, strlen(text) + 1);
	/* An @ with a slash after it belongs to a path. */
	items = strrchr(spec->storage, '@');
	if (items && strchr(items, '/'))
		items = NULL;
	if (items)
		*items++ = '\0';
	error = parse_target(spec, spec->storage);
	while (items && !error)
		error = parse_item(spec, strsep(&items, ","));
	if (!error && spec->entry_only && (spec->wants_result || spec->use_return_probe))
		return refuse(spec, "entry",
			      "leaves out the return, so it cannot go with ret or uretprobe");
	return error;
}
