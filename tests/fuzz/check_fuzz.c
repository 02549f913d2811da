/*
 * Files of accepted findings; and the checks, diff and the reports, on a small fabric that the
 * input has damaged.
 */
#include "fuzz/input.h"
#include "fuzz/message.h"
#include "gsad/check/diff.h"
#include "gsad/formats/accepted.h"
#include "gsad/formats/findings.h"
#include "gsad/formats/load.h"
#include "support/scratch.h"

static struct fabric_port *take_port(struct input *input, const struct fabric *fabric)
{
	struct fabric_node *node = &fabric->nodes[take_byte(input) % fabric->node_count];

	return &node->ports[1 + take_byte(input) % node->port_count];
}

static void unplug(const struct fabric *fabric, struct fabric_port *port)
{
	if (port->peer_port)
		fabric_peer(fabric, port)->peer_port = 0;
	port->peer_port = 0;
	port->state = PORT_DOWN;
}

static void recable(struct input *input, const struct fabric *fabric, struct fabric_port *port)
{
	struct fabric_port *other = take_port(input, fabric);

	unplug(fabric, port);
	unplug(fabric, other);
	if (port != other)
		fabric_connect(port, other,
			       (struct link_rate){ WIDTH_4X, take_byte(input) % SPEED_COUNT });
}

static void count(struct input *input, struct fabric_port *port)
{
	enum counter counter = take_byte(input) % MAIN_COUNTERS;

	if (!port->counters)
		port->counters = calloc(1, sizeof(*port->counters));
	if (port->counters)
		counts_set(port->counters, counter, BIT(take_byte(input) % 64),
			   counter_ceiling(counter));
}

static void configure(struct input *input, struct fabric *fabric, struct fabric_port *port)
{
	uint8_t info[MAD_SIZE] = { 0 };

	port_info_set_state(info, PORT_ACTIVE);
	take_patches(input, info);
	fabric_set_port_info(fabric, fabric_end_port(fabric, port), info);
	fabric_set_port_info(fabric, port, info);
	fabric_set_pkey(port, 0, take_word(input));
}

static void relabel(struct input *input, struct fabric_node *node)
{
	node->guid += take_byte(input);
	node->firmware.major = take_byte(input);
	node->have |= PART_FIRMWARE;
	for (size_t i = 0; i < 4; i++)
		node->description[i] = (char)take_byte(input);
}

static void damage(struct input *input, struct fabric *fabric)
{
	struct fabric_port *port = take_port(input, fabric);
	uint8_t choice = take_byte(input), detail = choice / 8;

	if (choice % 8 == 0)
		recable(input, fabric, port);
	else if (choice % 8 == 1)
		unplug(fabric, port);
	else if (choice % 8 <= 3)
		count(input, port);
	else if (choice % 8 == 4)
		configure(input, fabric, port);
	else if (choice % 8 == 5)
		relabel(input, fabric_node_of(fabric, port));
	else if (choice % 8 == 6)
		fabric_add_gap(fabric, (struct fabric_gap){
					       port->node, port->number, .part = 1 << detail % 13,
					       .reason = take_byte(input) % GAP_REASONS });
	else
		fabric_add_manager(fabric,
				   (struct fabric_manager){ port->node,
							    fabric_end_port(fabric, port)->number,
							    .state = detail % 4 });
}

static void require_clean_reports(const struct fabric *fabric, const struct check_result *result)
{
	json_t *report = findings_json(fabric, result, 0);
	char *text, *rest;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	require(out && (report || fuzz_starved));
	findings_print(out, report, true);
	findings_write_page(out, fabric, &result->findings, report);
	require(!fclose(out));
	for (rest = text; rest;) {
		const char *line = strsep(&rest, "\n");

		for (const char *next = line; *next; next++)
			require((uint8_t)*next >= ' ');
	}
	free(text);
	json_decref(report);
}

static void require_acceptance(struct findings *findings)
{
	const char *path = scratch_text("");
	struct accepted accepted;
	struct error error;

	require(!accepted_append(path, findings, &error));
	if (!accepted_read(&accepted, path, &error))
		accepted_remove(&accepted, findings);
	require(fuzz_starved || !findings->count);
	accepted_free(&accepted);
}

static void judge(const struct check_input *input, const struct fabric *before)
{
	struct findings changes = { 0 };
	struct check_result result;

	if (!check_fabric(input, &result)) {
		require_clean_reports(input->fabric, &result);
		require_acceptance(&result.findings);
	}
	check_result_free(&result);
	diff_fabrics(before, input->fabric, &changes);
	findings_free(&changes);
}

static void run_script(struct input *input)
{
	static const char *const shapes[] = { "fat-tree:2,4", "fat-tree:3,4", "torus:3,2,1" };
	uint8_t choice = take_byte(input);
	const char *shape = shapes[choice / 4 % ARRAY_SIZE(shapes)];
	struct fabric fabrics[2] = { 0 };
	struct error error;

	if (!fabric_load(&fabrics[0], shape, NULL, &error) &&
	    !fabric_load(&fabrics[1], shape, NULL, &error)) {
		while (input->left)
			damage(input, &fabrics[take_byte(input) % 2]);
		fabrics[0].taken_at = SECOND;
		fabrics[1].taken_at = 2 * SECOND;
		fabrics[1].have |= PART_PORT_INFO | PART_COUNTERS | PART_PKEYS | PART_FIRMWARE;
		if (!fabric_index(&fabrics[0]) && !fabric_index(&fabrics[1]))
			judge(&(struct check_input){ .fabric = &fabrics[1],
						     .earlier = choice & 1 ? &fabrics[0] : NULL,
						     .baseline = choice & 2 ? &fabrics[0] : NULL },
			      &fabrics[0]);
	}
	fabric_free(&fabrics[0]);
	fabric_free(&fabrics[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct accepted accepted;
	struct error error;

	if (accepted_read(&accepted, scratch_file(data, size), &error))
		require_clean(error.text);
	accepted_free(&accepted);
	run_script(&(struct input){ data, size });
	return 0;
}
