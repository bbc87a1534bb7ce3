/* A flame graph in one SVG file, with the outermost frame on top. */
#include <fcntl.h>

#include "base/embed.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/stack_picker.h"
#include "model/call_tree.h"

#define WIDTH 1200
#define ROW_HEIGHT 18
#define TITLE_HEIGHT 34
/* A box narrower than the graph's width divided by this is left out. */
#define RESOLUTION 10000
#define HUE_RANGE 24

EMBED(zoom_script, "user/formats/svg/zoom.js");

struct flame {
	struct stack_picker picker;
	struct names *titles;
	struct call_tree tree;
};

struct box {
	uint32_t node, row;
	uint64_t left_ns, filled_ns; /* the second by its children so far */
};

static int consume(void *context, const struct event *event)
{
	struct flame *flame = context;
	const struct name *titles[3] = { 0 }, **next = titles;
	struct picked_stack picked;
	int error = stack_picker__take(&flame->picker, event, &picked);

	if (error || !picked.sample)
		return error;
	if (picked.host)
		*next++ = names__intern_bytes(flame->titles, picked.host);
	*next = names__intern_bytes(flame->titles, picked.thread);
	if (call_tree__add(&flame->tree, titles, picked.sample, picked.sample->weight_ns))
		return log__out_of_memory();
	return 0;
}

static int create(const struct export_target *target, const struct trace_header *headers,
		  struct state *state, struct sink *sink)
{
	struct flame *flame = calloc(1, sizeof(*flame));

	(void)state;
	*sink = (struct sink){ consume, flame };
	if (!flame)
		return log__out_of_memory();
	flame->picker = stack_picker__init(target, headers);
	flame->titles = names__create();
	return flame->titles ? 0 : log__out_of_memory();
}

/* XML has no way to hold most controls, nor U+FFFE and U+FFFF. */
static void print_text(FILE *out, const char *text)
{
	for (size_t left = strlen(text), length; left; text += length, left -= length) {
		uint32_t code;

		length = text__hidden_character(text, left, &code);
		if (text__starts_with(text, "\xef\xbf\xbe") ||
		    text__starts_with(text, "\xef\xbf\xbf"))
			length = 3;
		for (size_t i = 0; i < length; i++)
			fprintf(out, "\\x%02x", (unsigned char)text[i]);
		if (length)
			continue;
		length = 1;
		if (strchr("<>&", *text))
			fprintf(out, "&#%d;", *text);
		else
			fputc(*text, out);
	}
}

static void print_colour(FILE *out, const struct stack_frame *frame, bool is_blocked)
{
	enum frame_standing standing;
	unsigned int hue = is_blocked ? 195 : 12;

	if (!frame->module) {
		fputs("#d5d9e0", out);
		return;
	}
	standing = frame__standing(frame);
	if (frame->language != LANGUAGE_NATIVE)
		hue = 95;
	else if (standing == STANDING_KERNEL)
		hue = 255;
	hue += hash__mix(0, frame->function->text) % HUE_RANGE;
	fprintf(out, "hsl(%u,65%%,%d%%)", hue, standing__is_users(standing) ? 68 : 84);
}

/* An inner <svg> clips its label, at any zoom and with any font. */
static void print_box(FILE *out, const struct flame *flame, const struct box *box)
{
	const struct call_node *nodes = flame->tree.nodes.items, *node = &nodes[box->node];
	double percent_per_ns = 100.0 / (double)MAX(nodes->total_ns, 1);
	struct frame_text label = call_tree__label(&flame->tree, box->node);
	const struct name *place = node->frame.file ? node->frame.file : node->frame.module;

	fprintf(out, "<svg x=\"%.5f%%\" y=\"%u\" width=\"%.5f%%\" height=\"%d\"><title>",
		(double)box->left_ns * percent_per_ns, TITLE_HEIGHT + box->row * ROW_HEIGHT,
		(double)node->total_ns * percent_per_ns, ROW_HEIGHT - 1);
	print_text(out, label.text);
	fprintf(out, "\n%s, %.1f%%%s", units__time(node->total_ns).text,
		(double)node->total_ns * percent_per_ns, place ? "\n" : "");
	print_text(out, place ? place->text : "");
	fputs("</title><rect width=\"100%\" height=\"100%\" fill=\"", out);
	print_colour(out, &node->frame, flame->picker.target.blocked_stacks);
	fputs("\"/><text x=\"4\" y=\"13\">", out);
	print_text(out, label.text);
	fputs("</text></svg>\n", out);
}

