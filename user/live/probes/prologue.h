/* The instructions at a function's start that change only registers, and so cannot fault. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MAX_PROLOGUE_BYTES 64

/* The bit of the register at `offset` in the kernel's saved set. */
#define REGISTER_BIT(offset) (1ULL << ((offset) / sizeof(uint64_t)))

struct prologue {
	uint32_t length;	    /* in bytes */
	uint32_t frame_size;	    /* how far it lowers the stack pointer */
	uint64_t written_registers; /* other than the stack pointer */
};

/* It ends before any instruction that the kernel emulates. On arm64 it is always empty. */
struct prologue prologue__measure(const uint8_t *code, size_t size);
