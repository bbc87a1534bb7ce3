#include "analysis/path/replies.h"

#include "analysis/path/messages.h"
#include "analysis/transfers.h"
#include "base/hash.h"

enum call_role {
	NOT_LOOKED_UP,
	NO_ROLE,
	CALL_READS,
	CALL_WRITES,
	CALL_POLLS,
	CALL_WATCHES,
	CALL_CONNECTS,
	CALL_CLOSES,
};

/* A socket on which its process is the client. */
struct connection {
	uint64_t peer_key;  /* or 0 until it is used */
	uint64_t asked_ns;  /* the first send since the last read, or 0 */
	uint64_t far_end;   /* its key in `far_ends`, or 0 */
	struct send answer; /* the first from there since it asked, if its turn is not 0 */
};

static enum call_role look_up_role(const char *name)
{
	if (transfers__direction(name) == READS)
		return CALL_READS;
	if (transfers__direction(name) == WRITES)
		return CALL_WRITES;
	if (strstr(name, "epoll_") && strstr(name, "wait"))
		return CALL_POLLS;
	if (strcmp(name, "sys_epoll_ctl") == 0)
		return CALL_WATCHES;
	if (strcmp(name, "sys_connect") == 0)
		return CALL_CONNECTS;
	return strcmp(name, "sys_close") == 0 ? CALL_CLOSES : NO_ROLE;
}

static enum call_role role_of(struct path_builder *builder, const struct name *name)
{
	uint8_t *role = vector__reach(&builder->call_roles, name->id);

	graph__check_memory(builder->graph, !role);
	if (role && *role == NOT_LOOKED_UP)
		*role = look_up_role(name->text);
	return role ? *role : NO_ROLE;
}

static int32_t number_of(const struct event *event, enum known_name key)
{
	const struct arg *arg = event__arg(event, key);

	return arg && arg->type == ARG_INT ? (int32_t)arg->number : -1;
}

static const struct resource *peer_of(const struct event *begin, union resource_space *space)
{
	return resource__make(space, (struct resource){ .kind = RESOURCE_SOCKET },
			      event__text(begin, NAME_PEER));
}

static struct connection *find_connection(const struct followed_thread *thread, int32_t fd)
{
	return idmap__get(&thread->process->connections, (uint32_t)fd);
}

static void forget_far_end(struct path_builder *builder, const struct connection *connection)
{
	if (idmap__get(&builder->far_ends, connection->far_end) == connection)
		idmap__remove(&builder->far_ends, connection->far_end);
}

static void remove_connection(struct path_builder *builder, struct followed_thread *thread)
{
	struct connection *connection =
		idmap__remove(&thread->process->connections, (uint32_t)thread->loop.call_fd);

	if (connection)
		forget_far_end(builder, connection);
	free(connection);
}

static struct connection *add_connection(struct path_builder *builder,
					 struct followed_thread *thread)
{
	struct connection *connection;

	remove_connection(builder, thread);
	connection = idmap__put_new(&thread->process->connections, (uint32_t)thread->loop.call_fd,
				    sizeof(*connection));
	graph__check_memory(builder->graph, !connection);
	return connection;
}

/* A server's socket is named after its client, and one name may serve for several servers. */
static uint64_t far_end_key(const struct followed_thread *server, const struct resource *socket)
{
	uint64_t words[] = { server->process->id, socket->key >> 1 };

	return hash__words(words, ARRAY_SIZE(words));
}

void replies__waking(struct path_builder *builder, const struct followed_thread *client,
		     const struct followed_thread *server, const struct resource *socket)
{
	struct connection *connection =
		client->loop.is_asking ? find_connection(client, client->loop.call_fd) : NULL;

	if (!connection || connection->far_end || !resource__is(socket, RESOURCE_SOCKET))
		return;
	connection->far_end = far_end_key(server, socket);
	graph__check_memory(builder->graph,
			    idmap__put(&builder->far_ends, connection->far_end, connection));
}

static void note_answer(struct path_builder *builder, const struct followed_thread *thread,
			const struct event *begin)
{
	union resource_space space;
	struct connection *connection =
		idmap__get(&builder->far_ends, far_end_key(thread, peer_of(begin, &space)));

	if (connection && connection->asked_ns && !connection->answer.turn && thread->is_on_cpu)
		connection->answer = (struct send){ .turn = thread->turn, .host = begin->host };
}

static void begin_transfer(struct path_builder *builder, struct followed_thread *thread,
			   const struct event *begin, enum call_role role)
{
	struct event_loop *loop = &thread->loop;
	struct connection *connection = find_connection(thread, loop->call_fd);
	uint64_t waker_key = role == CALL_READS ? loop->waker_key : 0;
	const struct resource *peer;
	union resource_space space;

	if (!connection && role == CALL_WRITES && builder->far_ends.count)
		note_answer(builder, thread, begin);
	if (!connection && !waker_key)
		return;
	peer = peer_of(begin, &space);
	loop->reads_waker = peer->key == waker_key;
	/* A reply that woke the loop shows a client's socket, also one from before the trace. */
	if (!connection && loop->reads_waker)
		connection = add_connection(builder, thread);
	if (!connection || (connection->peer_key && connection->peer_key != peer->key))
		return;
	connection->peer_key = peer->key;
	loop->is_asking = role == CALL_WRITES;
	if (role == CALL_READS)
		loop->call_peer = graph__add_resource(builder->graph, peer);
	else if (!connection->asked_ns)
		connection->asked_ns = builder->now;
}

