#include "live/capture/verification.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>

#include "base/log.h"
#include "base/pipeline.h"
#include "base/vector.h"
#include "records.h"

/* The largest program takes about a fifth of the time, so more would not help. */
#define MAX_THREADS 6
#define LOG_BYTES (16 * MIB)

struct section_kind {
	const char *pattern;
	enum bpf_prog_type type;
	enum bpf_attach_type attach_type;
	/* With the rest of the section's name, the kernel's type that the program attaches to. */
	const char *target_prefix;
	uint32_t target_kind;
};

static const struct section_kind section_kinds[] = {
	{ "tp_btf/", BPF_PROG_TYPE_TRACING, BPF_TRACE_RAW_TP, "btf_trace_", BTF_KIND_TYPEDEF },
	{ "iter/", BPF_PROG_TYPE_TRACING, BPF_TRACE_ITER, "bpf_iter_", BTF_KIND_FUNC },
	{ .pattern = "tp/", .type = BPF_PROG_TYPE_TRACEPOINT },
	{ .pattern = "perf_event", .type = BPF_PROG_TYPE_PERF_EVENT },
	{ .pattern = "uprobe", .type = BPF_PROG_TYPE_KPROBE },
	{ .pattern = "uretprobe", .type = BPF_PROG_TYPE_KPROBE },
};

/* It owns copies of all that the load needs. */
struct job {
	const struct bpf_program *program;
	enum bpf_prog_type type;
	struct bpf_insn *code;
	size_t length;
	struct bpf_prog_load_opts *options;
	void *functions, *lines;
	int error;
};

struct verification {
	const struct kernel_types *kernel; /* only during verification__start */
	VECTOR(struct job) jobs;
	struct pipeline *pipeline;
};

/* libbpf's callback has no argument for the load that it belongs to. */
static _Thread_local struct verification *starting;

static void *copy_of(const void *bytes, size_t size)
{
	void *copy = calloc(1, size + 1);

	return copy && size ? memcpy(copy, bytes, size) : copy;
}

static int find_target(struct job *job, const struct section_kind *kind)
{
	const char *section = bpf_program__section_name(job->program);
	char name[128];

	if (!kind->target_prefix)
		return 0;
	snprintf(name, sizeof(name), "%s%s", kind->target_prefix, section + strlen(kind->pattern));
	job->options->attach_btf_id = kernel_types__find(starting->kernel, name, kind->target_kind);
	if (job->options->attach_btf_id)
		return 0;
	log__debug("the kernel's BTF has no %s", name);
	return -ESRCH;
}

/* Fills in the ids that bpf/reads.h leaves open. */
static void link_casts(struct job *job)
{
	const struct kernel_types *kernel = starting->kernel;
	int32_t cast = (int32_t)kernel_types__find(kernel, "bpf_rdonly_cast", BTF_KIND_FUNC);
	int32_t number = (int32_t)kernel_types__find(kernel, "timespec64", BTF_KIND_STRUCT);
	int32_t registers = (int32_t)kernel_types__find(kernel, "pt_regs", BTF_KIND_STRUCT);

	for (struct bpf_insn *insn = job->code; insn < job->code + job->length; insn++) {
		bool sets_constant = insn->code == (BPF_ALU64 | BPF_MOV | BPF_K) ||
				     insn->code == (BPF_ALU | BPF_MOV | BPF_K);

		if (insn->code == (BPF_JMP | BPF_CALL) && insn->imm == CAST_PLACEHOLDER) {
			insn->src_reg = BPF_PSEUDO_KFUNC_CALL;
			insn->imm = cast;
		} else if (sets_constant && insn->imm == CAST_TO_NUMBER) {
			insn->imm = number;
		} else if (sets_constant && insn->imm == CAST_TO_REGISTERS) {
			insn->imm = registers;
		}
	}
}

static int add_job(const struct bpf_program *program, const struct bpf_prog_load_opts *options,
		   const struct section_kind *kind)
{
	struct job *job = vector__add(&starting->jobs);
	size_t length = bpf_program__insn_cnt(program);

	if (!job)
		return -ENOMEM;
	*job = (struct job){
		.program = program,
		.type = kind->type,
		.code = copy_of(bpf_program__insns(program), length * sizeof(struct bpf_insn)),
		.length = length,
		.options = copy_of(options, options->sz),
		.functions = copy_of(options->func_info,
				     (size_t)options->func_info_cnt * options->func_info_rec_size),
		.lines = copy_of(options->line_info,
				 (size_t)options->line_info_cnt * options->line_info_rec_size),
	};
	if (!job->code || !job->options || !job->functions || !job->lines)
		return -ENOMEM;
	job->options->func_info = job->functions;
	job->options->line_info = job->lines;
	link_casts(job);
	return find_target(job, kind);
}

