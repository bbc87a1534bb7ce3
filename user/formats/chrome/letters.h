/* What the letters of Chrome's "ph" mean. Perfetto's legacy events use the same ones. */
#pragma once

#include "formats/spool/items.h"

static inline enum app_item_kind chrome_letters__async_kind(char letter)
{
	if (letter == 'b' || letter == 'S')
		return ITEM_BEGIN;
	if (letter == 'e' || letter == 'F')
		return ITEM_END;
	return ITEM_POINT;
}

static inline enum app_item_kind chrome_letters__flow_kind(char letter, bool binds_to_enclosing)
{
	if (letter == 's')
		return ITEM_FLOW_START;
	if (letter == 't')
		return ITEM_FLOW_STEP;
	return binds_to_enclosing ? ITEM_FLOW_END : ITEM_FLOW_END_AT_NEXT;
}