/* A parent comes before its children, and of those the widest first. */
static int by_parent_and_width(const void *first, const void *second, void *tree)
{
	const struct call_node *nodes = ((const struct call_tree *)tree)->nodes.items;
	uint32_t left = *(const uint32_t *)first, right = *(const uint32_t *)second;

	if (nodes[left].parent != nodes[right].parent)
		return nodes[left].parent < nodes[right].parent ? -1 : 1;
	if (nodes[left].total_ns != nodes[right].total_ns)
		return nodes[left].total_ns > nodes[right].total_ns ? -1 : 1;
	return left < right ? -1 : 1;
}

/* Gives each node but the root its box. */
static int lay_out(struct call_tree *tree, struct box *boxes)
{
	size_t count = tree->nodes.count - 1;
	AUTO_FREE uint32_t *order = calloc(count + 1, sizeof(*order));

	if (!order)
		return log__out_of_memory();
	for (uint32_t i = 0; i < count; i++)
		order[i] = i + 1;
	qsort_r(order, count, sizeof(*order), by_parent_and_width, tree);
	for (size_t i = 0; i < count; i++) {
		const struct call_node *node = &tree->nodes.items[order[i]];
		struct box *parent = &boxes[node->parent];

		boxes[order[i]] = (struct box){ .node = order[i],
						.row = parent->row + 1,
						.left_ns = parent->left_ns + parent->filled_ns };
		parent->filled_ns += node->total_ns;
	}
	return 0;
}

static bool is_visible(const struct call_tree *tree, size_t node)
{
	return tree->nodes.items[node].total_ns >= tree->nodes.items->total_ns / RESOLUTION;
}

static void print_graph(FILE *out, const struct flame *flame, const struct box *boxes)
{
	const struct call_tree *tree = &flame->tree;
	uint32_t rows = 0;

	for (size_t i = 0; i < tree->nodes.count; i++)
		if (is_visible(tree, i))
			rows = MAX(rows, boxes[i].row + 1);
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
		"font-family=\"sans-serif\" font-size=\"12\" fill=\"#1d2330\">\n"
		"<style>svg svg { cursor: pointer } svg svg rect { stroke: #fff } "
		"svg svg:hover rect { stroke: #1d2330 }</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text x=\"4\" y=\"22\" font-size=\"16\">%s: %s in %s stack%s</text>\n"
		"<text id=\"hint\" x=\"99%%\" y=\"22\" text-anchor=\"end\" fill=\"#667085\"/>\n",
		WIDTH, TITLE_HEIGHT + rows * ROW_HEIGHT,
		flame->picker.target.blocked_stacks ? "Blocked" : "On the CPU",
		units__time(tree->nodes.items->total_ns).text,
		units__count(flame->picker.count).text, flame->picker.count == 1 ? "" : "s");
	for (size_t i = 0; i < tree->nodes.count; i++)
		if (is_visible(tree, i))
			print_box(out, flame, &boxes[i]);
	fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", zoom_script);
}

static int finish(void *context, uint64_t event_count)
{
	struct flame *flame = context;
	const struct export_target *target = &flame->picker.target;
	AUTO_FREE struct box *boxes = calloc(flame->tree.nodes.count + 1, sizeof(*boxes));
	AUTO_FCLOSE FILE *out = fdopen(fcntl(target->fd, F_DUPFD_CLOEXEC, 0), "w");
	int error;

	(void)event_count;
	if (!out || !boxes)
		return log__errno("cannot write %s", target->name);
	error = stack_picker__check(&flame->picker);
	error = error ? error : lay_out(&flame->tree, boxes);
	if (error)
		return error;
	print_graph(out, flame, boxes);
	if (fflush(out) || ferror(out))
		return log__errno("cannot write %s", target->name);
	if (flame->tree.error_ns > flame->tree.nodes.items->total_ns / WIDTH)
		log__warn("there are too many different stacks, so a box may lack up to "
			  "%s; " HOW_TO_CUT,
			  units__time(flame->tree.error_ns).text);
	return 0;
}

static void destroy(void *context)
{
	struct flame *flame = context;

	if (!flame)
		return;
	stack_picker__free(&flame->picker);
	call_tree__free(&flame->tree);
	names__destroy(flame->titles);
	free(flame);
}

const struct export_format svg_format = { create, finish, destroy, .holds_stacks = true };
