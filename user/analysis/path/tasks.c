#include "analysis/path/tasks.h"

#include "analysis/path/subjects.h"
#include "analysis/path/turns.h"
#include "base/text.h"

static bool is_build_tool(const char *program)
{
	static const char *const tools[] = { "make",  "gmake", "bmake", "ninja", "samu",
					     "cargo", "scons", "redo",	"tup" };

	for (size_t i = 0; i < ARRAY_SIZE(tools); i++)
		if (strcmp(program, tools[i]) == 0)
			return true;
	return false;
}

/* The word after the last -o or >, also inside the one argument of `sh -c`. */
static uint32_t find_target(struct graph *graph, const struct process_info *info)
{
	char target[CMDLINE_SIZE] = "";
	bool is_next = false;

	for (uint32_t i = 1; i < info->argc; i++) {
		for (const char *word = info->argv[i]; *word; word += strspn(word, " ;")) {
			int length = (int)strcspn(word, " ;");
			int arrows = (int)strspn(word, ">");
			bool is_file =
				word[arrows] != '&' && !text__starts_with(word + arrows, "/dev/");

			if ((is_next || arrows) && length > arrows && is_file)
				snprintf(target, sizeof(target), "%.*s", length - arrows,
					 word + arrows);
			is_next = (arrows && length == arrows) ||
				  (length == 2 && text__starts_with(word, "-o"));
			word += length;
		}
	}
	return *target ? graph__add_text(graph, target) : 0;
}

static void begin_process(struct path_builder *builder, struct followed_process *process,
			  const struct event *event)
{
	const struct followed_process *parent =
		slot_of(state__process(builder->state, event->host, event->process->ppid),
			builder->slot.process);

	process->id = graph__new_id(builder->graph, &builder->graph->processes);
	process->pid = event->tid;
	process->life.start_ns = builder->now;
	if (parent)
		process->build_step = parent->is_build_tool ? process->id : parent->build_step;
}

static void note_rank(struct path_builder *builder, struct rank rank)
{
	if (!builder->first_rank.is_known)
		builder->first_rank = rank;
	builder->survey->has_several_ranks |=
		rank.is_known && rank.number != builder->first_rank.number;
}

void path_tasks__process(struct path_builder *builder, const struct event *event)
{
	struct followed_process *process = slot_of(
		state__process(builder->state, event->host, event->tid), builder->slot.process);
	const struct process_info *info = event->process;
	struct graph *graph = builder->graph;
	char program[THREAD_NAME_SIZE], cmdline[CMDLINE_SIZE] = "";
	struct graph_process row;

	if (!process->id)
		begin_process(builder, process, event);
	program__name(info, program);
	program__command_line(info, cmdline);
	note_rank(builder, info->rank);
	process->ppid = info->ppid;
	process->is_build_tool = is_build_tool(program);
	process->is_command |= info->is_command;
	process->life.name = names__intern(builder->names, program);
	row = (struct graph_process){
		.host = event->host,
		.is_kernel = info->is_kernel,
		.pid = event->tid,
		.build_step = process->build_step,
		.start_ns = process->life.start_ns,
		.rank = info->rank,
		.program = process->life.name,
		.label = label__of_process(info),
	};
	if (!builder->survey->question.is_for_report) {
		row.cmdline = graph__add_text(graph, cmdline);
		row.target = process->build_step == process->id ? find_target(graph, info) : 0;
	}
	*(struct graph_process *)graph__row(graph, &graph->processes, process->id, true) = row;
}

/* An older trace does not mark its COMMAND, but with no other target that is its first process. */
static bool traces_only_a_command(const struct trace_header *header)
{
	return trace_header__option(header, "--sched ") && !trace_header__option(header, "-a --") &&
	       !trace_header__option(header, "-p ") && !trace_header__option(header, "--cgroup ");
}

static void begin_tracing(struct path_builder *builder, const struct live_thread *live)
{
	struct followed_process *process = slot_of(live->process, builder->slot.process);
	struct followed_host *host = &builder->hosts[live->host];
	struct followed_thread *thread = builder__of(builder, live);

	thread->traced_ns = builder->now;
	if (!thread->busy_since_ns)
		thread->busy_since_ns = thread->roused_ns = builder->now;
	if (process->is_traced)
		return;
	process->is_traced = true;
	process->life.start_ns = builder->now;
	process->is_command |= !host->has_traced_process &&
			       traces_only_a_command(&builder->survey->headers[live->host]);
	host->has_traced_process = true;
}

void path_tasks__thread(struct path_builder *builder, const struct event *event)
{
	const struct live_thread *live = state__thread(builder->state, event->host, event->tid);
	struct followed_process *process = slot_of(live->process, builder->slot.process);
	struct followed_thread *thread = builder__of(builder, live);
	struct graph *graph = builder->graph;
	struct graph_thread *row;

	if (!process)
		return;
	if (!thread->id)
		thread->id = graph__new_id(graph, &graph->threads);
	row = graph__row(graph, &graph->threads, thread->id, true);
	if (!row->process)
		*row = (struct graph_thread){ live->host, live->info.pid, live->tid, process->id,
					      .described_ns = builder->now };
	row->was_traced |= live->info.traced;
	memcpy(row->name, live->info.name, sizeof(row->name));
	thread->process = process;
	thread->is_kernel = live->process->info.is_kernel;
	if (live->info.traced && !thread->is_traced)
		begin_tracing(builder, live);
	if (!live->info.traced && thread->is_traced) {
		subjects__end_thread(builder, live);
		turns__begin_wait(builder, thread, &(struct blocking){ .state = STATE_UNKNOWN });
	}
	thread->is_traced = live->info.traced;
}

void path_tasks__end_thread(struct path_builder *builder, const struct live_thread *live)
{
	struct followed_thread *thread = builder__of(builder, live);
	struct graph *graph = builder->graph;
	struct graph_thread *row;

	if (!thread->is_traced)
		return;
	subjects__end_thread(builder, live);
	row = graph__row(graph, &graph->threads, thread->id, true);
	row->longest_span = thread->longest_span;
	row->rested_ns = thread->rested_ns;
	row->ended_ns = thread->is_dead ? thread->died_ns : 0;
	row->serves_many = thread->serves_many;
}

void path_tasks__end_process(struct path_builder *builder, const struct live_process *live)
{
	const struct followed_process *process = slot_of(live, builder->slot.process);

	if (process->build_step == process->id && !process->is_build_tool)
		parallelism__add(&builder->survey->parallelism, BUSY_BUILD_STEPS,
				 (struct time_range){ process->life.start_ns, builder->now });
	subjects__end_process(builder, live);
}
