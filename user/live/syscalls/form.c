#include "live/syscalls/form.h"

static const uint8_t extras[MEANINGS] = {
	[AS_PATH2] = EXTRA_PATH,
	[AS_ADDRESS] = EXTRA_ADDRESS,
	[AS_ADDRESS_OUT] = EXTRA_ADDRESS_OUT,
	[AS_MESSAGE] = EXTRA_MESSAGE,
	[AS_MESSAGE_OUT] = EXTRA_MESSAGE_OUT,
	[AS_PAIR] = EXTRA_PAIR,
	[AS_STATUS] = EXTRA_STATUS,
	[AS_TIME] = EXTRA_TIME,
	[AS_FUTEX_TIME] = EXTRA_FUTEX_TIME,
	[AS_OPEN_HOW] = EXTRA_OPEN_HOW,
	[AS_CLONE_ARGS] = EXTRA_CLONE_ARGS,
};

/* A 32-bit call's time has one of two layouts, so only its address is kept. */
static enum call_extra extra_of(enum meaning meaning, bool compat)
{
	return compat && (meaning == AS_TIME || meaning == AS_FUTEX_TIME) ? EXTRA_NONE
									  : extras[meaning];
}

static uint8_t rule_flags_of(const struct call_form *form, enum meaning result,
			     struct keyed_args keyed)
{
	uint8_t flags = result == AS_NEW_FD ? RULE_MAKES_FD : 0;

	if (form->details.extra >= FIRST_OUTPUT_EXTRA)
		flags |= RULE_HAS_OUTPUT;
	if (form->values || form->details.extra || keyed.path)
		return flags | RULE_DETAILED;
	return form->details.file_arg ? flags | RULE_BRIEF : flags;
}

struct call_form call_form__make(struct signature signature, struct keyed_args keyed, bool compat)
{
	struct call_form form = { 0 };

	for (uint8_t position = 1; position <= MAX_CALL_ARGS; position++) {
		enum meaning meaning = signature.args[position - 1];

		if (meaning__is_descriptor(meaning) && form.details.file_arg)
			form.details.file2_arg = position;
		else if (meaning__is_descriptor(meaning))
			form.details.file_arg = position;
		if (extra_of(meaning, compat)) {
			form.details.extra = extra_of(meaning, compat);
			form.details.extra_arg = position;
		} else if (meaning > AS_BUFFER && position != keyed.fd && position != keyed.size &&
			   position != keyed.path) {
			form.values |= 1U << (position - 1);
		}
	}
	form.rule_flags = rule_flags_of(&form, signature.result, keyed);
	return form;
}

bool call_form__extra_is_text(const struct call_form *form)
{
	enum call_extra extra = form->details.extra;

	return extra == EXTRA_PATH || extra == EXTRA_ADDRESS || extra == EXTRA_MESSAGE ||
	       extra == EXTRA_ADDRESS_OUT || extra == EXTRA_MESSAGE_OUT;
}
