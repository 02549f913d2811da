/* Path requests as the kernel words them, and as it might one day. */
#include "gsad/hw/path_netlink.h"

#include <netlink/attr.h>
#include <netlink/msg.h>
#include <rdma/rdma_netlink.h>

#include "support/test.h"

#define SEQUENCE 77
#define MANDATORY(type) (RDMA_NLA_F_MANDATORY | LS_NLA_TYPE_##type)
#define FUTURE_TYPE 200

static const uint8_t dgid[GID_SIZE] = { 0xfe, 0x80, [15] = 2 };
static const uint8_t sgid[GID_SIZE] = { 0xfe, 0x80, [15] = 1 };
static struct path_request request;

static struct nl_msg *message_for(uint8_t use)
{
	struct rdma_ls_resolve_header header = { "mlx5_0", 2, use };
	struct nl_msg *message = nlmsg_alloc();

	nlmsg_put(message, 0, SEQUENCE, RDMA_NL_GET_TYPE(RDMA_NL_LS, RDMA_NL_LS_OP_RESOLVE), 0,
		  NLM_F_REQUEST);
	nlmsg_append(message, &header, sizeof(header), NLMSG_ALIGNTO);
	nla_put(message, MANDATORY(DGID), GID_SIZE, dgid);
	nla_put(message, MANDATORY(SGID), GID_SIZE, sgid);
	return message;
}

static int parse(struct nl_msg *message)
{
	int err = path_request_parse(&request, nlmsg_hdr(message), nlmsg_hdr(message)->nlmsg_len);

	nlmsg_free(message);
	return err;
}

static int parse_with(int type, int length)
{
	struct nl_msg *message = message_for(LS_RESOLVE_PATH_USE_ALL);

	nla_put(message, type, length, dgid);
	return parse(message);
}

TEST(a_request_becomes_the_query_that_the_kernel_would_send)
{
	struct nl_msg *message = message_for(LS_RESOLVE_PATH_USE_ALL);
	const uint8_t *record = request.query.record;

	nla_put_u64(message, MANDATORY(SERVICE_ID), 0x0102030405060708);
	nla_put_u8(message, MANDATORY(TCLASS), 32);
	nla_put_u16(message, MANDATORY(PKEY), 0x8001);
	nla_put_u16(message, MANDATORY(QOS_CLASS), 0x123);
	assert_int_equal(parse(message), 0);

	assert_int_equal(request.sequence, SEQUENCE);
	assert_string_equal(request.device, "mlx5_0");
	assert_int_equal(request.port, 2);
	assert_int_equal(request.query.mask, 0x7c0f);
	assert_memory_equal(path_record_dgid(record), dgid, GID_SIZE);
	assert_memory_equal(path_record_sgid(record), sgid, GID_SIZE);
	assert_int_equal(path_record_service_id(record), 0x0102030405060708);
	assert_int_equal(path_record_traffic_class(record), 32);
	assert_int_equal(path_record_pkey(record), 0x8001);
	assert_int_equal(path_record_qos_class(record), 0x123);
	assert_true(path_record_reversible(record));
}

TEST(a_datagram_path_need_not_be_reversible)
{
	assert_int_equal(parse(message_for(LS_RESOLVE_PATH_USE_UNIDIRECTIONAL)), 0);
	assert_int_equal(request.query.mask, 0x100c);
}

TEST(what_is_not_understood_is_declined_unless_it_is_optional)
{
	assert_int_equal(parse_with(FUTURE_TYPE, 4), 0);
	assert_int_equal(parse_with(RDMA_NLA_F_MANDATORY | FUTURE_TYPE, 4), -EINVAL);
	assert_int_equal(parse_with(MANDATORY(PKEY), 1), -EINVAL);
	assert_int_equal(parse(message_for(LS_RESOLVE_PATH_USE_MAX)), -EINVAL);
}

TEST(a_request_that_is_cut_short_is_declined)
{
	struct nl_msg *message = message_for(LS_RESOLVE_PATH_USE_ALL);
	struct nlmsghdr *header = nlmsg_hdr(message);

	while (--header->nlmsg_len >= NLMSG_HDRLEN)
		assert_int_equal(path_request_parse(&request, header, header->nlmsg_len), -EINVAL);
	assert_int_equal(parse(message), -ENOMSG);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_request_becomes_the_query_that_the_kernel_would_send),
		cmocka_unit_test(a_datagram_path_need_not_be_reversible),
		cmocka_unit_test(what_is_not_understood_is_declined_unless_it_is_optional),
		cmocka_unit_test(a_request_that_is_cut_short_is_declined),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
