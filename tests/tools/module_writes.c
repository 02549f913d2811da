/* Writes to /dev/ib_gsad what gsad never would. The kernel's log tells whether that did harm. */
#include <errno.h>
#include <fcntl.h>
#include <infiniband/umad_types.h>
#include <poll.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../kernel/abi.h"
#include "gsad/util/macros.h"
#include "gsad/util/random.h"
#include "support/test.h"

#define ROUNDS 20000

static const struct ib_gsad_adapter sound = {
	.header.type = IB_GSAD_ADAPTER,
	.version = IB_GSAD_VERSION,
	.identity = { .guid = 0x1234, .port_count = 2, .guid_count = 1, .pkey_count = 2 },
	.present = true,
	.ports[0] = { .guids = { 1 },
		      .pkeys = { 0xffff },
		      .lid = 1,
		      .state = 4,
		      .mtu = 5,
		      .max_mtu = 5 },
	.ports[1] = { .guids = { 2 },
		      .pkeys = { 0xffff },
		      .lid = 2,
		      .state = 4,
		      .mtu = 5,
		      .max_mtu = 5 },
};

static int fd;

static int put(const void *message, size_t size)
{
	return write(fd, message, size) < 0 ? errno : 0;
}

static void get(union ib_gsad_message *message)
{
	assert_int_equal(poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, -1), 1);
	assert_true(read(fd, message, sizeof(*message)) > 0);
}

/* The kernel's queries on the way are answered, with a failure. */
static void wait_for_phase(enum ib_gsad_phase phase)
{
	union ib_gsad_message message;

	do {
		get(&message);
		if (message.header.type == IB_GSAD_QUERY)
			assert_int_equal(put(&message, sizeof(message.query)), 0);
	} while (message.header.type != IB_GSAD_STATUS || message.status.phase < phase);
	assert_int_equal(message.status.phase, phase);
}

static void add(void)
{
	assert_int_equal(put(&sound, sizeof(sound)), 0);
	wait_for_phase(IB_GSAD_PRESENT);
}

static void take_away(void)
{
	struct ib_gsad_adapter adapter = sound;

	adapter.present = false;
	assert_int_equal(put(&adapter, sizeof(adapter)), 0);
	wait_for_phase(IB_GSAD_GONE);
}

static int open_device(void **state UNUSED)
{
	fd = open("/dev/" IB_GSAD_NAME, O_RDWR | O_CLOEXEC);
	return fd < 0;
}

static int close_device(void **state UNUSED)
{
	return close(fd);
}

#define EXPECT_REFUSAL(err, member, value)                             \
	do {                                                           \
		struct ib_gsad_adapter adapter = sound;                \
                                                                       \
		adapter.member = value;                                \
		assert_int_equal(put(&adapter, sizeof(adapter)), err); \
	} while (0)

