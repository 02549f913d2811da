#include "gsad/io/mad_dump.h"

#include <inttypes.h>
#include <stdio.h>

#include "gsad/io/log.h"

#define DUMPS_PER_INTERVAL 10
#define INTERVAL (10 * SECOND)
#define BYTES_PER_GROUP 8

static bool may_dump(struct mad_dump *dump, uint64_t now)
{
	if (now >= dump->interval_end) {
		if (dump->skipped)
			log_warning("%" PRIu64 " more refused MADs were not dumped", dump->skipped);
		dump->interval_end = now + INTERVAL;
		dump->dumped = 0;
		dump->skipped = 0;
	}
	if (dump->dumped < DUMPS_PER_INTERVAL) {
		dump->dumped++;
		return true;
	}
	dump->skipped++;
	return false;
}

static void see(struct port_tap *tap, const struct port *port, const struct mad *mad,
		enum tap_point point UNUSED, const char *why)
{
	struct mad_dump *dump = container_of(tap, struct mad_dump, tap);
	char hex[3 * MAD_SIZE], *end = hex;
	alignas(8) uint8_t packet[MAD_SIZE];

	if (!why || !may_dump(dump, port_now(port)))
		return;
	memcpy(packet, mad->data, MAD_SIZE);
	mad_mask_keys(packet, MAD_SIZE);
	for (size_t i = 0; i < MAD_SIZE; i++)
		end += sprintf(end, i % BYTES_PER_GROUP ? "%02x" : " %02x", packet[i]);
	log_warning("%s: refused a MAD (%s), peer LID %u:%s", port->name, why, mad->peer.lid, hex);
}

void mad_dump_start(struct mad_dump *dump, struct core *core)
{
	mad_dump_stop(dump);
	dump->tap.see = see;
	list_append(&core->taps, &dump->tap.link);
}

void mad_dump_stop(struct mad_dump *dump)
{
	if (dump->tap.see)
		list_remove(&dump->tap.link);
}
