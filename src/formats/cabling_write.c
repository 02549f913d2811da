#include <inttypes.h>

#include "cabling_columns.h"
#include "gsad/fabric/cabling.h"
#include "gsad/formats/write.h"
#include "gsad/io/pasted.h"
#include "gsad/util/escape.h"

/* A spreadsheet would run a cell that begins with one of the first four. '#' makes a comment. */
#define UNSAFE_STARTS "=+-@#"

/* By its name if that will find it again, and otherwise by its GUID. */
static void write_end(const struct directory *directory, const struct fabric_port *port)
{
	const struct fabric_node *node = fabric_node_of(directory->fabric, port);
	struct label label = node_label(node);
	char name[ESCAPED_SIZE(sizeof(label.text))], reread[sizeof(name)];
	struct cable_end end = { .port = port->number };

	escape_text(name, sizeof(name), label.text, sizeof(label.text));
	end.device = unescape_text(pasted_tidy(memcpy(reread, name, sizeof(name))));
	if (strchr(UNSAFE_STARTS, *end.device) || directory_find(directory, &end, NULL) != port)
		printf("0x%016" PRIx64, node->guid);
	else if (strpbrk(name, "\",;"))
		csv_fwrite(stdout, name, strlen(name));
	else
		fputs(name, stdout);
	printf(",%u", port->number);
}

/* A host's cable stands with its switch's, as someone at the rack would go through them. */
static bool lists_cable(const struct fabric *fabric, const struct fabric_port *port)
{
	bool is_switch = fabric_is_switch(fabric_node_of(fabric, port));

	if (!port->peer_port)
		return false;
	if (is_switch != fabric_is_switch(&fabric->nodes[port->peer]))
		return is_switch;
	return fabric_starts_link(port);
}

int cabling_write(const struct fabric *fabric)
{
	struct directory directory;
	int err = directory_build(&directory, fabric);

	for (enum cabling_column column = 0; !err && column < CABLING_COLUMNS; column++)
		printf("%s%c", cabling_headings[column], column == END_PORT ? '\n' : ',');
	fabric_for_each_node(node, fabric) {
		fabric_for_each_port(port, node) {
			if (err || !lists_cable(fabric, port))
				continue;
			write_end(&directory, port);
			putchar(',');
			write_end(&directory, fabric_peer(fabric, port));
			putchar('\n');
		}
	}
	directory_free(&directory);
	return err;
}
