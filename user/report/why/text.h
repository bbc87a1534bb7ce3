#pragma once

#include "analysis/path/explanation.h"

/* The answer, its notes, and tables of up to `rows`. It leaves any failure in the graph. */
void why_text__print(const struct explanation *explanation, size_t rows);
