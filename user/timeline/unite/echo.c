#include "timeline/unite/echo.h"

#include "base/log.h"

static bool has_told(const struct echo *echo, uint32_t recording)
{
	vector__for_each (&echo->tellers, teller)
		if (*teller == recording)
			return true;
	return false;
}

bool echo__repeats(struct story *story, struct echo *echo, uint64_t key)
{
	bool is_recent = echo->tellers.count && story->now - echo->ts < ECHO_NS;
	bool repeats = is_recent && echo->key == key && !has_told(echo, story->recording);

	echo->key = key;
	echo->ts = story->now;
	if (!repeats)
		echo->tellers.count = 0;
	if (vector__append(&echo->tellers, story->recording))
		story->error = log__out_of_memory();
	return repeats;
}

void echo__free(struct echo *echo)
{
	vector__free(&echo->tellers);
}
