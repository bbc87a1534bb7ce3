/* The names that sources put in a trace and the analysis looks for. They are stored in traces. */
#pragma once

/* Of the thread behind a slice or an instant that is not on a thread's track. */
#define KEY_TID "tid"
#define KEY_PID "pid"
#define KEY_THREAD "thread"

#define KEY_FAILED "failed"

#define DISK_TRACK "requests"
#define DISK_READ "read"
#define DISK_WRITE "write"
#define KEY_BYTES "bytes"
#define KEY_QUEUE_NS "queue_ns"
#define KEY_SERVICE_NS "service_ns"

#define RECLAIM_TRACK "reclaim"
#define KEY_PAGES "pages"

#define CONNECTION_TRACK "connections"
#define RETRANSMIT_TRACK "retransmits"
#define TCP_CONNECTING "connecting"
#define TCP_OPENED "opened"
#define TCP_ACCEPTED "accepted"
#define TCP_FOUND "found"
#define KEY_LOCAL "local"
#define KEY_PEER "peer"
#define KEY_INBOUND "inbound"
#define KEY_SEGMENTS "segments"

#define MESSAGE_TRACK "messages"
#define TCP_SENT "sent"
#define TCP_RECEIVED "received"
#define KEY_STREAM "stream"
#define KEY_OFFSET "offset"
