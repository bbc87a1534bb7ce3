/* Uses every call of weft.h. `marked flood` opens more than a recording will hold. */
#include <errno.h>

#include "weft.h"
#include "workload.h"

static void *feed(void *unused)
{
	prctl(PR_SET_NAME, "feeder");
	usleep(30000);
	weft_input_ready("reshard", 7);
	return unused;
}

static void *finish(void *unused)
{
	prctl(PR_SET_NAME, "finisher");
	usleep(20000);
	weft_done("reshard", 7);
	return unused;
}

static void flood(void)
{
	char name[300];

	for (int i = 0; i < 40000; i++) {
		snprintf(name, sizeof(name), "%d\xff%0250d", i, 0);
		weft_mark((enum weft_mark_kind)(i % 11), name, (uint64_t)i, i);
		weft_begin(name, 0);
	}
	prctl(PR_SET_NAME, "marked", WEFT_MARK_MAGIC, 8, 0);
}

int main(int argc, char **argv)
{
	(void)argv;
	if (argc > 1) {
		flood();
		return 0;
	}
	weft_begin("run", 0);
	weft_span_begin("outer");
	weft_span_begin("inner");
	call_getppid(1);
	weft_span_end("inner");
	weft_span_end("outer");
	weft_submit("reshard", 7);
	pthread_join(start_thread(feed, NULL), NULL);
	pthread_join(start_thread(finish, NULL), NULL);
	errno = EDOM;
	weft_counter("queue", 2.5);
	weft_instant("checkpoint");
	weft_end("run", 0);
	return errno != EDOM;
}
