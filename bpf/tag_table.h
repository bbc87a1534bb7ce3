/* The shape of the map in tags.h, which has four bytes for each tid. The collector makes it. */
#pragma once

#define TID_LIMIT (4 * 1024 * 1024)
#define TIDS_PER_PAGE 1024
#define TAGS_PAGE_SIZE 4096
