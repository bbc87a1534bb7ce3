#include "live/probes/disassembly.h"

#if defined(__x86_64__)

size_t disassembly__walk(const uint8_t *code, size_t size, uint64_t address,
			 disassembly_visitor *visit, void *context)
{
	size_t taken = 0;
	cs_insn *decoded;
	csh handle;

	if (cs_open(CS_ARCH_X86, CS_MODE_64, &handle) != CS_ERR_OK)
		return 0;
	cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
	decoded = cs_malloc(handle);
	while (decoded && cs_disasm_iter(handle, &code, &size, &address, decoded) &&
	       visit(context, handle, decoded))
		taken += decoded->size;
	if (decoded)
		cs_free(decoded, 1);
	cs_close(&handle);
	return taken;
}

#endif
