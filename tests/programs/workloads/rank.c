/* `rank MS NAME` makes marks of every kind under that name. It waits before and after. */
#include "weft.h"
#include "workload.h"

#define ROUNDS 10

static void wait_for_line(void)
{
	char line;

	say("ready\n");
	if (read(STDIN_FILENO, &line, 1) != 1)
		exit(1);
}

int main(int argc, char **argv)
{
	const useconds_t pause = (useconds_t)number_arg(argc, argv, 1) * 1000;
	const char *name = argv[2];

	weft_begin(name, 0);
	wait_for_line();
	for (int i = 0; i < ROUNDS; i++) {
		weft_span_begin(name);
		weft_span_begin(name);
		weft_submit(name, 1);
		usleep(pause);
		weft_input_ready(name, 1);
		weft_done(name, 1);
		weft_span_end(name);
		weft_instant(name);
		weft_counter(name, i);
		weft_span_end(name);
	}
	weft_end(name, 0);
	wait_for_line();
	return 0;
}
