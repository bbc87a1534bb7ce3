/* The tags of the fields that slices are encoded with by hand, as proto/perfetto.proto has them. */
#pragma once

#include "formats/perfetto/varint.h"

/* An annotation's text with an iid from here on is no name: it lasts only as long as its chunk. */
#define FIRST_PASSING_IID (1U << 19)

#define TAG_PACKET_TIMESTAMP VARINT_TAG(8)
#define TAG_PACKET_SEQUENCE VARINT_TAG(10)
#define TAG_PACKET_TRACK_EVENT BYTES_TAG(11)
#define TAG_PACKET_CLOCK VARINT_TAG(58)
#define TAG_PACKET_NOTICED_NS VARINT_TAG(2002)
#define TAG_PACKET_MARKED_BY VARINT_TAG(2006)

#define TAG_EVENT_CATEGORY VARINT_TAG(3)
#define TAG_EVENT_ANNOTATION BYTES_TAG(4)
#define TAG_EVENT_TYPE VARINT_TAG(9)
#define TAG_EVENT_NAME VARINT_TAG(10)
#define TAG_EVENT_TRACK VARINT_TAG(11)
#define TAG_EVENT_FLOW FIXED64_TAG(47)

#define TAG_ANNOTATION_NAME VARINT_TAG(1)
#define TAG_ANNOTATION_NUMBER VARINT_TAG(4)
#define TAG_ANNOTATION_TEXT BYTES_TAG(6)
#define TAG_ANNOTATION_TEXT_IID VARINT_TAG(17)
