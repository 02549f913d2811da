/*
 * The benchmark's client: plain libibumad, so that the same program runs on gsad and on ibsim.
 *
 *   load smp|path WINDOW MILLISECONDS TOP_LID
 *
 * Keeps WINDOW requests in flight, about each LID from 1 to TOP_LID in turn: Get(PortInfo) to
 * that LID, or Get(PathRecord) to the SA. Prints the answers per second, their count, and with a
 * window of 1 the median and the longest round trip in microseconds. Any bad answer is fatal.
 *
 *   load idle DESCRIPTORS
 *
 * Opens that many, goes twice round each one's ring, prints a line, and waits to be killed.
 */
#include <err.h>
#include <infiniband/umad_sa.h>
#include <infiniband/umad_sm.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "gsad/attach/spin.h"
#include "gsad/util/macros.h"

#define TIMEOUT_MS 10000
#define IDLE_WARM_UP 512
#define IDLE_WINDOW 64

/* Round trips are counted in steps of 100 ns, up to 10 ms. */
#define HISTOGRAM_STEP 100
#define HISTOGRAM_SIZE 100000

/* PathRecord's fields and component mask. */
enum {
	PATH_DLID_OFFSET = 40,
	PATH_SLID_OFFSET = 42,
	PATH_BY_LIDS = 1 << 4 | 1 << 5,
};

struct buffer {
	uint8_t umad[sizeof(struct ib_user_mad)];
	struct umad_packet packet;
} __attribute__((aligned(8)));

struct load {
	int fd, agent;
	bool paths;
	uint16_t own_lid, sm_lid, top_lid;
	uint32_t sent, answered;
	uint64_t longest;
};

static uint32_t histogram[HISTOGRAM_SIZE];

static void load_open(struct load *load)
{
	umad_port_t port;

	load->fd = umad_open_port(NULL, UMAD_ANY_PORT);
	if (load->fd < 0 || umad_get_port(NULL, UMAD_ANY_PORT, &port))
		errx(EXIT_FAILURE, "cannot open a port");
	load->own_lid = (uint16_t)port.base_lid;
	load->sm_lid = (uint16_t)port.sm_lid;
	umad_release_port(&port);

	load->agent = load->paths ? umad_register(load->fd, UMAD_CLASS_SUBN_ADM,
						  UMAD_SA_CLASS_VERSION, 0, NULL)
				  : umad_register(load->fd, UMAD_CLASS_SUBN_LID_ROUTED, 1, 0, NULL);
	if (load->agent < 0)
		errx(EXIT_FAILURE, "cannot register");
}

static void put_lid(uint8_t *field, uint16_t lid)
{
	field[0] = (uint8_t)(lid >> 8);
	field[1] = (uint8_t)lid;
}

static void send_request(struct load *load)
{
	struct buffer buffer = { 0 };
	struct umad_sa_packet *query = umad_get_mad(&buffer);
	struct umad_hdr *header = &query->mad_hdr;
	uint16_t lid = (uint16_t)(load->sent % load->top_lid + 1);

	header->base_version = UMAD_BASE_VERSION;
	header->method = UMAD_METHOD_GET;
	header->tid = htobe64(++load->sent);
	if (load->paths) {
		header->mgmt_class = UMAD_CLASS_SUBN_ADM;
		header->class_version = UMAD_SA_CLASS_VERSION;
		header->attr_id = htobe16(UMAD_SA_ATTR_PATH_REC);
		query->comp_mask = htobe64(PATH_BY_LIDS);
		put_lid(query->data + PATH_DLID_OFFSET, lid);
		put_lid(query->data + PATH_SLID_OFFSET, load->own_lid);
		umad_set_addr(&buffer, load->sm_lid, 1, 0, (int)UMAD_QKEY);
	} else {
		header->mgmt_class = UMAD_CLASS_SUBN_LID_ROUTED;
		header->class_version = 1;
		header->attr_id = htobe16(UMAD_SM_ATTR_PORT_INFO);
		umad_set_addr(&buffer, lid, 0, 0, 0);
	}
	if (umad_send(load->fd, load->agent, &buffer, sizeof(buffer.packet), TIMEOUT_MS, 0))
		err(EXIT_FAILURE, "umad_send");
}

static void receive_answer(struct load *load)
{
	struct buffer buffer;
	const struct umad_hdr *header = umad_get_mad(&buffer);
	int length = sizeof(buffer.packet);

	if (umad_recv(load->fd, &buffer, &length, 2 * TIMEOUT_MS) < 0)
		err(EXIT_FAILURE, "umad_recv");
	if (umad_status(&buffer) || header->status || header->method != UMAD_METHOD_GET_RESP)
		errx(EXIT_FAILURE, "request %u failed: umad status %d, MAD status 0x%04x",
		     (uint32_t)be64toh(header->tid), umad_status(&buffer), be16toh(header->status));
	load->answered++;
}

static void run_window(struct load *load, uint32_t window, uint32_t count)
{
	while (count--) {
		while (load->sent - load->answered < window)
			send_request(load);
		receive_answer(load);
	}
}

static void drain(struct load *load)
{
	while (load->answered != load->sent)
		receive_answer(load);
}

static double median_round_trip(uint32_t count)
{
	uint32_t step = 0;

	for (uint32_t seen = histogram[0]; seen <= count / 2;)
		seen += histogram[++step];
	return (step + 0.5) * HISTOGRAM_STEP / MICROSECOND;
}

static void measure(struct load *load, uint32_t window, uint64_t duration)
{
	uint64_t start, now;

	load_open(load);
	for (start = now = monotonic_clock(); now - start < duration;) {
		uint64_t before = now;

		run_window(load, window, window);
		now = monotonic_clock();
		histogram[MIN((now - before) / HISTOGRAM_STEP, HISTOGRAM_SIZE - 1)]++;
		load->longest = MAX(load->longest, now - before);
	}
	printf("%.0f %u", (double)load->answered * SECOND / (double)(now - start), load->answered);
	if (window == 1)
		printf(" %.2f %.0f", median_round_trip(load->answered),
		       (double)load->longest / MICROSECOND);
	printf("\n");
	drain(load);
}

static void idle(uint32_t descriptors)
{
	while (descriptors--) {
		struct load load = { .top_lid = 1 };

		load_open(&load);
		run_window(&load, IDLE_WINDOW, IDLE_WARM_UP);
		drain(&load);
	}
	printf("idle\n");
	fflush(stdout);
	pause();
}

static uint32_t number(const char *text)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (*end || !value || value > UINT32_MAX)
		errx(EXIT_FAILURE, "\"%s\" is not a positive number", text);
	return (uint32_t)value;
}

int main(int argc, char **argv)
{
	struct load load = { .paths = argc > 1 && !strcmp(argv[1], "path") };

	if (argc == 3 && !strcmp(argv[1], "idle")) {
		idle(number(argv[2]));
	} else if (argc == 5 && (load.paths || !strcmp(argv[1], "smp"))) {
		load.top_lid = (uint16_t)number(argv[4]);
		measure(&load, number(argv[2]), number(argv[3]) * MILLISECOND);
	} else {
		errx(EXIT_FAILURE, "usage: load smp|path WINDOW MILLISECONDS TOP_LID, "
				   "or load idle DESCRIPTORS");
	}
	return EXIT_SUCCESS;
}
