#include "gsad/watch/exporter.h"

#include <stdlib.h>

#include "exporter_summary.h"
#include "gsad/io/json.h"

#define SLICE_LINES 384
#define BYTES_PER_MEGABIT 125000
#define DIGITS 20
#define GUID_DIGITS 16
/* Two names, and all else. */
#define LINE_SIZE (2 * METRICS_VALUE_SIZE + 256)

struct scraped_nodes {
	struct scraped_nodes **latest;
	uint64_t generation;
	size_t users;
	size_t count;
	uint64_t guids[];
};

struct exporter {
	struct metrics_source source;
	const struct watch *watch;
	uint64_t now;
	enum fabric_series series;
	struct metrics_page *page;
	size_t lines; /* in this slice */
	/* There are over a million lines: printf() would take longer than all else. */
	char line[LINE_SIZE];

	size_t step; /* the summary, the findings, and then each family */
	size_t next; /* a finding or a node */
	json_t *findings, *keys_written;
	struct scraped_nodes *nodes;
};

struct family {
	const char *name;
	const char *help;
	/* The line has the name and the labels guid and port, up to @end. */
	void (*write)(struct exporter *exporter, const struct family *family,
		      const struct fabric_port *port, char *end);
	enum counter counter;
	bool only_in_all;
};

static char *put_number(char *out, uint64_t value)
{
	char digits[DIGITS], *first = digits + DIGITS;

	do
		*--first = (char)('0' + value % 10);
	while (value /= 10);
	return mempcpy(out, first, (size_t)(digits + DIGITS - first));
}

static char *put_guid(char *out, uint64_t guid)
{
	out = stpcpy(out, "0x");
	for (int i = GUID_DIGITS - 1; i >= 0; i--, guid >>= 4)
		out[i] = "0123456789abcdef"[guid & 0xf];
	return out + GUID_DIGITS;
}

static void write_sample(struct exporter *exporter, char *end, const char *counter, uint64_t value)
{
	if (counter)
		end = stpcpy(stpcpy(stpcpy(end, ",counter=\""), counter), "\"");
	end = stpcpy(put_number(stpcpy(end, "} "), value), "\n");
	fwrite_unlocked(exporter->line, 1, (size_t)(end - exporter->line), exporter->page->out);
	exporter->lines++;
}

static void write_info(struct exporter *exporter, const struct family *family UNUSED,
		       const struct fabric_port *port, char *end)
{
	const struct fabric_node *node = &exporter->watch->fabric.nodes[port->node],
				 *peer = &exporter->watch->fabric.nodes[port->peer];

	end = metrics_put_value(stpcpy(end, ",node="), fabric_node_name(node));
	end = stpcpy(stpcpy(stpcpy(end, ",type=\""), node_type_name(node->type)), "\"");
	if (port->peer_port) {
		end = put_guid(stpcpy(end, ",peer_guid=\""), peer->guid);
		end = put_number(stpcpy(end, "\",peer_port=\""), port->peer_port);
		end = metrics_put_value(stpcpy(end, "\",peer_node="), fabric_node_name(peer));
	}
	write_sample(exporter, end, NULL, 1);
}

static void write_state(struct exporter *exporter, const struct family *family UNUSED,
			const struct fabric_port *port, char *end)
{
	write_sample(exporter, end, NULL, port->state);
}

static void write_rate(struct exporter *exporter, const struct family *family UNUSED,
		       const struct fabric_port *port, char *end)
{
	uint64_t mbps = port->state == PORT_DOWN ? 0 : link_rate_data_mbps(port->rate);

	write_sample(exporter, end, NULL, mbps * BYTES_PER_MEGABIT);
}

static void write_count(struct exporter *exporter, const struct watch_port *counted,
			enum counter counter, char *end, const char *label)
{
	if (counted && counted->totals.present & BIT(counter))
		write_sample(exporter, end, label, counts_shown(&counted->totals, counter));
}

static void write_counter(struct exporter *exporter, const struct family *family,
			  const struct fabric_port *port, char *end)
{
	write_count(exporter, watch_port(exporter->watch, port), family->counter, end, NULL);
}

/* A series that appeared only with its first error would hide that error from rate(). */
static void write_errors(struct exporter *exporter, const struct family *family UNUSED,
			 const struct fabric_port *port, char *end)
{
	const struct watch_port *counted = watch_port(exporter->watch, port);
	bool all = exporter->series == SERIES_ALL;
	uint64_t cable = 0;

	if (!counted)
		return;
	for (enum counter counter = 0; counter < MAIN_COUNTERS; counter++) {
		if (counter_table[counter].cause == CAUSE_CABLE)
			cable += counted->totals.values[counter];
		if (all ? counter < ERROR_COUNTERS || counter == COUNTER_FEC_UNCORRECTED
			: counter == COUNTER_LINK_DOWNED || counter == COUNTER_XMIT_DISCARDS)
			write_count(exporter, counted, counter, end, counter_table[counter].name);
	}
	if (!all)
		write_sample(exporter, end, "cable", cable);
}

