/* --detach: the caller gets its prompt back once recording has begun. */
#pragma once

/*
 * Forks. The child gets 0 and a descriptor for detach__complete. The parent waits for that or
 * for the child's end, and gets 1 and the status to exit with.
 */
int detach__begin(int *channel, int *exit_status);

void detach__complete(int channel);
