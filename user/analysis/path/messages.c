#include "analysis/path/messages.h"

#include "model/message.h"

static void count(struct path_builder *builder, const struct send *send, uint16_t host)
{
	uint64_t key = (uint64_t)send->host * MAX_HOSTS + host;
	struct host_link *link = idmap__get(&builder->survey->links, key);

	if (!link) {
		link = idmap__put_new(&builder->survey->links, key, sizeof(*link));
		graph__check_memory(builder->graph, !link);
		if (!link)
			return;
		*link = (struct host_link){ send->host, host, .fastest_ns = UINT64_MAX };
	}
	link->messages++;
	link->fastest_ns = MIN(link->fastest_ns, builder->now - send->ts);
}

static uint32_t name_network(struct path_builder *builder, uint16_t from, uint16_t to)
{
	const struct trace_header *headers = builder->survey->headers;
	char name[2 * sizeof(headers->host) + sizeof(" to ")];

	snprintf(name, sizeof(name), "%s to %s", headers[from].host, headers[to].host);
	return graph__name_resource(builder->graph, RESOURCE_NETWORK, name);
}

uint32_t messages__add(struct path_builder *builder, const struct followed_thread *reader,
		       uint16_t host, const struct send *send, uint64_t arrived_ns)
{
	/* Within the clocks' error it may seem to arrive first. */
	return graph__add_turn(builder->graph,
			       &(struct turn){ .woken_ns = MIN(send->ts, arrived_ns),
					       .running_ns = arrived_ns,
					       .thread = reader->id,
					       .resource = name_network(builder, send->host, host),
					       .waker = send->turn,
					       .part = PART_INPUT,
					       .rule = RULE_ARRIVAL,
					       .is_message = true });
}

static void link_wait(struct path_builder *builder, struct followed_thread *reader, uint16_t host,
		      const struct send *send)
{
	struct graph *graph = builder->graph;
	struct turn wait = graph__turn(graph, reader->unexplained_turn), *message;

	if (graph__turn(graph, send->turn).running_ns >= wait.woken_ns)
		return;
	wait.waker = messages__add(builder, reader, host, send, wait.woken_ns);
	wait.rule = reader->unexplained_rule;
	message = graph__row(graph, &graph->turns, wait.waker, true);
	if (wait.rule != RULE_REPLY)
		reader->askers = askers__pass_on(&send->askers, send->thread, message->woken_ns);
	else if (reader->was_polling)
		message->blocked_ns = askers__when(&send->askers, reader->id);
	reader->serves_many |= wait.rule == RULE_OTHER_WORK;
	*(struct turn *)graph__row(graph, &graph->turns, reader->unexplained_turn, true) = wait;
}

void messages__source_event(struct path_builder *builder, const struct event *event)
{
	struct followed_thread *thread = builder__traced(builder, event->host, event->tid);
	const struct send *send;
	struct message message;

	if (!thread || !message__read(event, &message))
		return;
	if (message.is_sent) {
		struct send sent = {
			message.offset, message.offset + message.bytes,	      builder->now,
			thread->id,	thread->is_on_cpu ? thread->turn : 0, event->host,
			thread->askers
		};

		graph__check_memory(builder->graph,
				    sends__add(&builder->sends, message.stream, sent));
		/* It may have been the answer, after which its work is for someone else. */
		thread->askers = (struct askers){ 0 };
		return;
	}
	send = sends__find(&builder->sends, message.stream, message.offset);
	if (send)
		count(builder, send, event->host);
	else
		builder->survey->unmatched_reads++;
	if (send)
		thread->loop.sender = *send;
	if (send && send->turn && thread->unexplained_turn)
		link_wait(builder, thread, event->host, send);
	thread->unexplained_turn = 0;
}
