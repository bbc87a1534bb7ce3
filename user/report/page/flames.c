#include "report/page/flames.h"

#include "base/hash.h"
#include "base/log.h"

/* A box narrower than its view's width divided by this could not be seen. */
#define FULL_RESOLUTION 2000
#define BOXES_PER_ROW 20
#define ROWS_PER_VIEW 5

struct writer {
	struct json *json;
	const struct report *report; /* NULL in a comparison */
	size_t rows;
	struct idmap names; /* 1 more than a name's number, by its hash */
};

/* What is to become of one node. */
struct box {
	uint64_t view_width; /* 0 if its view is left out */
	uint64_t narrow_ns, narrow_base_ns;
	uint32_t place;
};

struct flame {
	const struct call_tree *tree;
	const uint64_t *base_ns; /* for each node, or NULL */
	bool is_blocked;
	enum stack_choice choice; /* STACK_CHOICES if the root is the one view */
	struct box *boxes;
	uint64_t resolution;
};

static uint64_t base_of(const struct flame *flame, size_t index)
{
	return flame->base_ns ? flame->base_ns[index] : 0;
}

static uint64_t width_of(const struct flame *flame, size_t index)
{
	return flame->tree->nodes.items[index].total_ns + base_of(flame, index);
}

static bool is_kept(const struct flame *flame, size_t index)
{
	uint64_t view_width = flame->boxes[index].view_width;

	return !index || (view_width && width_of(flame, index) >= view_width / flame->resolution);
}

static int choose_views(const struct flame *flame, struct ranking *views)
{
	const struct call_node *nodes = flame->tree->nodes.items;
	int error = 0;

	if (flame->choice == STACK_CHOICES)
		error = ranking__add(views, width_of(flame, 0), 0);
	for (size_t i = 1; i < flame->tree->nodes.count && flame->choice != STACK_CHOICES; i++)
		if (!nodes[i].parent && !error)
			error = ranking__add(views, width_of(flame, i), i);
	ranking__finish(views);
	vector__for_each (&views->rows, view)
		flame->boxes[view->index].view_width = view->weight;
	for (size_t i = 1; i < flame->tree->nodes.count; i++)
		if (!flame->boxes[i].view_width)
			flame->boxes[i].view_width = flame->boxes[nodes[i].parent].view_width;
	return error;
}

/* Deep stacks can have too many boxes, and then the narrowest give way. */
static void choose_resolution(struct flame *flame, size_t most_boxes)
{
	for (flame->resolution = FULL_RESOLUTION; flame->resolution > 1;
	     flame->resolution = flame->resolution * 2 / 3) {
		size_t count = 0;

		for (size_t i = 0; i < flame->tree->nodes.count; i++)
			count += is_kept(flame, i);
		if (count <= most_boxes)
			return;
	}
}

static int write_box(struct writer *writer, uint32_t parent, const char *name, uint64_t ns,
		     uint64_t base_ns)
{
	uint64_t key = hash__bytes(name, strlen(name));
	uintptr_t known = (uintptr_t)idmap__get(&writer->names, key);
	struct json *json = writer->json;

	json__array(json, NULL);
	json__integer(json, NULL, parent);
	if (known)
		json__integer(json, NULL, known - 1);
	else
		json__text(json, NULL, name);
	json__integer(json, NULL, ns);
	if (base_ns)
		json__integer(json, NULL, base_ns);
	json__end_array(json);
	if (!known && idmap__put(&writer->names, key, (void *)(uintptr_t)(writer->names.count + 1)))
		return log__out_of_memory();
	return 0;
}