TEST(a_bad_adapter_is_refused)
{
	union ib_gsad_message message = { .header = { IB_GSAD_PACKET, 1 } };
	void *unreadable = mmap(NULL, sizeof(sound), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_int_equal(put(&message, sizeof(message)), EINVAL);
	assert_int_equal(read(fd, &message, sizeof(message)), -1);
	assert_int_equal(put(unreadable, sizeof(sound)), EFAULT);
	assert_int_equal(put(&sound, sizeof(sound) - 1), EINVAL);
	EXPECT_REFUSAL(EPROTO, version, IB_GSAD_VERSION + 1);
	EXPECT_REFUSAL(ENOENT, present, false);
	EXPECT_REFUSAL(EINVAL, identity.port_count, 0);
	EXPECT_REFUSAL(EINVAL, identity.port_count, IB_GSAD_MAX_PORTS + 1);
	EXPECT_REFUSAL(EINVAL, identity.guid_count, IB_GSAD_MAX_GUIDS + 1);
	EXPECT_REFUSAL(EINVAL, identity.pkey_count, IB_GSAD_MAX_PKEYS + 1);
	EXPECT_REFUSAL(EINVAL, identity.vpd_size, 33);
	EXPECT_REFUSAL(EINVAL, identity.traits, IB_GSAD_ALL_TRAITS + 1);
	EXPECT_REFUSAL(EINVAL, identity.traits, IB_GSAD_NO_QP0 | IB_GSAD_NO_SA);
	EXPECT_REFUSAL(EINVAL, ports[1].state, 5);
	EXPECT_REFUSAL(EINVAL, ports[1].mtu, 6);
	EXPECT_REFUSAL(EINVAL, ports[1].lmc, 8);
}

TEST(an_adapter_has_one_descriptor)
{
	int first = fd;

	add();
	open_device(state);
	assert_int_equal(put(&sound, sizeof(sound)), EBUSY);
	close(first);
	EXPECT_REFUSAL(EEXIST, identity.port_count, 1);
	add();
	take_away();
}

TEST(a_bad_packet_is_refused)
{
	struct ib_gsad_packet packet = { .header = { IB_GSAD_PACKET, 3 } };

	add();
	assert_int_equal(put(&packet, IB_GSAD_PACKET_SIZE(IB_GSAD_MAD_SIZE)), EINVAL);
	packet.header.port = 2;
	assert_int_equal(put(&packet, IB_GSAD_PACKET_SIZE(0) - 1), EINVAL);
	assert_int_equal(put(&packet, IB_GSAD_PACKET_SIZE(IB_GSAD_MAD_SIZE + 1)), EINVAL);
	assert_int_equal(put(&packet, IB_GSAD_PACKET_SIZE(IB_GSAD_MAD_SIZE)), 0);
	packet.route.destination_qp = 1;
	assert_int_equal(put(&packet, IB_GSAD_PACKET_SIZE(IB_GSAD_MAD_SIZE)), EKEYREJECTED);
	packet.route.destination_qp = 1000;
	assert_int_equal(put(&packet, IB_GSAD_PACKET_SIZE(0)), ENXIO);
	take_away();
	assert_int_equal(put(&packet, IB_GSAD_PACKET_SIZE(0)), ENXIO);
}

/* The kernel answers a Get that no agent takes. */
static void ask(uint16_t port, unsigned int count)
{
	const struct umad_hdr header = {
		.base_version = UMAD_BASE_VERSION,
		.mgmt_class = UMAD_CLASS_VENDOR_RANGE1_START,
		.method = UMAD_METHOD_GET,
	};
	struct ib_gsad_packet packet = {
		.header = { IB_GSAD_PACKET, port },
		.route = { .source_qp = 1, .destination_qp = 1, .slid = 3 },
		.qkey = UMAD_QKEY,
	};

	memcpy(packet.payload, &header, sizeof(header));
	while (count--)
		assert_int_equal(put(&packet, IB_GSAD_PACKET_SIZE(IB_GSAD_MAD_SIZE)), 0);
}

/* Port 2 keeps the module's queue nearly full, and port 1 fills it. */
TEST(a_busy_sender_does_not_starve_one_that_waits)
{
	unsigned int answers[3] = { 0 };
	union ib_gsad_message message;

	add();
	ask(2, 200);
	ask(1, 400);
	while (answers[1] < 400 && answers[2] < 5000) {
		get(&message);
		if (message.header.type != IB_GSAD_PACKET || message.packet.route.dlid != 3)
			continue;
		answers[message.header.port]++;
		ask(2, message.header.port == 2);
	}
	take_away();
	assert_int_equal(answers[1], 400);
}

/* Nearly right, so that it gets past the first checks. Returns its size. */
static size_t make_up(union ib_gsad_message *message, struct random *random)
{
	uint64_t choice = random_next(random);
	size_t size = IB_GSAD_PACKET_SIZE(choice & 0x100 ? IB_GSAD_MAD_SIZE : choice >> 52);

	memset(message, 0, sizeof(*message));
	message->header.port = 1 + (choice >> 9 & 1);
	if (choice % 64 == 0) {
		message->adapter = sound;
		size = sizeof(sound);
	} else if (choice % 8 == 1) {
		message->header.type = IB_GSAD_VERDICT;
		size = sizeof(message->verdict);
	} else if (choice % 8 == 2) {
		message->header.type = IB_GSAD_QUERY;
		size = sizeof(message->query);
	} else {
		message->header.type = IB_GSAD_PACKET;
		message->packet.route.destination_qp =
			((uint32_t)(choice >> 10 & 3) - 1) & 0xffffff;
		message->packet.qkey = 0x80010000;
	}
	for (uint64_t left = choice >> 12 & 7; left; left--)
		((uint8_t *)message)[random_next(random) % size] = (uint8_t)random_next(random);
	return choice % 32 == 3 ? random_next(random) % sizeof(*message) : size;
}

TEST(random_messages_do_no_harm)
{
	struct random random = { 17 };
	union ib_gsad_message message;
	unsigned int taken = 0;

	add();
	for (unsigned int i = 0; i < ROUNDS; i++) {
		size_t size = make_up(&message, &random);

		if (message.header.type == IB_GSAD_ADAPTER)
			message.adapter.present = true;
		taken += !put(&message, size);
		while (read(fd, &message, sizeof(message)) > 0)
			continue;
	}
	assert_in_range(taken, ROUNDS / 10, ROUNDS - ROUNDS / 10);
	take_away();
}

#define ROW(name) cmocka_unit_test_setup_teardown(name, open_device, close_device)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ROW(a_bad_adapter_is_refused),	 ROW(an_adapter_has_one_descriptor),
		ROW(a_bad_packet_is_refused),	 ROW(a_busy_sender_does_not_starve_one_that_waits),
		ROW(random_messages_do_no_harm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
