/*
 * Has the kernel verify an object's programs on several threads, where libbpf takes one at a time.
 *
 * libbpf still makes the maps and relocates the code. But as it is about to load a program, the
 * code is taken from it, and it loads a stand-in that only returns. Once verified, the real program
 * takes over the stand-in's descriptor, so the rest of libbpf works as usual.
 */
#pragma once

#include "live/capture/kernel_types.h"

struct bpf_object_skeleton;
struct verification;

/* Call it before the object is opened. All of these return -errno, unprinted. */
int verification__claim_sections(void);

/* Loads an open skeleton. Its maps are then ready, but its programs are not. */
int verification__start(struct bpf_object_skeleton *skeleton, const struct kernel_types *kernel,
			struct verification **verification);

/* Waits for the programs. With -v, it prints the kernel's log of one that is refused. */
int verification__finish(struct verification *verification);

/* Call it before the object is closed. */
void verification__destroy(struct verification *verification);
