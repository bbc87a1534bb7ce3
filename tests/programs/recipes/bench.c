/* A benchmark of two phases. Built with REGRESSED, its queries back off before each retry. */
#include <unistd.h>

#include "busy.h"
#include "weft.h"

#define QUERIES 10

static void load_rows(void)
{
	BUSY_FOR_MS(50);
}

#ifdef REGRESSED
static void wait_before_retry(void)
{
	usleep(30000);
}
#endif

static void run_query(void)
{
	BUSY_FOR_MS(5);
#ifdef REGRESSED
	wait_before_retry();
#endif
}

int main(void)
{
	weft_begin("load", 0);
	load_rows();
	weft_end("load", 0);
	weft_begin("query", 0);
	for (int i = 0; i < QUERIES; i++)
		run_query();
	weft_end("query", 0);
	return 0;
}