static int write_boxes(struct writer *writer, const struct flame *flame)
{
	const struct call_node *nodes = flame->tree->nodes.items;
	uint32_t written = 0;
	int error = 0;

	json__array(writer->json, "boxes");
	for (size_t i = 0; i < flame->tree->nodes.count && !error; i++) {
		struct box *parent = &flame->boxes[nodes[i].parent];

		if (!is_kept(flame, i)) {
			parent->narrow_ns += nodes[i].total_ns;
			parent->narrow_base_ns += base_of(flame, i);
			continue;
		}
		flame->boxes[i].place = written++;
		flame->boxes[i].narrow_ns = nodes[i].dropped_ns;
		error = write_box(writer, parent->place, call_tree__label(flame->tree, i).text,
				  nodes[i].total_ns, base_of(flame, i));
	}
	for (size_t i = 0; i < flame->tree->nodes.count && !error; i++) {
		const struct box *box = &flame->boxes[i];

		if (is_kept(flame, i) && (box->narrow_ns || box->narrow_base_ns))
			error = write_box(writer, box->place, NARROW_FRAMES, box->narrow_ns,
					  box->narrow_base_ns);
	}
	json__end_array(writer->json);
	return error;
}

static void write_view(const struct writer *writer, const struct flame *flame, size_t index)
{
	const struct call_node *node = &flame->tree->nodes.items[index];
	bool has_process = flame->choice == CHOICE_OF_PROCESS || flame->choice == CHOICE_OF_BOTH;
	struct json *json = writer->json;

	json__object(json, NULL);
	json__integer(json, "box", flame->boxes[index].place);
	if (flame->choice == CHOICE_OF_PHASE || flame->choice == CHOICE_OF_BOTH)
		json__text(json, "phase", node->frame.function->text);
	if (writer->report && has_process) {
		json__text(json, "host",
			   report__host(writer->report, stack_owner__host(node->owner)));
		json__integer(json, "pid", stack_owner__pid(node->owner));
	}
	json__end_object(json);
}

static int write_flame(struct writer *writer, struct flame flame)
{
	CLEANUP(ranking__free)
	struct ranking views = ranking__empty(MAX(writer->rows / ROWS_PER_VIEW, 1));
	AUTO_FREE struct box *boxes = calloc(flame.tree->nodes.count + 1, sizeof(*boxes));
	struct json *json = writer->json;
	int error;

	if (!boxes)
		return log__out_of_memory();
	if (flame.tree->nodes.count < 2)
		return 0;
	flame.boxes = boxes;
	error = choose_views(&flame, &views);
	if (error)
		return error;
	choose_resolution(&flame, writer->rows * BOXES_PER_ROW);
	json__object(json, NULL);
	json__bool(json, "blocked", flame.is_blocked);
	json__integer(json, "error_ns", flame.tree->error_ns);
	error = write_boxes(writer, &flame);
	json__array(json, "views");
	vector__for_each (&views.rows, view)
		write_view(writer, &flame, view->index);
	json__end_array(json);
	json__end_object(json);
	return error;
}

static int write_kind(struct writer *writer, const struct call_tree *whole,
		      const struct call_tree choices[STACK_CHOICES], bool is_blocked)
{
	int error = 0;

	for (int choice = STACK_CHOICES; choice >= 0 && !error; choice--)
		error = write_flame(
			writer, (struct flame){
					.tree = choice == STACK_CHOICES ? whole : &choices[choice],
					.is_blocked = is_blocked,
					.choice = choice,
				});
	return error;
}

int page_flames__of_report(struct json *json, const struct report *report, size_t rows)
{
	const struct profile *profile = &report->profile;
	struct writer writer = { .json = json, .report = report, .rows = rows };
	int error;

	json__array(json, "flames");
	error = write_kind(&writer, &profile->running_stacks, profile->running_choices, false);
	if (!error)
		error = write_kind(&writer, &profile->blocked_stacks, profile->blocked_choices,
				   true);
	json__end_array(json);
	idmap__clear(&writer.names, NULL);
	return error;
}

int page_flames__of_comparison(struct json *json, const struct function_runs *runs, size_t rows)
{
	struct writer writer = { .json = json, .rows = rows };
	int error;

	json__array(json, "flames");
	error = write_flame(&writer, (struct flame){ .tree = &runs->new_stacks,
						     .base_ns = runs->base_ns.items,
						     .choice = STACK_CHOICES });
	json__end_array(json);
	idmap__clear(&writer.names, NULL);
	return error;
}
