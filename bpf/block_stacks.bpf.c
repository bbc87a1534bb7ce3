#include "block_stacks.h"

/* It fires at the end of __schedule, in the thread that comes back, from Linux 6.15. */
SEC("tp_btf/sched_exit_tp")
int on_resumption(void *context)
{
	if (note_resumption(current_tid()) && current_is_described())
		take_and_send_stack(context, STACK_SLOT_SCHEDULER,
				    STACK_OF_BLOCK | STACK_AFTER_BLOCK, 0);
	return 0;
}
