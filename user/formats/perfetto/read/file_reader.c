#include "formats/perfetto/read/file_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "base/io.h"
#include "base/log.h"
#include "base/vector.h"
#include "formats/perfetto/chunk.h"
#include "formats/perfetto/header_packets.h"
#include "formats/perfetto/header_seal.h"
#include "formats/perfetto/unpack.h"

#define MAX_LOOSE_PACKET (32 * KIB)
/* Any packet outside a chunk, with its tag and length. */
#define PACKET_WINDOW (MAX_LOOSE_PACKET + 16)
/* A chunk's header packet has its tag, its length, and the marker's tag and length before it. */
#define MARKER_OFFSET 5
#define MAX_HEADER_PACKETS 8
#define READ_AHEAD_BYTES (32 * KIB)

struct file_reader {
	int fd;
	const char *name;
	const char *path; /* NULL until it lets go of its descriptor */
	dev_t device;
	ino_t inode;
	struct buffer input;
	size_t position;
	uint64_t input_offset;
	bool input_ended;
	struct arena arena;
	VECTOR(struct trace_header) headers;
};

static size_t available(const struct file_reader *reader)
{
	return reader->input.size - reader->position;
}

/* Reads at the end of the input that it holds. Returns the bytes read, or -errno. */
static ssize_t read_more(const struct file_reader *reader, void *data, size_t size)
{
	bool must_open = reader->path && reader->fd <= 0;
	AUTO_CLOSE int opened =
		must_open ? open(reader->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	int fd = must_open ? opened : reader->fd;
	struct stat file;

	if (!reader->path)
		return io__read_all(fd, data, size);
	if (fd < 0 || fstat(fd, &file))
		return -errno;
	if (file.st_dev != reader->device || file.st_ino != reader->inode)
		return -ESTALE;
	if (lseek(fd, (off_t)(reader->input_offset + reader->input.size), SEEK_SET) < 0)
		return -errno;
	return io__read_all(fd, data, size);
}

/* Makes `size` bytes available, if the file has them. It keeps only those from the position on. */
static int fill_window(struct file_reader *reader, size_t size)
{
	size_t kept = available(reader), wanted = size + READ_AHEAD_BYTES - kept;
	ssize_t got;

	if (kept >= size || reader->input_ended)
		return 0;
	if (kept)
		memmove(reader->input.data, reader->input.data + reader->position, kept);
	reader->input_offset += reader->position;
	reader->input.size = kept;
	reader->position = 0;
	if (!buffer__reserve(&reader->input, wanted))
		return -ENOMEM;
	got = read_more(reader, reader->input.data + kept, wanted);
	if (got < 0)
		return (int)got;
	reader->input.size += (size_t)got;
	reader->input_ended = (size_t)got < wanted;
	return 0;
}

int file_reader__report_failure(const struct file_reader *reader, int error)
{
	errno = -error;
	return log__errno("cannot read %s", reader->name);
}

bool file_reader__has_input(const struct file_reader *reader)
{
	return reader->input_ended || poll(&(struct pollfd){ reader->fd, POLLIN, 0 }, 1, 0) > 0;
}

int file_reader__let_go(struct file_reader *reader, const char *path, int fd)
{
	struct stat file;

	if (fstat(reader->fd, &file))
		return log__errno("cannot read %s", reader->name);
	reader->device = file.st_dev;
	reader->inode = file.st_ino;
	reader->path = path;
	reader->fd = fd;
	return 0;
}

static void free_buffers(struct file_reader *reader)
{
	buffer__free(&reader->input);
	arena__free(&reader->arena);
}

void file_reader__rest(struct file_reader *reader)
{
	reader->input_offset += reader->position;
	reader->position = 0;
	reader->input_ended = false;
	free_buffers(reader);
}

/* Takes a packet that lies outside any chunk. Gives -ENODATA if the file stops inside it. */
static int take_packet(struct file_reader *reader, Pf__Packet **packet)
{
	const uint8_t *at = reader->input.data + reader->position, *end = at + available(reader);
	uint64_t size;
	const uint8_t *body = unpack__body(at, end, &size);

	if (!body)
		return at < end && *at == PACKET_TAG && end - at < 4 ? -ENODATA : -EBADMSG;
	if (size > MAX_LOOSE_PACKET)
		return -EBADMSG;
	if (size > (size_t)(end - body))
		return -ENODATA;
	*packet = unpack__packet(&reader->arena, body, size);
	reader->position += (size_t)(body - at) + size;
	return *packet ? 0 : -EBADMSG;
}

bool file_reader__recognises(struct bytes start)
{
	CLEANUP(arena__free) struct arena arena = { 0 };
	const struct bytes whole = start;
	struct wire_field first;
	const Pf__Packet *packet =
		unpack__field(&start, &first) && first.id == 1
			? unpack__packet(&arena, first.content.data, first.content.size)
			: NULL;

	/* Damage to one of the two signs must not make it pass for another program's trace. */
	return (packet && packet->about && packet->trace_uuid) || header_packets__has_about(whole);
}

/* Formats 1 and 2 have no seal, but each packet of the header is stamped with the start. */
static bool check_unsealed(struct trace_header *header, uint64_t stamp)
{
	bool is_whole = header->start_ns == stamp && header->format_version < FIRST_SEALED_FORMAT;

	return is_whole || header->format_version > TRACE_FORMAT_VERSION;
}

/* Returns whether the header is as it was written. It has a format only if it was found. */
static bool take_header(struct file_reader *reader, struct trace_header *header)
{
	const size_t start = reader->position;
	uint64_t stamps[2] = { 0 };
	enum seal_verdict verdict = SEAL_IS_DAMAGED;
	bool is_whole;

	for (int i = 0; i < MAX_HEADER_PACKETS; i++) {
		size_t end = reader->position;
		Pf__Packet *packet;

		if (take_packet(reader, &packet) ||
		    (header->format_version && !header_seal__recognises(packet))) {
			reader->position = end;
			break;
		}
		if (header_seal__recognises(packet)) {
			verdict = header_seal__check(
				packet, (struct bytes){ reader->input.data + start, end - start },
				header);
			break;
		}
		header_packets__decode(packet, header);
		stamps[0] = stamps[1];
		stamps[1] = packet->timestamp;
	}
	if (verdict != SEAL_IS_DAMAGED)
		return verdict == HEADER_IS_WHOLE;
	is_whole = check_unsealed(header, stamps[1]);
	if (stamps[0] == stamps[1])
		header->start_ns = stamps[1];
	return is_whole;
}

/* Returns 1 if there was one. */
static int read_host(struct file_reader *reader)
{
	struct trace_header *header = vector__add(&reader->headers);
	int error = header ? fill_window(reader, 2 * PACKET_WINDOW) : -ENOMEM;
	bool is_whole;

	if (error)
		return file_reader__report_failure(reader, error);
	memset(header, 0, sizeof(*header));
	is_whole = take_header(reader, header);
	if (!header->format_version || header->start_ns >= MAX_TIME_NS ||
	    header->resumes_ns >= MAX_TIME_NS)
		return 0;
	if (!is_whole)
		log__warn("%s has a damaged header, so the names, versions and options that it "
			  "gives may be wrong",
			  reader->name);
	return 1;
}

static int read_headers(struct file_reader *reader)
{
	int found = read_host(reader);
	struct trace_header *first = reader->headers.items;
	uint64_t count;

	if (found < 0)
		return found;
	if (!reader->input.size)
		return log__fail(EINVAL, "%s is empty", reader->name);
	if (!found && file_reader__recognises(bytes__of(&reader->input)))
		return log__fail(EINVAL, "%s is damaged or cut short in its header, at byte %zu",
				 reader->name, reader->position);
	if (!found)
		return log__fail(EINVAL, "%s does not start with the header of a weft trace",
				 reader->name);
	if (first->format_version > TRACE_FORMAT_VERSION)
		return log__fail(
			EINVAL, "%s has format %" PRIu64 ", from weft %s; this weft reads up to %d",
			reader->name, first->format_version, first->weft_version,
			TRACE_FORMAT_VERSION);
	/* Format 1 has neither. */
	count = first->host_count = MAX(first->host_count, 1);
	if (!first->recording_id)
		first->recording_id = hash__bytes(first, sizeof(*first));
	if (count > MAX_HOSTS)
		return log__fail(E2BIG, "%s has %" PRIu64 " hosts, and the limit is %d",
				 reader->name, count, MAX_HOSTS);
	for (uint64_t host = 1; host < count && found > 0; host++)
		found = read_host(reader);
	return found ? MIN(found, 0)
		     : log__fail(EINVAL, "%s is damaged in its header, at byte %" PRIu64,
				 reader->name, reader->input_offset + reader->position);
}

const struct trace_header *file_reader__headers(const struct file_reader *reader)
{
	return reader->headers.items;
}

int file_reader__open(int fd, const char *name, struct file_reader **opened)
{
	struct file_reader *reader = calloc(1, sizeof(*reader));
	int error;

	if (!reader)
		return log__out_of_memory();
	reader->fd = fd;
	reader->name = name;
	error = read_headers(reader);
	if (error) {
		file_reader__close(reader);
		return error;
	}
	*opened = reader;
	return 0;
}

void file_reader__close(struct file_reader *reader)
{
	if (!reader)
		return;
	free_buffers(reader);
	vector__free(&reader->headers);
	free(reader);
}

static int take_body(struct file_reader *reader, Pf__ChunkHeader header, struct chunk *chunk)
{
	size_t header_size = reader->input_offset + reader->position - chunk->offset;
	int error;

	if (header.size > MAX_CHUNK_BYTES || header.codec > CODEC_ZSTD ||
	    header.host >= file_reader__headers(reader)->host_count)
		return -EBADMSG;
	/* The chunk's start is kept, to search on from if the body is damaged. */
	reader->position -= header_size;
	error = fill_window(reader, header_size + header.size);
	reader->position += header_size;
	if (error)
		return error;
	if (header.size > available(reader))
		return -ENODATA;
	chunk->body = (struct bytes){ reader->input.data + reader->position, header.size };
	chunk->codec = header.codec;
	chunk->place = (struct chunk_place){ header.watermark_ns, (uint16_t)header.host };
	if (chunk__checksum(chunk->body.data, chunk->body.size, chunk->place) != header.crc32)
		return -EBADMSG;
	reader->position += header.size;
	return 0;
}

/* Moves to the first chunk that starts after the position, or to the end. Returns 1 or 0. */
static int skip_to_marker(struct file_reader *reader)
{
	for (;;) {
		size_t skip = MARKER_OFFSET + 1, overlap = skip + sizeof(sync_marker);
		int error = fill_window(reader, PACKET_WINDOW);
		const uint8_t *at = reader->input.data + reader->position, *marker = NULL;

		if (error)
			return error;
		if (available(reader) > skip)
			marker = memmem(at + skip, available(reader) - skip, sync_marker,
					sizeof(sync_marker));
		if (marker) {
			reader->position += (size_t)(marker - at) - MARKER_OFFSET;
			return 1;
		}
		reader->position = reader->input.size - (reader->input_ended ? 0 : overlap);
		if (reader->input_ended)
			return 0;
	}
}

int file_reader__next(struct file_reader *reader, struct chunk *chunk)
{
	for (;;) {
		Pf__Packet *packet = NULL;
		int error = fill_window(reader, PACKET_WINDOW), found;

		if (error || !available(reader))
			return error;
		chunk->offset = reader->input_offset + reader->position;
		error = take_packet(reader, &packet);
		if (!error && packet->chunk)
			error = take_body(reader, *packet->chunk, chunk);
		else if (!error && packet->sequence_id == SEQUENCE_BANNER)
			continue;
		else if (!error)
			error = -EBADMSG;
		if (error != -EBADMSG && error != -ENODATA)
			return error ? error : CHUNK_FOUND;
		reader->position = chunk->offset - reader->input_offset;
		found = skip_to_marker(reader);
		if (found < 0)
			return found;
		return !found && error == -ENODATA ? CHUNK_TORN : CHUNK_DAMAGED;
	}
}
