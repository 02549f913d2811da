#include <inttypes.h>
#include <unistd.h>
#include <zlib.h>

#include "gsad/formats/snapshot.h"
#include "gsad/io/replace.h"
#include "gsad/util/escape.h"
#include "snapshot.h"

static void write_parts(FILE *out, const char *name, uint64_t parts)
{
	const char *separator = "=";

	fprintf(out, " %s", name);
	for (unsigned int bit = 0; bit < PART_WORDS; bit++) {
		if (parts & BIT(bit)) {
			fprintf(out, "%s%s", separator, part_words[bit]);
			separator = ",";
		}
	}
}

static void write_member(FILE *out, const struct member *member, const void *object)
{
	const void *field = (const char *)object + member->offset;
	char text[ESCAPED_SIZE(NODE_DESCRIPTION_SIZE)];
	uint64_t value = member->kind == MEMBER_TEXT   ? 1
			 : member->kind == MEMBER_RATE ? ((const struct link_rate *)field)->width
						       : member_get(member, object);

	if (member->kind == MEMBER_REASON)
		fprintf(out, " %s=%s", member->name, reason_words[value]);
	else if (!value && !member->part)
		return;
	else if (member->kind == MEMBER_TEXT)
		fprintf(out, " %s=\"%s\"", member->name,
			escape_exactly(text, sizeof(text), field, NODE_DESCRIPTION_SIZE, "\""));
	else if (member->kind == MEMBER_RATE)
		fprintf(out, " %s=%s", member->name,
			link_rate_name(*(const struct link_rate *)field, text));
	else if (member->kind == MEMBER_PARTS)
		write_parts(out, member->name, value);
	else if (member->kind == MEMBER_HEX)
		fprintf(out, " %s=0x%" PRIx64, member->name, value);
	else
		fprintf(out, " %s=%" PRIu64, member->name, value);
}

static void write_object(FILE *out, const struct object *type, const void *object, uint16_t have)
{
	fputs(type->word, out);
	for (size_t i = 0; i < type->count; i++)
		if (!(type->members[i].part & ~have))
			write_member(out, &type->members[i], object);
	fputc('\n', out);
}

#define write_objects(out, type, items, count) \
	for (uint32_t i = 0; i < (count); i++) \
	write_object(out, type, &(items)[i], 0)

static void write_bytes(FILE *out, const char *start, const void *bytes, size_t count)
{
	static const char digits[] = "0123456789abcdef";

	fputs(start, out);
	for (const uint8_t *byte = bytes; count--; byte++) {
		fputc_unlocked(digits[*byte >> 4], out);
		fputc_unlocked(digits[*byte & 0xf], out);
	}
	fputc('\n', out);
}

static void write_words(FILE *out, const uint16_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		fprintf(out, "%04x", words[i]);
	fputc('\n', out);
}

static void write_lft(FILE *out, const struct fabric_node *node)
{
	unsigned int lid = 0;

	do {
		fprintf(out, "lft %u", lid);
		write_bytes(out, " ", node->lft_size ? node->lft + lid : NULL,
			    MIN(node->lft_size - lid, SNAPSHOT_LINE_BYTES));
		lid += SNAPSHOT_LINE_BYTES;
	} while (lid < node->lft_size);
}

static void write_mft(FILE *out, const struct fabric_node *node)
{
	size_t positions = fabric_mft_positions(node);
	unsigned int entry = 0;

	do {
		fprintf(out, "mft 0x%x ", LID_MULTICAST_BASE + entry);
		write_words(out, node->mft_size ? node->mft + entry * positions : NULL,
			    MIN(node->mft_size - entry, MFT_PER_BLOCK) * positions);
		entry += MFT_PER_BLOCK;
	} while (entry < node->mft_size);
}

static void write_counters(FILE *out, const struct counts *counts)
{
	fputs("counters", out);
	for (enum counter counter = 0; counter < MAIN_COUNTERS; counter++) {
		if (!(counts->present & BIT(counter)))
			fputs(" -", out);
		else if (!counts->values[counter])
			fputs(" 0", out);
		else
			fprintf(out, " %" PRIu64, counts->values[counter]);
		if (counts->saturated & BIT(counter))
			fputc('+', out);
	}
	fputc('\n', out);
}

