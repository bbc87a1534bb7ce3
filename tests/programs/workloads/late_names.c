/* A thread takes its name only after it has waited, has been waited for, and is being joined. */
#include "weft.h"
#include "workload.h"

static int to_main[2];

static void *work(void *stays)
{
	weft_span_begin("prepare");
	usleep(100000);
	weft_span_end("prepare");
	CHECK(write(to_main[1], "x", 1) == 1);
	usleep(100000);
	prctl(PR_SET_NAME, "named-late");
	if (stays) {
		say("ready\n");
		pause();
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t worker;
	char byte;

	CHECK(pipe(to_main) == 0);
	worker = start_thread(work, argc > 1 ? argv[1] : NULL);
	CHECK(read(to_main[0], &byte, 1) == 1);
	return pthread_join(worker, NULL);
}
