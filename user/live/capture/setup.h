/* What is decided before the BPF programs are loaded: which ones, their settings, and map sizes. */
#pragma once

#include "live/capture/config.h"
#include "live/capture/hooks.h"
#include "live/capture/support.h"

struct bpf_program;
struct weft_bpf;

struct setup {
	const struct capture_config *config;
	const struct kernel_support *support;
	enum hook_way hook_way;
	uint32_t cpu_count;
	uint64_t ring_bytes;
};

/* A hook's two programs, of which one is loaded. */
#define TWIN_COUNT 5
struct twins {
	struct twin {
		struct bpf_program *raw, *by_perf;
		enum hook hook;
	} of[TWIN_COUNT];
};

/*
 * Reads the kernel's types, for the caller to destroy, and fills in what this recording may use.
 * Prints why, if the kernel cannot make it.
 */
int setup__check_support(const struct capture_config *config, struct kernel_types **types,
			 struct kernel_support *support);

/* For a skeleton that is open and not yet loaded. */
void setup__apply(struct weft_bpf *bpf, const struct setup *setup);

struct twins setup__twins(const struct weft_bpf *bpf);

/* A source's program by its number, or NULL past the last. */
struct bpf_program *setup__source_program(const struct weft_bpf *bpf, uint32_t id, size_t number);