static void write_port(FILE *out, const struct fabric_node *node, const struct fabric_port *port,
		       const struct counts *counts)
{
	write_object(out, &port_object, port, port->have);
	if (port->have & PART_PORT_INFO)
		write_bytes(out, "port_info ", port->info, SMP_DATA_SIZE);
	if (port->have & PART_PKEYS) {
		fputs("pkeys ", out);
		write_words(out, port->pkeys, port->pkey_count);
	}
	if (port->have & PART_SL2VL)
		write_bytes(out, "sl2vl ", port->sl2vl,
			    (port->sl2vl_varies ? node->port_count + 1U : 1) * (size_t)SL2VL_SIZE);
	if (counts)
		write_counters(out, counts);
}

static const struct counts *own_counts(const struct counter_source *source UNUSED,
				       const struct fabric_port *port)
{
	return port->have & PART_COUNTERS ? port->counters : NULL;
}

static const struct counter_source record_itself = { own_counts };

static void write_node(FILE *out, const struct fabric_node *node,
		       const struct counter_source *source)
{
	fputc('\n', out);
	write_object(out, &node_object, node, node->have);
	if (node->have & PART_SWITCH_INFO)
		write_bytes(out, "switch_info ", node->switch_info, SMP_DATA_SIZE);
	if (node->have & PART_LFT)
		write_lft(out, node);
	if (node->have & PART_MFT)
		write_mft(out, node);
	fabric_for_all_ports(port, node)
		if (port->have || port->guid || port->peer_port || port->state || port->lid)
			write_port(out, node, port, source->counts_of(source, port));
}

static void write_fabric(FILE *out, const struct fabric *fabric,
			 const struct counter_source *source)
{
	fprintf(out, SNAPSHOT_MAGIC " %d\n", SNAPSHOT_VERSION);
	write_object(out, &fabric_object, fabric, 0);
	fputs("columns", out);
	for (enum counter counter = 0; counter < MAIN_COUNTERS; counter++)
		fprintf(out, " %s", counter_name(counter));
	fputc('\n', out);
	fabric_for_each_node(node, fabric)
		write_node(out, node, source);
	fputc('\n', out);
	write_objects(out, &manager_object, fabric->managers, fabric->manager_count);
	write_objects(out, &gap_object, fabric->gaps, fabric->gap_count);
	write_objects(out, &member_object, fabric->members, fabric->member_count);
	write_objects(out, &path_object, fabric->paths, fabric->path_count);
	fputs("end\n", out);
}

void snapshot_write(FILE *out, const struct fabric *fabric)
{
	write_fabric(out, fabric, &record_itself);
}

static ssize_t write_packed(void *packer, const char *data, size_t size)
{
	return gzwrite(packer, data, (unsigned int)size);
}

static int close_packed(void *packer)
{
	return gzclose(packer) == Z_OK ? 0 : EOF;
}

/* Higher levels of compression take several times as long, and gain little. */
static FILE *open_stream(int fd, bool gzipped)
{
	const cookie_io_functions_t functions = { .write = write_packed, .close = close_packed };
	int own = dup(fd);
	gzFile packer = own < 0 ? NULL : gzdopen(own, gzipped ? "w3" : "wT");
	FILE *out = packer ? fopencookie(packer, "w", functions) : NULL;

	if (!out && packer)
		gzclose(packer);
	else if (!out && own >= 0)
		close(own);
	return out;
}

int snapshot_save_with(const struct fabric *fabric, const struct counter_source *source,
		       const char *path, struct error *error)
{
	const char *suffix = strrchr(path, '.');
	struct replacement replacement;
	bool failed = true;
	FILE *out;
	int err = replacement_open(&replacement, path, error);

	if (err)
		return err;
	out = open_stream(replacement.fd, suffix && !strcmp(suffix, ".gz"));
	if (out) {
		write_fabric(out, fabric, source);
		failed = ferror(out);
		failed |= fclose(out) != 0;
	}
	if (!failed)
		return replacement_commit(&replacement, error);
	err = error_set(error, EIO, "cannot write %s: %m", path);
	replacement_abandon(&replacement);
	return err;
}

int snapshot_save(const struct fabric *fabric, const char *path, struct error *error)
{
	return snapshot_save_with(fabric, &record_itself, path, error);
}
