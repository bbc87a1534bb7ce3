#include "live/capture/type_excerpt.h"

#include <bpf/btf.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/io.h"
#include "base/util.h"

/* What follows this in a name of vmlinux/ only tells one kernel's shape from another's. */
#define SHAPE_SUFFIX "___"
#define MAX_NAME 256

struct excerpt {
	const struct btf *kernel;
	struct btf *btf;
	int pointer_id;
	int *ids; /* in the excerpt, by the kernel's id; 0 until it is copied */
};

static int copy_type(struct excerpt *excerpt, uint32_t kernel_id);

/* Adding a type moves the others, so a pointer to one is good only until then. */
static struct btf_type *copied(const struct excerpt *excerpt, int id)
{
	return (struct btf_type *)btf__type_by_id(excerpt->btf, (uint32_t)id);
}

static int copy_members(struct excerpt *excerpt, const struct btf_type *original, int id)
{
	for (uint32_t i = 0; i < btf_vlen(original); i++) {
		int member = copy_type(excerpt, btf_members(original)[i].type);

		if (member < 0)
			return member;
		btf_members(copied(excerpt, id))[i].type = (uint32_t)member;
	}
	return id;
}

static int copy_elements(struct excerpt *excerpt, const struct btf_type *original, int id)
{
	int element = copy_type(excerpt, btf_array(original)->type);
	int index = copy_type(excerpt, btf_array(original)->index_type);

	if (element < 0 || index < 0)
		return MIN(element, index);
	btf_array(copied(excerpt, id))->type = (uint32_t)element;
	btf_array(copied(excerpt, id))->index_type = (uint32_t)index;
	return id;
}

/*
 * Programs tell a tracepoint's versions apart by the typedef of its function. libbpf compares those
 * through pointers and parameters, but takes any two structs for the same.
 */
static int copy_outline(struct excerpt *excerpt, uint32_t kernel_id)
{
	const struct btf_type *original = btf__type_by_id(excerpt->kernel, kernel_id);
	int id, target;

	if (!original || !kernel_id)
		return original ? 0 : -EINVAL;
	if (btf_is_mod(original) || btf_is_typedef(original))
		return copy_outline(excerpt, original->type);
	if (btf_is_composite(original))
		return (btf_is_union(original) ? btf__add_union : btf__add_struct)(excerpt->btf,
										   NULL, 0);
	if (!btf_is_ptr(original) && !btf_is_func_proto(original))
		return copy_type(excerpt, kernel_id);
	target = copy_outline(excerpt, original->type);
	id = target < 0 ? target : btf__add_type(excerpt->btf, excerpt->kernel, original);
	if (id < 0)
		return id;
	copied(excerpt, id)->type = (uint32_t)target;
	for (uint32_t i = 0; btf_is_func_proto(original) && i < btf_vlen(original); i++) {
		int parameter = copy_outline(excerpt, btf_params(original)[i].type);

		if (parameter < 0)
			return parameter;
		btf_params(copied(excerpt, id))[i].type = (uint32_t)parameter;
	}
	return id;
}

static int copy_underlying(struct excerpt *excerpt, const struct btf_type *original, int id)
{
	const struct btf_type *target = btf__type_by_id(excerpt->kernel, original->type);
	int underlying = btf_is_typedef(original) && target && btf_is_ptr(target)
				 ? copy_outline(excerpt, original->type)
				 : copy_type(excerpt, original->type);

	if (underlying < 0)
		return underlying;
	copied(excerpt, id)->type = (uint32_t)underlying;
	return id;
}

/* Copies it with all that it holds by value. Returns its id in the excerpt, or -errno. */
static int copy_type(struct excerpt *excerpt, uint32_t kernel_id)
{
	const struct btf_type *original = btf__type_by_id(excerpt->kernel, kernel_id);
	int id;

	if (!original)
		return -EINVAL;
	if (!kernel_id || btf_is_func_proto(original))
		return 0;
	if (btf_is_ptr(original))
		return excerpt->pointer_id;
	if (excerpt->ids[kernel_id])
		return excerpt->ids[kernel_id];
	id = excerpt->ids[kernel_id] = btf__add_type(excerpt->btf, excerpt->kernel, original);
	if (id < 0)
		return id;
	if (btf_is_composite(original))
		return copy_members(excerpt, original, id);
	if (btf_is_array(original))
		return copy_elements(excerpt, original, id);
	if (btf_is_mod(original) || btf_is_typedef(original))
		return copy_underlying(excerpt, original, id);
	return id;
}

static bool can_be_relocated(const struct btf_type *type)
{
	return type->name_off &&
	       (btf_is_composite(type) || btf_is_any_enum(type) || btf_is_typedef(type));
}

static int copy_namesakes(struct excerpt *excerpt, const struct kernel_types *kernel,
			  const char *shaped_name)
{
	const char *suffix = strstr(shaped_name, SHAPE_SUFFIX);
	char name[MAX_NAME];
	int result = 0;

	snprintf(name, sizeof(name), "%.*s", suffix ? (int)(suffix - shaped_name) : MAX_NAME - 1,
		 shaped_name);
	for (uint32_t id = 0; result >= 0 && (id = kernel_types__next(kernel, name, id));)
		if (can_be_relocated(btf__type_by_id(excerpt->kernel, id)))
			result = copy_type(excerpt, id);
	return MIN(result, 0);
}

static int fill(struct excerpt *excerpt, const struct kernel_types *kernel,
		const struct btf *programs)
{
	int error;

	excerpt->pointer_id = btf__add_ptr(excerpt->btf, 0);
	error = MIN(excerpt->pointer_id, 0);
	for (uint32_t id = 1; id < btf__type_cnt(programs) && !error; id++) {
		const struct btf_type *type = btf__type_by_id(programs, id);

		if (can_be_relocated(type))
			error = copy_namesakes(excerpt, kernel,
					       btf__name_by_offset(programs, type->name_off));
	}
	return error;
}

int type_excerpt__make_file(char *path, size_t size)
{
	struct rlimit file_size;
	int fd = -1;

	/* That limit holds for files in memory too. */
	if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && file_size.rlim_cur == RLIM_INFINITY)
		fd = memfd_create("weft-types", MFD_CLOEXEC);
	snprintf(path, size, "/proc/self/fd/%d", fd);
	if (access(path, F_OK)) {
		close_fd(&fd);
		snprintf(path, size, "%s", KERNEL_BTF_PATH);
	}
	return fd;
}

int type_excerpt__write(const struct kernel_types *kernel, const struct btf *programs, int fd)
{
	const struct btf *whole = kernel_types__btf(kernel);
	AUTO_FREE int *ids = calloc(btf__type_cnt(whole), sizeof(*ids));
	struct excerpt excerpt = { .kernel = whole, .btf = btf__new_empty(), .ids = ids };
	int error = ids && excerpt.btf ? fill(&excerpt, kernel, programs) : -ENOMEM;

	if (!error) {
		uint32_t size;
		const void *bytes = btf__raw_data(excerpt.btf, &size);

		error = bytes ? io__write_all(fd, bytes, size) : -ENOMEM;
	}
	btf__free(excerpt.btf);
	return error;
}