static int take_code(struct bpf_program *program, struct bpf_prog_load_opts *options, long kind)
{
	struct bpf_insn stand_in[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
				       { .code = BPF_JMP | BPF_EXIT } };
	int error = add_job(program, options, &section_kinds[kind]);

	options->expected_attach_type = 0;
	options->prog_flags &= ~BPF_F_SLEEPABLE;
	options->func_info_cnt = options->line_info_cnt = 0;
	return error ? error : bpf_program__set_insns(program, stand_in, ARRAY_SIZE(stand_in));
}

static int attach(const struct bpf_program *program, long kind, struct bpf_link **link)
{
	*link = section_kinds[kind].attach_type == BPF_TRACE_ITER
			? bpf_program__attach_iter(program, NULL)
			: bpf_program__attach_trace(program);
	return *link ? 0 : -errno;
}

/* The type is the stand-in's. For a tracing one, libbpf would read the kernel's BTF once more. */
int verification__claim_sections(void)
{
	static size_t claimed;

	for (; claimed < ARRAY_SIZE(section_kinds); claimed++) {
		const struct section_kind *kind = &section_kinds[claimed];
		LIBBPF_OPTS(libbpf_prog_handler_opts, handler, .cookie = (long)claimed,
			    .prog_prepare_load_fn = take_code,
			    .prog_attach_fn = kind->target_prefix ? attach : NULL);
		int result = libbpf_register_prog_handler(
			kind->pattern, BPF_PROG_TYPE_RAW_TRACEPOINT, kind->attach_type, &handler);

		if (result < 0)
			return result;
	}
	return 0;
}

static int load(const struct job *job)
{
	return bpf_prog_load(job->type, bpf_program__name(job->program), PROGRAMS_LICENSE,
			     job->code, job->length, job->options);
}

static void verify(void *context, uint32_t place, uint32_t worker)
{
	struct job *job = &((struct verification *)context)->jobs.items[place];
	AUTO_CLOSE int fd = load(job);

	(void)worker;
	if (fd < 0)
		job->error = fd;
	else if (dup3(fd, bpf_program__fd(job->program), O_CLOEXEC) < 0)
		job->error = -errno;
}

static int longest_first(const void *left, const void *right)
{
	size_t a = ((const struct job *)left)->length, b = ((const struct job *)right)->length;

	return (a < b) - (a > b);
}

static int submit_jobs(struct verification *verification)
{
	vector__sort(&verification->jobs, longest_first);
	verification->pipeline = pipeline__create(&(struct pipeline_config){
		.thread_name = "weft-verify",
		.thread_count = pipeline__thread_count(1, MAX_THREADS),
		.depth = (uint32_t)verification->jobs.count,
		.work = verify,
		.context = verification,
	});
	if (!verification->pipeline)
		return -ENOMEM;
	for (size_t i = 0; i < verification->jobs.count; i++)
		pipeline__submit(verification->pipeline);
	return 0;
}

int verification__start(struct bpf_object_skeleton *skeleton, const struct kernel_types *kernel,
			struct verification **started)
{
	struct verification *verification = *started = calloc(1, sizeof(*verification));
	int error;

	if (!verification)
		return -ENOMEM;
	verification->kernel = kernel;
	starting = verification;
	error = bpf_object__load_skeleton(skeleton);
	starting = NULL;
	return error ? error : submit_jobs(verification);
}

static void print_refusal(const struct job *job)
{
	AUTO_FREE char *log = calloc(1, LOG_BYTES);
	int fd;

	if (!log)
		return;
	job->options->log_buf = log;
	job->options->log_size = LOG_BYTES;
	job->options->log_level = 1;
	fd = load(job);
	close_fd(&fd);
	fprintf(stderr, "The kernel's log of %s:\n%s", bpf_program__name(job->program), log);
}

int verification__finish(struct verification *verification)
{
	pipeline__destroy(verification->pipeline);
	verification->pipeline = NULL;
	vector__for_each (&verification->jobs, job) {
		if (job->error && log__is_verbose())
			print_refusal(job);
		if (job->error)
			return job->error;
	}
	return 0;
}

void verification__destroy(struct verification *verification)
{
	if (!verification)
		return;
	pipeline__destroy(verification->pipeline);
	vector__for_each (&verification->jobs, job) {
		free(job->code);
		free(job->options);
		free(job->functions);
		free(job->lines);
	}
	vector__free(&verification->jobs);
	free(verification);
}
