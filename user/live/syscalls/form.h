/* What is recorded of a call, as follows from its signature. */
#pragma once

#include "model/signature.h"
#include "records.h"

/* The positions of the arguments that have keys of their own, from 1; or 0. */
struct keyed_args {
	uint8_t fd, size, path;
};

struct call_form {
	uint8_t values; /* a bit for each register that is always kept, besides the keyed ones */
	uint8_t rule_flags;
	struct detail_rule details;
};

struct call_form call_form__make(struct signature signature, struct keyed_args keyed, bool compat);

/* Whether --no-cmdline leaves it out. */
bool call_form__extra_is_text(const struct call_form *form);
