/* What the readers share. A new format is a `struct format`, and a row in load.c. */
#pragma once

#include "gsad/formats/load.h"
#include "gsad/io/textfile.h"

#define LOAD_MAX_MIB 128       /* unpacked, with the files that it includes */
#define LOAD_MAX_LINES 8388608 /* likewise */

/* Stock tools ask for FDR10 only of devices that they know, and these are two of them. */
#define DEVICE_QUANTUM 0xd2f0
#define DEVICE_CONNECTX6 0x101b

/* On failure the loader frees the record. */
struct load {
	struct fabric *fabric;
	const char *path;
	struct textfile *file; /* the one that is being read */
	const struct format *format;
	const struct warner *warner;
	struct error *error;
	bool has_origin; /* or else the loader takes the first adapter */
	uint32_t warnings, lines, ports;
};

struct format {
	/*
	 * Whether @line, a tidied copy that may be changed, shows the file to be of this format.
	 * The first line that any format claims decides, and is the first that read() gets.
	 */
	bool (*claims)(char *line);
	int (*read)(struct load *load);
	bool takes_routes; /* its tool writes them to another file */
};

extern const struct format snapshot_format, db_csv_format, lst_format, port_list_format,
	topology_format;

/* As textfile_read(), within the limit of lines. */
int load_line(struct load *load, char **line);

/* Sets the error to "file:line: cause" for the line last read, and gives -EINVAL. */
#define load_fail(load, ...) (error_format((load)->error, __VA_ARGS__), load_blame(load), -EINVAL)
void load_blame(struct load *load);

/* @file is NULL where there is no line to blame. */
void load_warn(struct load *load, const char *file, unsigned int line, const char *format, ...)
	PRINTF(4, 5);

/* As fabric_add_node(), within the limits of nodes and ports. */
int load_add_node(struct load *load, enum node_type type, uint8_t port_count,
		  struct fabric_node **node);

/* Makes @node the origin, at its cabled port with @port_guid or else at its first cabled one. */
void load_set_origin(struct load *load, const struct fabric_node *node, uint64_t port_guid);

/* Adds the routes from a file beside load->path, if there is one. The record is indexed. */
int route_tables_read(struct load *load);

bool shape_is_named(const char *source);
int shape_build(struct load *load);
