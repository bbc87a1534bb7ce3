#include "symbols/usdt_notes.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "symbols/elf_sections.h"

#define NT_STAPSDT 3

/* Three addresses, then three strings. */
static bool parse_note(const char *at, size_t size, uint64_t real_base, struct usdt_note *note)
{
	const char **strings[] = { &note->provider, &note->name, &note->arguments };
	const char *end = at + size;
	struct {
		uint64_t probe, base, semaphore;
	} addresses;
	uint64_t shift;

	if (size < sizeof(addresses))
		return false;
	memcpy(&addresses, at, sizeof(addresses));
	at += sizeof(addresses);
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++) {
		*strings[i] = at;
		at = memchr(at, '\0', (size_t)(end - at));
		if (!at)
			return false;
		at++;
	}
	/* Prelinking moves the code and leaves the notes as they were. */
	shift = real_base && addresses.base ? real_base - addresses.base : 0;
	note->address = addresses.probe + shift;
	note->semaphore = addresses.semaphore ? addresses.semaphore + shift : 0;
	return true;
}

int usdt_notes__read(struct binary *binary, struct usdt_note_vector *notes)
{
	GElf_Shdr header;
	uint64_t base =
		elf_sections__find(binary->elf, ".stapsdt.base", &header) ? header.sh_addr : 0;
	Elf_Scn *section = elf_sections__find(binary->elf, ".note.stapsdt", &header);
	Elf_Data *data = section && binary__is_native(binary) ? elf_getdata(section, NULL) : NULL;
	size_t at = 0, name_at, body_at;
	GElf_Nhdr head;

	while (data && (at = gelf_getnote(data, at, &head, &name_at, &body_at))) {
		struct usdt_note note;

		if (head.n_type == NT_STAPSDT &&
		    parse_note((char *)data->d_buf + body_at, head.n_descsz, base, &note) &&
		    vector__append(notes, note))
			return log__out_of_memory();
	}
	return 0;
}
