/* FullPacketDump: refused MADs go to the log in hex, a few at a time and with keys masked. */
#include <inttypes.h>
#include <stdlib.h>

#include "gsad/io/log.h"
#include "parts.h"

#define DUMPS_PER_INTERVAL 10
#define INTERVAL (10 * SECOND)
#define BYTES_PER_GROUP 8

struct dump {
	struct daemon *daemon;
	struct list taps;
	uint64_t interval_end;
	uint32_t dumped;
	uint64_t skipped;
};

struct dump_tap {
	struct list link;
	struct dump *dump;
	struct port *port;
	struct port_tap tap;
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

static void see(struct port_tap *port_tap, const struct mad *mad, enum tap_point point,
		const char *why)
{
	struct dump_tap *tap = container_of(port_tap, struct dump_tap, tap);
	char hex[3 * MAD_SIZE], *end = hex;
	alignas(8) uint8_t packet[MAD_SIZE];

	if (point != TAP_REFUSED || !tap->dump->daemon->config.gsa.full_packet_dump ||
	    !may_dump(tap->dump))
		return;
	memcpy(packet, mad->data, MAD_SIZE);
	mad_mask_keys(packet, MAD_SIZE);
	for (size_t i = 0; i < MAD_SIZE; i++)
		end += sprintf(end, i % BYTES_PER_GROUP ? "%02x" : " %02x", packet[i]);
	log_warning("%s: refused a MAD (%s), peer LID %u:%s", tap->port->name, why, mad->peer.lid,
		    hex);
}

static void port_added(void *state, struct port *port)
{
	struct dump_tap *tap = malloc(sizeof(*tap));
	struct dump *dump = state;

	if (!tap) {
		log_warning("%s: out of memory, so FullPacketDump has no effect here", port->name);
		return;
	}
	*tap = (struct dump_tap){ .dump = dump, .port = port, .tap.see = see };
	list_append(&dump->taps, &tap->link);
	list_append(&port->taps, &tap->tap.link);
}

static void port_removed(void *state, struct port *port)
{
	struct dump *dump = state;
	struct dump_tap *tap;

	list_for_each_safe(tap, &dump->taps, link) {
		if (tap->port != port)
			continue;
		list_remove(&tap->tap.link);
		list_remove(&tap->link);
		free(tap);
	}
}

static int start(void *state, struct daemon *daemon, struct error *error UNUSED)
{
	struct dump *dump = state;

	dump->daemon = daemon;
	list_init(&dump->taps);
	return 0;
}

const struct daemon_part dump_part = {
	.name = "packet dump",
	.modes = MODE_ANY,
	.state_size = sizeof(struct dump),
	.start = start,
	.port_added = port_added,
	.port_removed = port_removed,
};
