/* Reads the arguments of a probed function or of a USDT probe. */
#pragma once

#include "shared.h"

#define VALUES_AT __builtin_offsetof(struct record_probe, values)
#define TEXTS_AT __builtin_offsetof(struct record_probe, texts)

static __always_inline __u64 register_at(struct pt_regs *regs, __u16 offset)
{
	__u64 value = 0;

	bpf_probe_read_kernel(&value, sizeof(value), (void *)regs + offset);
	return value;
}

static __always_inline __s64 read_arg(struct pt_regs *regs, const struct probe_arg *arg)
{
	__u32 unused_bits = (64 - arg->size * 8) & 63;
	__u64 value = arg->constant, address;

	if (arg->location != FROM_CONSTANT)
		value = register_at(regs, arg->base_register);
	if (arg->location == FROM_MEMORY) {
		address =
			value + register_at(regs, arg->index_register) * arg->scale + arg->constant;
		bpf_probe_read_user(&value, bounded(arg->size, sizeof(value)), (void *)address);
	}
	value <<= unused_bits;
	return arg->is_signed ? (__s64)value >> unused_bits : (__s64)(value >> unused_bits);
}

/* A literal is often on a page that the program has not touched yet. */
static __always_inline void read_text(char *text, __u64 address)
{
	if (bpf_probe_read_user_str(text, PROBE_TEXT_SIZE, (void *)address) > 0 || !address)
		return;
	if (settings.probes_may_sleep) {
		bpf_copy_from_user(text, 1, (void *)address);
		bpf_copy_from_user(text, 1, (void *)address + PROBE_TEXT_SIZE - 1);
		if (bpf_probe_read_user_str(text, PROBE_TEXT_SIZE, (void *)address) > 0)
			return;
	}
	text[0] = '?';
	text[1] = '\0';
}

/* Returns the size of the record. */
static __always_inline __u64 read_args(struct pt_regs *regs, const struct probe_site *site,
				       struct record_probe *record)
{
#pragma unroll
	for (int i = 0; i < MAX_PROBE_ARGS; i++) {
		if (i == site->arg_count)
			break;
		record->values[i] = read_arg(regs, &site->args[i]);
		if (site->text_args[0] == i + 1)
			read_text(record->texts[0], record->values[i]);
		if (site->text_args[1] == i + 1)
			read_text(record->texts[1], record->values[i]);
	}
	if (site->text_args[0])
		return sizeof(*record);
	return site->arg_count ? TEXTS_AT : VALUES_AT;
}
