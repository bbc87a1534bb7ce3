#include "live/stacks/resolved_stack.h"

#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "model/event.h"

/* A sample's names must fit in what a chunk has to spare. */
#define MAX_NEW_TEXT_BYTES (80 * KIB)

struct frame_head {
	uint32_t line;
	uint8_t language;
	bool is_inlined;
	uint16_t awaits; /* if not 0, an address follows */
};

bool resolved_stack__begin(struct buffer *stack, const struct sample_facts *facts)
{
	struct resolved_stack head = { .facts = *facts };

	stack->size = 0;
	return !buffer__append(stack, &head, offsetof(struct resolved_stack, frames));
}

static bool add_text(struct buffer *stack, const char *text)
{
	char *space = buffer__reserve(stack, MAX_FRAME_TEXT);

	if (space)
		stack->size += text__clean_into(space, MAX_FRAME_TEXT, text ? text : "") + 1;
	return space;
}

/* The end of a path says the most. */
static bool add_path(struct buffer *stack, const char *path)
{
	char shortened[MAX_FRAME_TEXT];

	if (path && strlen(path) >= MAX_FRAME_TEXT)
		path = text__keep_end(shortened, sizeof(shortened), path);
	return add_text(stack, path);
}

static bool pack(struct buffer *stack, const struct named_frame *frame)
{
	struct frame_head head = { frame->line, frame->language, frame->is_inlined, frame->awaits };

	if (buffer__append(stack, &head, sizeof(head)) ||
	    (head.awaits && buffer__append(stack, &frame->address, sizeof(frame->address))) ||
	    !add_text(stack, frame->function) || !add_path(stack, frame->module) ||
	    !add_text(stack, frame->build_id) || !add_path(stack, frame->file) ||
	    !add_text(stack, frame->qualified))
		return false;
	((struct resolved_stack *)stack->data)->depth++;
	((struct resolved_stack *)stack->data)->awaited |= frame->awaits;
	return true;
}

bool resolved_stack__truncate(struct buffer *stack)
{
	struct resolved_stack *head = (struct resolved_stack *)stack->data;

	if (head->is_full)
		return true;
	head->is_full = true;
	return pack(stack, &(struct named_frame){ TRUNCATED_FRAME, .module = UNKNOWN_FRAME });
}

bool resolved_stack__add(struct buffer *stack, const struct named_frame *frame)
{
	const struct resolved_stack *head = (const struct resolved_stack *)stack->data;

	if (head->is_full || head->depth == MAX_STACK_DEPTH - 1 || stack->size > MAX_NEW_TEXT_BYTES)
		return resolved_stack__truncate(stack);
	return pack(stack, frame);
}

static const char *take_text(const char **at)
{
	const char *text = *at;

	*at += strlen(text) + 1;
	return text;
}

const char *resolved_stack__read(const char *at, struct named_frame *frame)
{
	struct frame_head head;

	memcpy(&head, at, sizeof(head));
	at += sizeof(head);
	*frame = (struct named_frame){ .line = head.line,
				       .language = head.language,
				       .is_inlined = head.is_inlined,
				       .awaits = (uint8_t)head.awaits };
	if (head.awaits) {
		memcpy(&frame->address, at, sizeof(frame->address));
		at += sizeof(frame->address);
	}
	frame->function = take_text(&at);
	frame->module = take_text(&at);
	frame->build_id = take_text(&at);
	frame->file = take_text(&at);
	frame->qualified = take_text(&at);
	return at;
}
