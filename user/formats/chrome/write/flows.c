#include "formats/chrome/write/flows.h"

#include "base/log.h"
#include "base/units.h"

/* A flow is remembered until this many others have had a step, or up to twice as many. */
#define MAX_RECENT_FLOWS 250000
/* Odd and large, which keeps each host's flows apart. */
#define HOST_STRIDE 0xd1b54a32d192ed03ULL

static int remember(struct flow_writer *flows, uint64_t key, uint64_t id)
{
	if (flows->recent.count == MAX_RECENT_FLOWS) {
		flows->forgotten += flows->older.count;
		idmap__clear(&flows->older, NULL);
		flows->older = flows->recent;
		flows->recent = (struct idmap){ 0 };
	}
	return idmap__put(&flows->recent, key, (void *)(uintptr_t)id) ? log__out_of_memory() : 0;
}

static void put_step(struct chrome_file *file, struct flow_place place, const char *phase,
		     uint64_t id)
{
	chrome_file__begin(file, phase, place.row, place.ts, "flow");
	json__text(&file->json, "cat", "flow");
	json__integer(&file->json, "id", id);
	/* Otherwise an end belongs to the next slice of its row. */
	if (*phase == 'f')
		json__text(&file->json, "bp", "e");
	chrome_file__end(file);
}

int flow_writer__put(struct flow_writer *flows, struct chrome_file *file, struct flow_place place,
		     uint64_t flow, bool ends)
{
	uint64_t key = flow + place.host * HOST_STRIDE;
	uint64_t id = (uintptr_t)idmap__remove(&flows->recent, key);

	if (!id)
		id = (uintptr_t)idmap__remove(&flows->older, key);
	if (id) {
		put_step(file, place, ends ? "f" : "t", id);
	} else if (!ends) {
		id = ++flows->last_id;
		put_step(file, place, "s", id);
	}
	return ends ? 0 : remember(flows, key, id);
}

void flow_writer__warn_of_forgotten(const struct flow_writer *flows)
{
	if (flows->forgotten)
		log__warn("%s flows had no step while %s others did; any that went on after that "
			  "lacks one arrow",
			  units__count(flows->forgotten).text, units__count(MAX_RECENT_FLOWS).text);
}

void flow_writer__free(struct flow_writer *flows)
{
	idmap__clear(&flows->recent, NULL);
	idmap__clear(&flows->older, NULL);
}
