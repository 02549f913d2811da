/*
 * The calls of libibverbs that no stock tool makes, against what libibumad says of the same port.
 * The first adapter's port 1 must be in partition 0x12.
 */
#include <errno.h>
#include <fcntl.h>
#include <infiniband/umad.h>
#include <infiniband/verbs.h>

#include "support/test.h"

static struct ibv_context *context;
static umad_port_t port;

/* A device that has been opened outlives its list. */
static int open_device(void **state)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);

	context = ibv_open_device(devices[0]);
	ibv_free_device_list(devices);
	*state = context;
	return umad_get_port(ibv_get_device_name(context->device), 1, &port);
}

static int close_device(void **state)
{
	return umad_release_port(&port) | ibv_close_device(*state);
}

TEST(pkeys_are_the_ports)
{
	__be16 pkey;

	assert_int_equal(ibv_query_pkey(context, 1, 1, &pkey), 0);
	assert_int_equal(be16toh(pkey), 0x8012);
	assert_int_equal(ibv_get_pkey_index(context, 1, pkey), 1);
	assert_int_equal(ibv_get_pkey_index(context, 1, htobe16(0x8013)), -1);
	assert_int_equal(ibv_query_pkey(context, 1, (int)port.pkeys_size, &pkey), -1);
	assert_int_equal(ibv_query_pkey(context, 1, -1, &pkey), -1);
	assert_int_equal(ibv_query_pkey(context, 2, 0, &pkey), -1);
}

TEST(gids_are_the_ports)
{
	struct ibv_gid_entry entry, table[4];
	struct ibv_port_attr attributes;

	assert_int_equal(ibv_query_gid_ex(context, 1, 0, &entry, 0), 0);
	assert_int_equal(entry.gid.global.subnet_prefix, port.gid_prefix);
	assert_int_equal(entry.gid.global.interface_id, port.port_guid);
	assert_int_equal(ibv_query_gid_table(context, table, 4, 0), 1);
	assert_memory_equal(&table[0], &entry, sizeof(entry));
	assert_int_equal(ibv_query_gid_table(context, table, 0, 0), -EINVAL);
	assert_int_equal(ibv_query_gid_ex(context, 1, 1, &entry, 0), ENODATA);

	assert_int_equal(ibv_query_port(context, 0, &attributes), EINVAL);
	assert_int_equal(ibv_query_port(context, 1, &attributes), 0);
	assert_int_equal(ibv_query_gid(context, 1, attributes.gid_tbl_len, &entry.gid), -1);
}

TEST(events_need_not_block)
{
	struct ibv_async_event event;

	assert_int_equal(fcntl(context->async_fd, F_SETFL, O_NONBLOCK), 0);
	assert_int_equal(ibv_get_async_event(context, &event), -1);
	assert_int_equal(errno, EAGAIN);
}

TEST(an_extended_queue_pair_is_refused)
{
	assert_null(ibv_create_qp_ex(context, &(struct ibv_qp_init_attr_ex){ 0 }));
	assert_int_equal(errno, EOPNOTSUPP);
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(pkeys_are_the_ports),
		cmocka_unit_test(gids_are_the_ports),
		cmocka_unit_test(events_need_not_block),
		cmocka_unit_test(an_extended_queue_pair_is_refused),
	};

	return cmocka_run_group_tests(tests, open_device, close_device) != 0;
}
