/* `gsactl capture`: a pcap file of ERF records, the one form in which Wireshark takes InfiniBand.
 */
#include <fcntl.h>
#include <pcap/pcap.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "frames.h"
#include "gsad/io/log.h"

#define ERF_TYPE_INFINIBAND 21
#define ERF_VARYING_LENGTH 0x04
#define ERF_INTERFACE_OUTBOUND 0x01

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

static bool fail(const struct writer *writer)
{
	log_error("cannot write %s: %m", writer->path ?: "the output");
	return false;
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
static bool begin(struct frame_reader *reader)
{
	struct writer *writer = container_of(reader, struct writer, reader);
	FILE *file;

	writer->pcap = pcap_open_dead(DLT_ERF, sizeof(struct erf_record));
	file = writer->pcap ? open_output(writer) : NULL;
	writer->dumper = file ? pcap_dump_fopen(writer->pcap, file) : NULL;
	return writer->dumper || fail(writer);
}

static bool write_frame(struct frame_reader *reader, const uint8_t *frame)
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
	return true;
}

static bool flush(struct frame_reader *reader)
{
	const struct writer *writer = container_of(reader, struct writer, reader);

	return (!pcap_dump_flush(writer->dumper) && !ferror(pcap_dump_file(writer->dumper))) ||
	       fail(writer);
}

int run_capture(const struct invocation *invocation)
{
	struct writer writer = { .reader = {
					 .begin = begin, .frame = write_frame, .flush = flush } };
	json_t *request = frames_request(invocation, 1);
	int status;

	if (!request)
		return refuse_usage(invocation);
	writer.path = invocation->argv[invocation->argc - 1];
	writer.secret = json_true_at(request, "keys");
	if (!strcmp(writer.path, "-"))
		writer.path = NULL;
	if (!writer.path && isatty(STDOUT_FILENO)) {
		log_error("a capture is binary: pipe it to `tshark -r -`, or use `gsactl trace`");
		json_decref(request);
		return EXIT_USAGE;
	}
	json_object_set_new(request, "segments", json_true());
	status = frames_read(&writer.reader, request);

	if (invocation->json && writer.path && writer.reader.totals)
		print_json(writer.reader.totals);
	json_decref(writer.reader.totals);
	if (writer.dumper)
		pcap_dump_close(writer.dumper);
	if (writer.pcap)
		pcap_close(writer.pcap);
	return status;
}
