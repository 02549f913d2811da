/* Picks the reader by the content of a file, whatever its name. */
#include <stdarg.h>
#include <stdio.h>

#include "file_kind.h"
#include "gsad/io/log.h"
#include "gsad/io/pasted.h"
#include "reader.h"

#define MAX_WARNINGS 100

static void log_text(void *context UNUSED, const char *text)
{
	log_warning("%s", text);
}

const struct warner log_warner = { .warn = log_text };

/* Topology files come last, since they claim whatever resembles one. */
static const struct format *const formats[] = {
	&snapshot_format, &db_csv_format, &lst_format, &port_list_format, &topology_format,
};

void load_blame(struct load *load)
{
	textfile_blame(textfile_name(load->file), MAX(textfile_line_number(load->file), 1), 0,
		       load->error);
}

void load_warn(struct load *load, const char *file, unsigned int line, const char *format, ...)
{
	struct error warning;
	va_list arguments;

	if (!load->warner || load->warnings == MAX_WARNINGS)
		return;
	va_start(arguments, format);
	vsnprintf(warning.text, sizeof(warning.text), format, arguments);
	va_end(arguments);
	if (++load->warnings == MAX_WARNINGS)
		error_format(&warning, "%s (further warnings are not shown)", warning.text);
	if (file)
		textfile_blame(file, line, 0, &warning);
	load->warner->warn(load->warner->context, warning.text);
}

int load_line(struct load *load, char **line)
{
	int status = textfile_read(load->file, line, load->error);

	if (status > 0 && ++load->lines > LOAD_MAX_LINES)
		return load_fail(load, "over the limit of %d lines", LOAD_MAX_LINES);
	return status;
}

int load_add_node(struct load *load, enum node_type type, uint8_t port_count,
		  struct fabric_node **node)
{
	if (load->fabric->node_count == FABRIC_MAX_NODES)
		return load_fail(load, "over the limit of %d nodes", FABRIC_MAX_NODES);
	load->ports += port_count;
	if (load->ports > FABRIC_MAX_PORTS)
		return load_fail(load, "over the limit of %d ports in all", FABRIC_MAX_PORTS);
	*node = fabric_add_node(load->fabric, type, port_count);
	return *node ? 0 : error_no_memory(load->error);
}

void load_set_origin(struct load *load, const struct fabric_node *node, uint64_t port_guid)
{
	const struct fabric_port *chosen = &node->ports[!fabric_is_switch(node)];

	fabric_for_each_end_port(port, node)
		if (port->peer_port &&
		    (!chosen->peer_port || (port_guid && port->guid == port_guid)))
			chosen = port;
	load->fabric->origin = node->index;
	load->fabric->origin_port = chosen->number;
	load->has_origin = true;
}

static const struct fabric_node *first_adapter(const struct fabric *fabric)
{
	fabric_for_each_node(node, fabric)
		if (node->type == NODE_ADAPTER)
			return node;
	return fabric->nodes;
}

static const struct format *format_of(const char *line)
{
	char copy[TEXTFILE_MAX_LINE + 1];

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		memcpy(copy, line, strlen(line) + 1);
		if (formats[i]->claims(pasted_tidy(copy)))
			return formats[i];
	}
	return NULL;
}

static int read_file(struct load *load)
{
	const struct file_kind *kind = NULL;
	char *line;
	int status = 0;

	while (!load->format && (status = load_line(load, &line)) > 0) {
		load->format = format_of(line);
		kind = kind ? kind : file_kind_of(line);
	}
	if (load->format) {
		textfile_unread(load->file);
		load->lines--;
		status = load->format->read(load);
	}
	/* A terminal's log may have anything before its dump, so the kind counts only now. */
	if (!load->fabric->node_count && kind && kind->instead)
		return error_set(load->error, EINVAL, "%s: this is %s; %s",
				 textfile_name(load->file), kind->name, kind->instead);
	if (!status && !load->fabric->node_count)
		return load_fail(load,
				 "no node found; expected a snapshot, the output of "
				 "`ibnetdiscover`, a db_csv or .lst file, or an ibsim net file");
	return status;
}

static int load_file(struct load *load)
{
	int status = textfile_open(&load->file, load->path, LOAD_MAX_MIB * MEBIBYTE, load->error);

	if (status)
		return status;
	status = read_file(load);
	textfile_close(load->file);
	return status;
}

int fabric_load(struct fabric *fabric, const char *source, const struct warner *warner,
		struct error *error)
{
	struct load load = { .fabric = fabric, .path = source, .warner = warner, .error = error };
	int status;

	*fabric = (struct fabric){ 0 };
	status = shape_is_named(source) ? shape_build(&load) : load_file(&load);
	if (!status && !load.has_origin)
		load_set_origin(&load, first_adapter(fabric), 0);
	if (!status && fabric_index(fabric))
		status = error_no_memory(error);
	if (!status && load.format && load.format->takes_routes)
		status = route_tables_read(&load);
	if (status)
		fabric_free(fabric);
	return status;
}
