/* Refused MADs go to the log in hex, a few at a time and with their keys masked. */
#pragma once

#include "gsad/core/port.h"

struct mad_dump {
	struct port_tap tap;
	uint64_t interval_end;
	uint32_t dumped;
	uint64_t skipped;
};

/* It starts zeroed, and either may be repeated. A stopped one costs MADs nothing. */
void mad_dump_start(struct mad_dump *dump, struct core *core);
void mad_dump_stop(struct mad_dump *dump);
