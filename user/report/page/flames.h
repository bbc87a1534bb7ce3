/*
 * A page's flame graphs, as the list `flames` of an open object. Each item is a tree of `boxes`,
 * and the `views` that a reader can choose, each of which starts at one of them.
 *
 * A box is [its parent's place, name, nanoseconds], and in a comparison the base's nanoseconds too.
 * A name is written once on a page. After that it is a number, in the order of first use.
 */
#pragma once

#include "analysis/functions/runs.h"
#include "base/json_writer.h"

/* The boxes and views are in proportion to `rows`, which is what a table gets. */
int page_flames__of_report(struct json *json, const struct report *report, size_t rows);
int page_flames__of_comparison(struct json *json, const struct function_runs *runs, size_t rows);
