/* The lines that `weft why` opens with. */
#pragma once

#include "analysis/path/explanation.h"
#include "report/why/sentences.h"

void why_answer__print(FILE *out, const struct explanation *explanation);

/* As "rank 2 on node1". It holds any bytes. */
struct path_text why_answer__rank(const struct late_rank *rank, const struct trace_header *headers);
