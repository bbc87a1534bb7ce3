/* The index and the excerpt of the running kernel's types, judged by libbpf's own reading. */
#include <bpf/btf.h>
#include <string.h>

#include "base/util.h"
#include "live/capture/type_excerpt.h"
#include "unit.h"

#define SAMPLED_ID_STEP 997

static struct kernel_types *read_types(void)
{
	struct kernel_types *types = NULL;

	if (access(KERNEL_BTF_PATH, R_OK))
		skip();
	assert_int_equal(kernel_types__read(&types), 0);
	return types;
}

static void a_name_gives_the_id_that_libbpf_finds(void **state)
{
	CLEANUP(kernel_types__release) struct kernel_types *types = read_types();
	struct btf *judge = btf__parse_raw(KERNEL_BTF_PATH);

	(void)state;
	assert_int_equal(btf__type_cnt(kernel_types__btf(types)), btf__type_cnt(judge));
	for (uint32_t id = 1; id < btf__type_cnt(judge); id += SAMPLED_ID_STEP) {
		const struct btf_type *type = btf__type_by_id(judge, id);
		const char *name = btf__name_by_offset(judge, type->name_off);

		if (name[0])
			assert_int_equal(kernel_types__find(types, name, btf_kind(type)),
					 btf__find_by_name_kind(judge, name, btf_kind(type)));
	}
	assert_int_equal(kernel_types__find(types, "task_struct", BTF_KIND_ENUM), 0);
	assert_int_equal(kernel_types__find(types, "no_such_type", BTF_KIND_STRUCT), 0);
	btf__free(judge);
}

static void assert_same_layout(const struct btf *kernel, uint32_t kernel_id,
			       const struct btf *excerpt, uint32_t id)
{
	const struct btf_type *original = btf__type_by_id(kernel, kernel_id);
	const struct btf_type *copy = btf__type_by_id(excerpt, id);

	assert_non_null(copy);
	assert_int_equal(copy->info, original->info);
	assert_int_equal(btf__resolve_size(excerpt, id), btf__resolve_size(kernel, kernel_id));
	assert_string_equal(btf__name_by_offset(excerpt, copy->name_off),
			    btf__name_by_offset(kernel, original->name_off));
	if (btf_is_array(original))
		assert_same_layout(kernel, btf_array(original)->type, excerpt,
				   btf_array(copy)->type);
	if (btf_is_mod(original) || btf_is_typedef(original))
		assert_same_layout(kernel, original->type, excerpt, copy->type);
	for (uint32_t i = 0; btf_is_composite(original) && i < btf_vlen(original); i++) {
		const struct btf_member *wanted = &btf_members(original)[i];
		const struct btf_member *member = &btf_members(copy)[i];

		assert_int_equal(member->offset, wanted->offset);
		assert_string_equal(btf__name_by_offset(excerpt, member->name_off),
				    btf__name_by_offset(kernel, wanted->name_off));
		assert_same_layout(kernel, wanted->type, excerpt, member->type);
	}
}

static void assert_copied(const struct kernel_types *types, const struct btf *excerpt,
			  const char *name, uint32_t kind)
{
	int id = btf__find_by_name_kind(excerpt, name, kind);

	assert_true(id > 0);
	assert_same_layout(kernel_types__btf(types), kernel_types__find(types, name, kind), excerpt,
			   (uint32_t)id);
}

static void an_excerpt_has_the_layouts_of_the_named_types_only(void **state)
{
	CLEANUP(kernel_types__release) struct kernel_types *types = read_types();
	struct btf *programs = btf__new_empty(), *excerpt;
	char path[64];
	AUTO_CLOSE int fd = type_excerpt__make_file(path, sizeof(path));

	(void)state;
	btf__add_struct(programs, "task_struct___old", 0);
	btf__add_struct(programs, "tcp_sock", 0);
	btf__add_struct(programs, "no_such_type", 0);
	btf__add_enum(programs, "bpf_func_id", sizeof(int));
	btf__add_typedef(programs, "atomic64_t", 0);
	assert_int_equal(type_excerpt__write(types, programs, fd), 0);
	excerpt = btf__parse_raw(path);
	assert_non_null(excerpt);
	assert_copied(types, excerpt, "task_struct", BTF_KIND_STRUCT);
	assert_copied(types, excerpt, "tcp_sock", BTF_KIND_STRUCT);
	assert_copied(types, excerpt, "bpf_func_id", BTF_KIND_ENUM);
	assert_copied(types, excerpt, "atomic64_t", BTF_KIND_TYPEDEF);
	/* A task only points to one. */
	assert_true(btf__find_by_name_kind(excerpt, "mm_struct", BTF_KIND_STRUCT) < 0);
	btf__free(excerpt);
	btf__free(programs);
}

/* Its arguments are a context, whether it was preempted, two tasks and on newer kernels a state. */
static void an_excerpt_keeps_a_tracepoints_parameters(void **state)
{
	CLEANUP(kernel_types__release) struct kernel_types *types = read_types();
	struct btf *programs = btf__new_empty(), *excerpt;
	const struct btf_type *type, *task;
	char path[64];
	AUTO_CLOSE int fd = type_excerpt__make_file(path, sizeof(path));
	int id;

	(void)state;
	btf__add_typedef(programs, "btf_trace_sched_switch___old", 0);
	assert_int_equal(type_excerpt__write(types, programs, fd), 0);
	excerpt = btf__parse_raw(path);
	assert_non_null(excerpt);
	id = btf__find_by_name_kind(excerpt, "btf_trace_sched_switch", BTF_KIND_TYPEDEF);
	assert_true(id > 0);
	type = btf__type_by_id(excerpt, btf__type_by_id(excerpt, (uint32_t)id)->type);
	assert_true(btf_is_ptr(type));
	type = btf__type_by_id(excerpt, type->type);
	assert_true(btf_is_func_proto(type));
	assert_in_range(btf_vlen(type), 4, 5);
	assert_true(btf_is_int(btf__type_by_id(excerpt, btf_params(type)[1].type)));
	task = btf__type_by_id(excerpt, btf_params(type)[2].type);
	assert_true(btf_is_ptr(task) && btf_is_struct(btf__type_by_id(excerpt, task->type)));
	btf__free(excerpt);
	btf__free(programs);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_gives_the_id_that_libbpf_finds),
		cmocka_unit_test(an_excerpt_has_the_layouts_of_the_named_types_only),
		cmocka_unit_test(an_excerpt_keeps_a_tracepoints_parameters),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
