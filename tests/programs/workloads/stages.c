/* `stages MS`: a steady phase, then one that waits MS for input, while an idle thread looks on. */
#include <poll.h>

#include "weft.h"
#include "workload.h"

static void *look_on(void *unused)
{
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	int quiet[2];

	CHECK(pipe(quiet) == 0);
	start_thread(look_on, NULL);
	weft_begin("steady", 0);
	usleep(200000);
	weft_end("steady", 0);
	weft_begin("fetch", 0);
	weft_span_begin("request");
	poll(&(struct pollfd){ quiet[0], POLLIN, 0 }, 1, (int)number_arg(argc, argv, 1));
	weft_span_end("request");
	usleep(50000);
	weft_end("fetch", 0);
	return 0;
}
