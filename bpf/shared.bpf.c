#include "shared.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

const volatile struct settings settings = {};

/* Set once every program is attached. Until then no task is looked at. */
volatile __u32 recording SEC(".data") = 0;

/*
 * A byte for every possible tid: no lookup, no allocation and no way to fill up. It is as large as
 * Linux 5.10 lets a section be, so other variables stay out of .bss.
 */
__u8 task_marks[TID_LIMIT];