static const struct family families[] = {
	{ "fabric_port_info", "A port's node and peer.", .write = write_info },
	{ "fabric_port_state", "1 Down, 2 Init, 3 Armed, 4 Active.", .write = write_state },
	{ "fabric_port_rate_bytes_per_second", "What the link can carry; 0 while it is down.",
	  .write = write_rate },
	{ "fabric_port_transmit_bytes_total", "Data sent.", write_counter,
	  .counter = COUNTER_XMIT_DATA },
	{ "fabric_port_receive_bytes_total", "Data received.", write_counter,
	  .counter = COUNTER_RCV_DATA },
	{ "fabric_port_transmit_packets_total", "Packets sent.", write_counter,
	  COUNTER_XMIT_PACKETS, .only_in_all = true },
	{ "fabric_port_receive_packets_total", "Packets received.", write_counter,
	  COUNTER_RCV_PACKETS, .only_in_all = true },
	{ "fabric_port_transmit_wait_total", "Ticks in which it had data and could not send.",
	  write_counter, .counter = COUNTER_XMIT_WAIT },
	{ "fabric_port_errors_total", "Errors, by counter.", .write = write_errors },
};

static void write_node(struct exporter *exporter, const struct family *family, uint64_t guid)
{
	const struct fabric_node *node = fabric_node_by_guid(&exporter->watch->fabric, guid);
	char *end = stpcpy(stpcpy(stpcpy(exporter->line, "gsad_"), family->name), "{guid=\"");

	if (!node || node->guid != guid)
		return;
	end = stpcpy(put_guid(end, guid), "\",port=\"");
	fabric_for_each_port(port, node) {
		if (port->state) /* an adapter's other port may be on another fabric */
			family->write(exporter, family, port,
				      stpcpy(put_number(end, port->number), "\""));
	}
}

/* These return true when their family is done. */

static bool write_family(struct exporter *exporter, const struct family *family)
{
	if (family->only_in_all && exporter->series != SERIES_ALL)
		return true;
	if (!exporter->next)
		metrics_family(exporter->page, family->name, family->help);
	while (exporter->next < exporter->nodes->count && exporter->lines < SLICE_LINES)
		write_node(exporter, family, exporter->nodes->guids[exporter->next++]);
	return exporter->next == exporter->nodes->count;
}

static bool write_findings(struct exporter *exporter)
{
	size_t count = json_array_size(exporter->findings);

	if (!exporter->next)
		exporter_begin_findings(exporter->page);
	for (; exporter->next < count && exporter->lines < SLICE_LINES; exporter->lines += 4) {
		const json_t *finding = json_array_get(exporter->findings, exporter->next++);
		const char *key = json_string_at(finding, "key");

		if (!json_object_get(exporter->keys_written, key))
			exporter_write_finding(finding, exporter->page);
		json_object_set_new(exporter->keys_written, key, json_true());
	}
	return exporter->next == count;
}

enum {
	STEP_SUMMARY,
	STEP_FINDINGS,
	STEP_FAMILIES
};

static bool write_slice(struct metrics_source *source, struct metrics_page *page)
{
	struct exporter *exporter = container_of(source, struct exporter, source);
	bool done = true;

	exporter->page = page;
	exporter->lines = 0;
	if (exporter->step == STEP_SUMMARY)
		exporter_write_summary(exporter->watch, exporter->now, page);
	else if (exporter->step == STEP_FINDINGS)
		done = write_findings(exporter);
	else
		done = write_family(exporter, &families[exporter->step - STEP_FAMILIES]);
	if (done) {
		exporter->step++;
		exporter->next = 0;
	}
	return exporter->step <
	       STEP_FAMILIES + (exporter->series == SERIES_SUMMARY ? 0 : ARRAY_SIZE(families));
}

static struct scraped_nodes *list_nodes(const struct watch *watch, struct scraped_nodes **latest)
{
	const struct fabric *fabric = &watch->fabric;
	struct scraped_nodes *nodes;

	if (*latest && (*latest)->generation == watch->generation)
		return *latest;
	nodes = malloc(sizeof(*nodes) + fabric->node_count * sizeof(*nodes->guids));
	if (!nodes)
		return NULL;
	*nodes = (struct scraped_nodes){ .latest = latest, .generation = watch->generation };
	/* Of two nodes with one GUID, only the first has series. */
	fabric_for_each_node(node, fabric)
		if (fabric_node_by_guid(fabric, node->guid) == node)
			nodes->guids[nodes->count++] = node->guid;
	*latest = nodes;
	return nodes;
}

static void close_exporter(struct metrics_source *source)
{
	struct exporter *exporter = container_of(source, struct exporter, source);
	struct scraped_nodes *nodes = exporter->nodes;

	if (!--nodes->users) {
		if (*nodes->latest == nodes)
			*nodes->latest = NULL;
		free(nodes);
	}
	json_decref(exporter->findings);
	json_decref(exporter->keys_written);
	free(exporter);
}

struct metrics_source *exporter_open(const struct watch *watch, struct scraped_nodes **latest,
				     uint64_t now)
{
	struct exporter *exporter = malloc(sizeof(*exporter));
	struct scraped_nodes *nodes = exporter ? list_nodes(watch, latest) : NULL;

	if (!nodes) {
		free(exporter);
		return NULL;
	}
	nodes->users++;
	*exporter = (struct exporter){
		.source = { write_slice, close_exporter },
		.watch = watch,
		.now = now,
		.series = watch->config->series,
		.findings = json_incref(json_object_get(watch->report, "findings")),
		.keys_written = json_object(),
		.nodes = nodes,
	};
	return &exporter->source;
}
