/* A relay changes no event. It also runs under ThreadSanitizer. */
#include <errno.h>
#include <string.h>

#include "base/util.h"
#include "event_text.h"
#include "fake_kernel.h"
#include "model/relay.h"
#include "unit.h"

static int print(void *stream, const struct event *event)
{
	event_text__print(stream, event);
	return 0;
}

/* Without `threads` there is no relay. */
static char *events_through(const char *threads, const struct fake_options *options)
{
	AUTO_STATE state = state__create(1);
	struct names *names = names__create();
	struct relay *relay = NULL;
	char *text;
	size_t size;
	FILE *stream = open_memstream(&text, &size);
	struct sink sink = state__sink(state, (struct sink){ print, stream });

	state__follow_waits(state);
	if (threads) {
		setenv("WEFT_THREADS", threads, true);
		relay = relay__create(state, sink);
		sink = relay__sink(relay);
	}
	fake_kernel__run(options, names, sink);
	if (relay)
		assert_int_equal(relay__drain(relay), 0);
	relay__destroy(relay);
	fclose(stream);
	names__destroy(names);
	return text;
}

static void the_sink_gets_what_it_would_without(void **state)
{
	(void)state;
	for (uint64_t seed = 1; seed <= 2; seed++) {
		const struct fake_options options = { seed, 20000, .lossy = seed == 2 };
		AUTO_FREE char *direct = events_through(NULL, &options);
		AUTO_FREE char *batched = events_through("0", &options);
		AUTO_FREE char *threaded = events_through("1", &options);

		assert_true(strlen(direct) > MIB);
		assert_int_equal(strcmp(direct, batched), 0);
		assert_int_equal(strcmp(direct, threaded), 0);
	}
}

static int measure_command(void *length, const struct event *event)
{
	*(size_t *)length += strlen(event->process->argv[0]);
	return 0;
}

static void an_event_may_be_larger_than_a_batch(void **unused)
{
	static char word[MIB];
	const char *argv = memset(word, 'w', sizeof(word) - 1);
	struct process_info info = { .argc = 1, .argv = &argv };
	AUTO_STATE state = state__create(1);
	size_t length = 0;
	struct relay *relay = relay__create(state, (struct sink){ measure_command, &length });
	struct sink sink = relay__sink(relay);

	(void)unused;
	for (int i = 0; i < 20; i++)
		assert_int_equal(sink__put(&sink, &(struct event){ .kind = EVENT_PROCESS,
								   .process = &info }),
				 0);
	assert_int_equal(relay__drain(relay), 0);
	assert_int_equal(length, 20 * (sizeof(word) - 1));
	relay__destroy(relay);
}

static int fail_at_once(void *calls, const struct event *event)
{
	(void)event;
	++*(int *)calls;
	return -ENOSPC;
}

static void an_error_comes_back_and_ends_the_events(void **unused)
{
	AUTO_STATE state = state__create(1);
	int calls = 0, error = 0;
	struct relay *relay = relay__create(state, (struct sink){ fail_at_once, &calls });
	struct sink sink = relay__sink(relay);

	(void)unused;
	for (int i = 0; i < 1000000 && !error; i++)
		error = sink__put(&sink, &(struct event){ .kind = EVENT_SWITCH });
	assert_int_equal(error, -ENOSPC);
	assert_int_equal(relay__drain(relay), -ENOSPC);
	assert_int_equal(calls, 1);
	relay__destroy(relay);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_sink_gets_what_it_would_without),
		cmocka_unit_test(an_event_may_be_larger_than_a_batch),
		cmocka_unit_test(an_error_comes_back_and_ends_the_events),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
