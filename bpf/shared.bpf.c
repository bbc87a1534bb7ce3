#include "shared.h"

char LICENSE[] SEC("license") = PROGRAMS_LICENSE;

const volatile struct settings settings = {};

/* Set once every program is attached. Until then no task is looked at. */
volatile __u32 recording SEC(".data") = 0;
