#include "base/thread.h"

#include <errno.h>

#include "base/log.h"

int thread__start(const char *name, void *(*run)(void *), void *argument, pthread_t *thread)
{
	errno = pthread_create(thread, NULL, run, argument);
	if (errno)
		return log__errno("cannot start the thread %s", name);
	pthread_setname_np(*thread, name);
	return 0;
}
