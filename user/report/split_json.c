#include "report/split_json.h"

void split_json__write(struct json *json, const char *key, const struct split *time)
{
	json__object(json, key);
	for (int part = 0; part < PARTS; part++)
		json__integer(json, part_names[part], time->ns[part]);
	json__end_object(json);
}
