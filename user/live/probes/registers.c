#include "live/probes/registers.h"

#include <ctype.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/user.h>

#include "base/text.h"
#include "base/util.h"

static bool take(const char **text, const char *expected)
{
	bool found = text__starts_with(*text, expected);

	if (found)
		*text += strlen(expected);
	return found;
}

static bool take_number(const char **text, __s64 *number)
{
	const char *start = *text;

	*number = (__s64)strtoull(start, (char **)text, 0);
	return *text != start;
}

#if defined(__x86_64__)

#define MAX_REGISTER_NAME 8

/* The kernel saves registers in the order of this struct. */
#define AT(name) offsetof(struct user_regs_struct, name)

struct probe_arg registers__function_arg(unsigned int position, bool is_go)
{
	static const uint16_t c[] = { AT(rdi), AT(rsi), AT(rdx), AT(rcx), AT(r8), AT(r9) };
	static const uint16_t go[] = { AT(rax), AT(rbx), AT(rcx), AT(rdi), AT(rsi), AT(r8) };
	const uint16_t *registers = is_go ? go : c;

	return (struct probe_arg){ .base_register = registers[position - 1],
				   .size = 8,
				   .is_signed = true };
}

bool registers__find(const char *name, __u16 *offset)
{
	static const struct {
		const char *names;
		uint16_t offset;
	} registers[] = {
		{ " rax eax ax al ", AT(rax) },	     { " rbx ebx bx bl ", AT(rbx) },
		{ " rcx ecx cx cl ", AT(rcx) },	     { " rdx edx dx dl ", AT(rdx) },
		{ " rsi esi si sil ", AT(rsi) },     { " rdi edi di dil ", AT(rdi) },
		{ " rbp ebp bp bpl ", AT(rbp) },     { " rsp esp sp spl ", AT(rsp) },
		{ " r8 r8d r8w r8b ", AT(r8) },	     { " r9 r9d r9w r9b ", AT(r9) },
		{ " r10 r10d r10w r10b ", AT(r10) }, { " r11 r11d r11w r11b ", AT(r11) },
		{ " r12 r12d r12w r12b ", AT(r12) }, { " r13 r13d r13w r13b ", AT(r13) },
		{ " r14 r14d r14w r14b ", AT(r14) }, { " r15 r15d r15w r15b ", AT(r15) },
	};
	char word[MAX_REGISTER_NAME + sizeof("  ")];

	snprintf(word, sizeof(word), " %.*s ", MAX_REGISTER_NAME, name);
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		*offset = registers[i].offset;
		if (strstr(registers[i].names, word))
			return true;
	}
	return false;
}

static bool take_register(const char **text, __u16 *offset)
{
	char name[MAX_REGISTER_NAME + 1] = "";

	if (!take(text, "%"))
		return false;
	for (int i = 0; i < MAX_REGISTER_NAME && isalnum((unsigned char)**text); i++)
		name[i] = *(*text)++;
	return registers__find(name, offset);
}

static bool take_operand(const char **text, struct probe_arg *arg)
{
	__s64 scale = 1;

	if (take(text, "$")) {
		arg->location = FROM_CONSTANT;
		return take_number(text, &arg->constant);
	}
	if (**text == '%') {
		arg->location = FROM_REGISTER;
		return take_register(text, &arg->base_register);
	}
	arg->location = FROM_MEMORY;
	take_number(text, &arg->constant);
	if (!take(text, "(") || !take_register(text, &arg->base_register))
		return false;
	if (take(text, ",")) {
		if (!take_register(text, &arg->index_register) ||
		    (take(text, ",") && !take_number(text, &scale)))
			return false;
		arg->scale = (uint8_t)scale;
	}
	return take(text, ")");
}

#elif defined(__aarch64__)

#define STACK_POINTER 31

struct probe_arg registers__function_arg(unsigned int position, bool is_go)
{
	(void)is_go;
	return (struct probe_arg){ .base_register = (uint16_t)((position - 1) * 8),
				   .size = 8,
				   .is_signed = true };
}

static bool take_register(const char **text, __u16 *offset)
{
	__s64 number = STACK_POINTER;

	if (!take(text, "sp") &&
	    !((take(text, "x") || take(text, "w")) && take_number(text, &number)))
		return false;
	*offset = (uint16_t)(number * 8);
	return number >= 0 && number <= STACK_POINTER;
}

static bool take_operand(const char **text, struct probe_arg *arg)
{
	arg->location = FROM_CONSTANT;
	if (take_number(text, &arg->constant))
		return true;
	arg->location = take(text, "[") ? FROM_MEMORY : FROM_REGISTER;
	if (!take_register(text, &arg->base_register))
		return false;
	if (arg->location == FROM_REGISTER)
		return true;
	if (take(text, ", ")) {
		take(text, "#");
		if (!take_number(text, &arg->constant))
			return false;
	}
	return take(text, "]");
}

#endif

unsigned int registers__count_usdt_args(const char *arguments)
{
	unsigned int count = 0;

	for (; *arguments; arguments++)
		if (*arguments == '@')
			count++;
	return count;
}

bool registers__usdt_arg(const char *arguments, unsigned int position, struct probe_arg *arg)
{
	const char *text = arguments;
	__s64 size;

	/* An operand may have a space in it, but no @. */
	for (const char *at = arguments; position--; at++) {
		at = strchr(at, '@');
		if (!at)
			return false;
		for (text = at; text > arguments && text[-1] != ' ';)
			text--;
	}
	if (!take_number(&text, &size) || !take(&text, "@") || size < -8 || size > 8 || !size)
		return false;
	*arg = (struct probe_arg){ .size = (uint8_t)llabs(size), .is_signed = size < 0 };
	return take_operand(&text, arg) && (!*text || *text == ' ');
}
