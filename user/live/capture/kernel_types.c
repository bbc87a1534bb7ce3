#include "live/capture/kernel_types.h"

#include <bpf/btf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/text_hash.h"
#include "base/util.h"

#define BUCKETS 32768

/* libbpf finds a name by going through all the types, and a kernel has over 100,000. */
struct kernel_types {
	struct btf *btf;
	uint32_t first[BUCKETS];
	uint32_t next[]; /* by id: the next higher one in its bucket, or 0 */
};

/* The file gives a page for each read, but from Linux 6.16 it can be mapped. */
static struct btf *parse(void)
{
	AUTO_CLOSE int fd = open(KERNEL_BTF_PATH, O_RDONLY | O_CLOEXEC);
	void *mapped = MAP_FAILED;
	struct stat file;
	struct btf *btf;

	if (fd >= 0 && fstat(fd, &file) == 0)
		mapped = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (mapped == MAP_FAILED)
		return btf__parse_raw(KERNEL_BTF_PATH);
	btf = btf__new(mapped, (uint32_t)file.st_size);
	munmap(mapped, (size_t)file.st_size);
	return btf;
}

static const char *name_of(const struct kernel_types *types, uint32_t id)
{
	const char *name =
		btf__name_by_offset(types->btf, btf__type_by_id(types->btf, id)->name_off);

	return name ? name : "";
}

static uint32_t bucket_of(const char *name)
{
	return text_hash(name, strlen(name)) % BUCKETS;
}

int kernel_types__read(struct kernel_types **read)
{
	struct btf *btf = parse();
	struct kernel_types *types;

	if (!btf)
		return -errno;
	types = calloc(1, sizeof(*types) + btf__type_cnt(btf) * sizeof(types->next[0]));
	if (!types) {
		btf__free(btf);
		return -ENOMEM;
	}
	types->btf = btf;
	for (uint32_t id = btf__type_cnt(btf) - 1; id > 0; id--) {
		const char *name = name_of(types, id);
		uint32_t bucket;

		if (!name[0])
			continue;
		bucket = bucket_of(name);
		types->next[id] = types->first[bucket];
		types->first[bucket] = id;
	}
	*read = types;
	return 0;
}

void kernel_types__destroy(struct kernel_types *types)
{
	if (types)
		btf__free(types->btf);
	free(types);
}

const struct btf *kernel_types__btf(const struct kernel_types *types)
{
	return types->btf;
}

uint32_t kernel_types__next(const struct kernel_types *types, const char *name, uint32_t after)
{
	uint32_t id = after ? types->next[after] : types->first[bucket_of(name)];

	while (id && strcmp(name_of(types, id), name) != 0)
		id = types->next[id];
	return id;
}

uint32_t kernel_types__find(const struct kernel_types *types, const char *name, uint32_t kind)
{
	uint32_t id = kernel_types__next(types, name, 0);

	while (id && btf_kind(btf__type_by_id(types->btf, id)) != kind)
		id = kernel_types__next(types, name, id);
	return id;
}
