/* Whoever can get the debug files that this machine lacks. It is asked only after recording. */
#pragma once

struct debug_fetcher {
	/* Gives a descriptor for the caller to close, or a negative number. It may take long. */
	int (*fetch)(void *context, const char *build_id, const char *module);
	void *context;
};
