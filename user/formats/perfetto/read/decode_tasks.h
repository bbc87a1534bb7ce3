/* Processes, threads and their states. */
#pragma once

#include "formats/perfetto/read/decoding.h"

int decode_process_tree(struct decoder *decoder, const Pf__Packet *packet);
int decode_task_state(struct decoder *decoder, const Pf__Packet *packet);