/* Until the loop watches a socket, a reply may lie there unseen. */
static void watch(struct connection *connection, uint64_t now)
{
	if (connection && connection->asked_ns)
		connection->asked_ns = now;
}

static void note_first_pair(struct followed_thread *thread, const struct event *begin,
			    enum call_role role)
{
	const char *protocol = event__text(begin, NAME_PROTOCOL);

	if (protocol && strcmp(protocol, "UNIX") == 0 && !event__text(begin, NAME_PEER))
		thread->first_pair =
			(struct first_pair){ thread->loop.call_fd, true, role == CALL_READS };
}

uint8_t replies__begin_call(struct path_builder *builder, const struct event *begin)
{
	enum call_role role = role_of(builder, begin->slice.name);
	bool is_transfer = role == CALL_READS || role == CALL_WRITES;
	struct followed_thread *thread;
	struct event_loop *loop;

	if (role == NO_ROLE || (is_transfer && !event__has_arg(begin, NAME_PROTOCOL)))
		return 0;
	thread = builder__traced(builder, begin->host, begin->tid);
	if (!thread || !builder->hosts[begin->host].has_all_calls)
		return 0;
	thread->has_sent |= role == CALL_WRITES;
	loop = &thread->loop;
	loop->call_fd = number_of(begin, NAME_FD);
	loop->call_peer = loop->sender.turn = 0;
	loop->reads_waker = false;
	if (is_transfer && !thread->first_pair.is_known)
		note_first_pair(thread, begin, role);
	if (role == CALL_POLLS)
		loop->wait_before_call = thread->input_turn;
	else if (role == CALL_WATCHES)
		watch(find_connection(thread, number_of(begin, NAME_ARG3)), builder->now);
	else if (role == CALL_CONNECTS)
		add_connection(builder, thread);
	else if (role == CALL_CLOSES)
		remove_connection(builder, thread);
	else if (event__text(begin, NAME_PEER))
		begin_transfer(builder, thread, begin, role);
	return role;
}

static void end_poll(struct followed_thread *thread, int32_t ready_count)
{
	struct event_loop *loop = &thread->loop;

	if (thread->input_turn != loop->wait_before_call) {
		loop->wait = thread->input_turn;
		loop->epoll_fd = loop->call_fd;
		loop->unread_count = 0;
	}
	loop->last_read_fd = -1;
	if (loop->call_fd == loop->epoll_fd && ready_count > 0)
		loop->unread_count += (uint32_t)ready_count;
}

/* Adds the wait as it was for this reply to those that the real one stands for. */
static void add_reply(struct path_builder *builder, struct followed_thread *thread, uint16_t host,
		      uint64_t asked_ns)
{
	const struct event_loop *loop = &thread->loop;
	struct graph *graph = builder->graph;
	struct turn reply = graph__turn(graph, loop->wait);
	uint32_t id;

	if (asked_ns >= reply.blocked_ns || builder->now <= reply.woken_ns)
		return;
	if (!loop->reads_waker) {
		reply.rule = loop->sender.turn ? RULE_REPLY : RULE_STAY;
		reply.waker = loop->sender.turn;
		if (reply.waker && loop->sender.host != host)
			reply.waker =
				messages__add(builder, thread, host, &loop->sender, reply.woken_ns);
	} else if (asked_ns >= graph__turn(graph, reply.previous).running_ns) {
		return;
	}
	reply.blocked_ns = asked_ns;
	reply.running_ns = builder->now;
	reply.resource = loop->call_peer;
	id = graph__add_turn(graph, &reply);
	((struct turn *)graph__row(graph, &graph->turns, loop->wait, true))->other_reply = id;
	thread->serves_many = true;
}

static void end_read(struct path_builder *builder, struct followed_thread *thread, uint16_t host)
{
	struct event_loop *loop = &thread->loop;
	struct connection *connection =
		loop->call_peer ? find_connection(thread, loop->call_fd) : NULL;
	/* Data that epoll did not announce may have lain there for long. */
	bool was_announced = loop->wait == thread->input_turn && loop->unread_count;

	if (connection && !loop->sender.turn)
		loop->sender = connection->answer;
	if (connection && connection->asked_ns && was_announced)
		add_reply(builder, thread, host, connection->asked_ns);
	if (connection)
		connection->asked_ns = connection->answer.turn = 0;
	loop->unread_count -= was_announced && loop->call_fd != loop->last_read_fd;
	loop->last_read_fd = loop->call_fd;
	loop->waker_key = 0;
}

void replies__end_call(struct path_builder *builder, uint8_t role, const struct event *end)
{
	struct followed_thread *thread = builder__traced(builder, end->host, end->tid);

	if (!thread)
		return;
	thread->loop.is_asking = false;
	if (role == CALL_POLLS)
		end_poll(thread, number_of(end, NAME_RET));
	else if (role == CALL_READS && number_of(end, NAME_RET) > 0)
		end_read(builder, thread, end->host);
}

void replies__forget(struct path_builder *builder, struct followed_process *process)
{
	const struct connection *connection;

	idmap__for_each (&process->connections, connection)
		forget_far_end(builder, connection);
	idmap__clear(&process->connections, free);
}
