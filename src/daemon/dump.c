/* FullPacketDump: refused MADs go to the log in hex, a few at a time and with keys masked. */
#include <inttypes.h>

#include "gsad/io/log.h"
#include "parts.h"

#define DUMPS_PER_INTERVAL 10
#define INTERVAL (10 * SECOND)
#define BYTES_PER_GROUP 8

struct dump {
	struct daemon *daemon;
	struct port_tap tap;
	uint64_t interval_end;
	uint32_t dumped;
	uint64_t skipped;
};

static bool may_dump(struct dump *dump)
{
	uint64_t now = timers_now(&dump->daemon->loop.timers);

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
	struct dump *dump = container_of(tap, struct dump, tap);
	char hex[3 * MAD_SIZE], *end = hex;
	alignas(8) uint8_t packet[MAD_SIZE];

	if (!why || !may_dump(dump))
		return;
	memcpy(packet, mad->data, MAD_SIZE);
	mad_mask_keys(packet, MAD_SIZE);
	for (size_t i = 0; i < MAD_SIZE; i++)
		end += sprintf(end, i % BYTES_PER_GROUP ? "%02x" : " %02x", packet[i]);
	log_warning("%s: refused a MAD (%s), peer LID %u:%s", port->name, why, mad->peer.lid, hex);
}

static void stop(void *state)
{
	list_remove(&((struct dump *)state)->tap.link);
}

/* Without a tap, MADs pay nothing for this. */
static void reload(void *state)
{
	struct dump *dump = state;

	stop(dump);
	if (dump->daemon->config.gsa.full_packet_dump)
		list_append(&dump->daemon->core.taps, &dump->tap.link);
}

static int start(void *state, struct daemon *daemon, struct error *error UNUSED)
{
	struct dump *dump = state;

	dump->daemon = daemon;
	dump->tap.see = see;
	list_init(&dump->tap.link);
	reload(dump);
	return 0;
}

const struct daemon_part dump_part = {
	.name = "packet dump",
	.modes = MODE_ANY,
	.state_size = sizeof(struct dump),
	.start = start,
	.stop = stop,
	.reload = reload,
};
