#pragma once

/* Refuses a value of --html that names a trace, and prints why. */
int page_path__check(const char *path);
