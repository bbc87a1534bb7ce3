#include "symbols/mini_debug_info.h"

#include <lzma.h>

#include "base/util.h"

#define MAX_PACKED_BYTES (16 * MIB)
#define MAX_UNPACKED_BYTES (64 * MIB)
#define MAX_DECODER_BYTES (80 * MIB) /* enough for xz -9 */
#define STEP_BYTES (64 * KIB)

bool mini_debug_info__unpack(struct elf_reader *reader, struct buffer *file)
{
	CLEANUP(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
	AUTO_FREE uint8_t *packed = NULL;
	GElf_Shdr header;
	lzma_ret result;

	if (elf_reader__find(reader, ".gnu_debugdata", &header))
		packed = elf_reader__load(reader, &header, MAX_PACKED_BYTES);
	if (!packed)
		return false;
	result = lzma_stream_decoder(&stream, MAX_DECODER_BYTES, 0);
	stream.next_in = packed;
	stream.avail_in = header.sh_size;
	while (result == LZMA_OK && file->size < MAX_UNPACKED_BYTES &&
	       (stream.next_out = buffer__reserve(file, STEP_BYTES))) {
		stream.avail_out = STEP_BYTES;
		result = lzma_code(&stream, LZMA_FINISH);
		file->size = stream.total_out;
	}
	if (result != LZMA_STREAM_END)
		buffer__free(file);
	return result == LZMA_STREAM_END;
}
