/* A pcap file of ERF records, the one form in which Wireshark takes InfiniBand. */
#include <fcntl.h>
#include <pcap/pcap.h>
#include <sys/stat.h>
#include <unistd.h>

#include "frames.h"
#include "gsad/io/log.h"

#define ERF_TYPE_INFINIBAND 21
#define ERF_VARYING_LENGTH 0x04
#define ERF_INTERFACE_OUTBOUND 0x01

static const struct cli_option option_keys = {
	"keys",
	.help = "leave the keys in the packets, and make FILE private",
};

struct erf_record {
	__le64 time; /* seconds, with 32 bits after the point */
	uint8_t type;
	uint8_t flags;
	__be16 record_length;
	__be16 lost_before;
	__be16 wire_length;
	uint8_t packet[PACKET_MAX_SIZE];
};

struct writer {
	struct frame_reader reader;
	const char *path; /* NULL for standard output */
	bool secret;
	pcap_t *pcap;
	pcap_dumper_t *dumper;
};

static int fail(struct writer *writer)
{
	return error_set(&writer->reader.call.error, EIO, "cannot write %s: %m",
			 writer->path ?: "the output");
}

/* A file that is there already would keep its mode. */
static bool make_private(int fd)
{
	struct stat status;

	return !fstat(fd, &status) &&
	       (!S_ISREG(status.st_mode) || !fchmod(fd, status.st_mode & S_IRWXU));
}

static FILE *open_output(const struct writer *writer)
{
	mode_t mode = writer->secret ? S_IRUSR | S_IWUSR : DEFFILEMODE;
	int fd = writer->path ? open(writer->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode)
			      : dup(STDOUT_FILENO);
	bool usable = fd >= 0 && (!writer->secret || !writer->path || make_private(fd));
	FILE *file = usable ? fdopen(fd, "w") : NULL;

	if (!file && fd >= 0)
		close(fd);
	return file;
}

/* Not before now, so that a mistyped option costs nobody their last capture. */
static int begin(struct frame_reader *reader)
{
	struct writer *writer = container_of(reader, struct writer, reader);
	FILE *file;

	writer->pcap = pcap_open_dead(DLT_ERF, sizeof(struct erf_record));
	file = writer->pcap ? open_output(writer) : NULL;
	writer->dumper = file ? pcap_dump_fopen(writer->pcap, file) : NULL;
	return writer->dumper ? 0 : fail(writer);
}

static void write_frame(struct frame_reader *reader, const uint8_t *frame)
{
	const struct writer *writer = container_of(reader, struct writer, reader);
	uint64_t seconds = frame_time(frame) / SECOND, fraction = frame_time(frame) % SECOND;
	uint16_t size = frame_packet_size(frame);
	uint16_t length = (uint16_t)(offsetof(struct erf_record, packet) + size);
	const struct pcap_pkthdr header = {
		.ts = { (time_t)seconds, (suseconds_t)(fraction / MICROSECOND) },
		.caplen = length,
		.len = length,
	};
	struct erf_record record = {
		.time = htole64(seconds << 32 | (fraction << 32) / SECOND),
		.type = ERF_TYPE_INFINIBAND,
		.flags = ERF_VARYING_LENGTH |
			 (frame_event(frame) == FRAME_SENT ? ERF_INTERFACE_OUTBOUND : 0),
		.record_length = htobe16(length),
		.lost_before = htobe16((uint16_t)MIN(frame_lost_before(frame), UINT16_MAX)),
		.wire_length = htobe16(size),
	};

	memcpy(record.packet, frame_packet(frame), size);
	pcap_dump((u_char *)writer->dumper, &header, (const u_char *)&record);
}

static int flush(struct frame_reader *reader)
{
	struct writer *writer = container_of(reader, struct writer, reader);

	return pcap_dump_flush(writer->dumper) || ferror(pcap_dump_file(writer->dumper))
		       ? fail(writer)
		       : 0;
}

static int run(const struct cli_line *line)
{
	struct writer writer = {
		.reader = { .begin = begin, .frame = write_frame, .flush = flush },
		.path = strcmp(line->arguments[0], "-") != 0 ? line->arguments[0] : NULL,
		.secret = cli_given(line, &option_keys),
	};
	int status;

	if (!writer.path && isatty(STDOUT_FILENO)) {
		log_error("a capture is binary: pipe it to `tshark -r -`, or use `gsactl trace`");
		return EXIT_USAGE;
	}
	status = frames_read(
		&writer.reader, line,
		json_of({ "segments", json_true() }, { "keys", json_boolean(writer.secret) }));

	if (format_of(line) != OUTPUT_TEXT && writer.path && writer.reader.call.result)
		output_result(OUTPUT_JSON, json_incref(writer.reader.call.result));
	json_decref(writer.reader.call.result);
	if (writer.dumper)
		pcap_dump_close(writer.dumper);
	if (writer.pcap)
		pcap_close(writer.pcap);
	return status;
}

const struct gsactl_command gsactl_capture = {
	.cli = {
		.name = "capture",
		.arguments = "FILE",
		.summary = "write MADs to a pcap file",
		.details = "Runs until it is stopped. The FILE - is standard output. Keys are "
			   "zeroed. A reader that is too slow loses packets, and is told how many.",
		.example = "gsactl capture --class sa sa.pcap\n"
			   "gsactl capture - | tshark -r -",
		.options = CLI_OPTIONS(&option_nodes, &option_classes, &option_keys),
	},
	.run = run,
};
