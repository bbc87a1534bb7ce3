#include "symbols/usdt_notes.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"

#define NT_STAPSDT 3

/* Three addresses, then three strings. */
static bool parse_note(const char *at, size_t size, uint64_t real_base, struct usdt_note *note)
{
	const char **strings[] = { &note->provider, &note->name, &note->arguments },
		   *end = at + size;
	uint64_t addresses[3], shift;

	if (size < sizeof(addresses))
		return false;
	memcpy(addresses, at, sizeof(addresses));
	at += sizeof(addresses);
	for (int i = 0; i < 3; i++) {
		*strings[i] = at;
		at = memchr(at, '\0', (size_t)(end - at));
		if (!at)
			return false;
		at++;
	}
	/* Prelinking moves the code and leaves the notes as they were. */
	shift = real_base && addresses[1] ? real_base - addresses[1] : 0;
	note->address = addresses[0] + shift;
	note->semaphore = addresses[2] ? addresses[2] + shift : 0;
	return true;
}

int usdt_notes__read(struct binary *binary, struct buffer *notes)
{
	GElf_Shdr header;
	uint64_t base = binary__section(binary->elf, ".stapsdt.base", &header) ? header.sh_addr : 0;
	Elf_Scn *section = binary__section(binary->elf, ".note.stapsdt", &header);
	Elf_Data *data = section && binary__is_native(binary) ? elf_getdata(section, NULL) : NULL;
	size_t at = 0, name_at, body_at;
	GElf_Nhdr head;

	while (data && (at = gelf_getnote(data, at, &head, &name_at, &body_at))) {
		struct usdt_note note;

		if (head.n_type == NT_STAPSDT &&
		    parse_note((char *)data->d_buf + body_at, head.n_descsz, base, &note) &&
		    buffer__append(notes, &note, sizeof(note)))
			return log__out_of_memory();
	}
	return 0;
}
