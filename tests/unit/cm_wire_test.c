/* The layouts and the CM against messages that Linux sent. */
#include <arpa/inet.h>
#include <stdio.h>

#include "gsad/util/parse.h"
#include "support/cm_rig.h"
#include "support/test.h"

struct vector {
	uint8_t header[MAD_HEADER_SIZE];
	uint8_t message[CM_MESSAGE_SIZE];
};

static struct vector load(const char *name)
{
	char path[64], digits[] = "0x00";
	struct vector vector;
	uint64_t byte;
	FILE *file;

	snprintf(path, sizeof(path), "tests/data/cm/%s.hex", name);
	file = fopen(path, "r");
	assert_non_null(file);
	for (size_t i = 0; i < sizeof(vector); i++) {
		assert_int_equal(fscanf(file, "%2s", digits + 2), 1);
		assert_int_equal(parse_number(digits, UINT8_MAX, &byte), 0);
		((uint8_t *)&vector)[i] = (uint8_t)byte;
	}
	fclose(file);
	return vector;
}

static struct in6_addr address(const char *text)
{
	struct in6_addr result;

	assert_int_equal(inet_pton(AF_INET6, text, &result), 1);
	return result;
}

TEST(test_req_of_rdma_client)
{
	struct in6_addr from = address("::ffff:192.0.2.1"), to = address("::ffff:192.0.2.2");
	uint8_t header[IP_CM_HEADER_SIZE] = { 0 };
	struct vector vector = load("req");
	const uint8_t *req = vector.message;

	assert_int_equal(cm_req_service_id(req), IP_CM_SERVICE(7471));
	assert_int_equal(cm_req_service_id(load("req_rping").message), IP_CM_SERVICE(7174));
	assert_int_equal(cm_req_ca_guid(req), 0x505400fffe000001);
	assert_int_equal(cm_req_qpn(req), 0x13);
	assert_int_equal(cm_req_psn(req), 0x7d0091);
	assert_int_equal(cm_req_responder_resources(req), 128);
	assert_int_equal(cm_req_initiator_depth(req), 128);
	assert_int_equal(cm_req_transport(req), CM_TRANSPORT_RC);
	assert_int_equal(cm_req_remote_response_time(req), 20);
	assert_int_equal(cm_req_local_response_time(req), 20);
	assert_int_equal(cm_req_max_retries(req), 15);
	assert_int_equal(cm_req_retry_count(req), 7);
	assert_int_equal(cm_req_rnr_retry_count(req), 7);
	assert_int_equal(cm_req_pkey(req), PKEY_DEFAULT);
	assert_int_equal(cm_req_mtu(req), MTU_1024);
	assert_int_equal(cm_req_remote_lid(req), LID_PERMISSIVE);
	assert_memory_equal(cm_req_local_gid(req), &from, GID_SIZE);
	assert_memory_equal(cm_req_remote_gid(req), &to, GID_SIZE);
	assert_int_equal(cm_req_flow_label(req), 0x75512);
	assert_int_equal(cm_req_hop_limit(req), 64);
	assert_int_equal(cm_req_subnet_local(req), 0);
	assert_int_equal(cm_req_ack_timeout(req), 19);

	assert_true(ip_cm_is_header(cm_req_private(req)));
	ip_cm_write_header(header, &from, 0xbfbd, &to);
	assert_memory_equal(header, cm_req_private(req), sizeof(header));
}

TEST(test_the_rest_of_a_connection)
{
	struct vector req = load("req"), rtu = load("rtu"), dreq = load("dreq"), rep = load("rep");

	assert_int_equal(cm_local_id(rtu.message), cm_req_local_id(req.message));
	assert_int_equal(cm_remote_id(rtu.message), 0xb0b0008a);
	assert_int_equal(cm_remote_id(dreq.message), 0xb0b0008a);
	assert_int_equal(cm_dreq_remote_qpn(dreq.message), 0x13);

	assert_int_equal(cm_rep_qpn(rep.message), 0x16);
	assert_int_equal(cm_rep_psn(rep.message), 0x1f9600);
	assert_int_equal(cm_rep_target_ack_delay(rep.message), 15);
	assert_int_equal(cm_rep_rnr_retry_count(rep.message), 7);
	assert_int_equal(cm_rep_ca_guid(rep.message), 0x505400fffe000001);
}

TEST(test_rejections)
{
	struct vector gid = load("rej_badgid"), gave_up = load("rej_on_abort");
	struct in6_addr own = address("fe80::5054:ff:fe00:1");

	assert_int_equal(cm_rej_reason(load("rej").message), CM_REASON_NO_LISTENER);
	assert_int_equal(cm_rej_reason(load("rej_noip").message), CM_REASON_CONSUMER);
	assert_int_equal(cm_rej_reason(gid.message), CM_REASON_INVALID_GID);
	assert_int_equal(cm_rej_info_length(gid.message), GID_SIZE);
	assert_memory_equal(cm_rej_gid(gid.message), &own, GID_SIZE);
	assert_int_equal(cm_rej_reason(gave_up.message), CM_REASON_TIMEOUT);
	assert_int_equal(cm_rej_subject(gave_up.message), CM_SUBJECT_OTHER);
	assert_int_equal(cm_rej_ca_guid(gave_up.message), 0x505400fffe000001);
	assert_string_equal(cm_reason_text(UINT16_MAX), "unknown reason");
}

static void ignore(struct cm_owner *owner UNUSED, enum cm_event event UNUSED,
		   const uint8_t *message UNUSED)
{
}

TEST(test_our_req_and_its_abandonment_are_the_kernels)
{
	struct vector req = load("req_ib_af_ib"), rej = load("rej_on_abort");
	struct cm_owner owner = { .event = ignore };
	struct cm_request request;
	struct cm_rig rig;

	assert_true(rig_start(&rig, 1));
	request = rig_request(&rig.client, 0x42);
	request.service_id = 0x13f1234;
	request.endpoint.psn = 0x16cdd1;
	request.response_time = 20;
	request.retries = 15;
	request.path.packet_life = 18;
	request.path.rate = 3;
	assert_int_equal(cm_connect(&rig.client.cm, &request, &owner), 0);
	cm_req_set_local_id(req.message, owner.connection->local_id);
	cm_req_set_rnr_retry_count(req.message, CM_RNR_RETRIES);
	assert_memory_equal(rig.client.last[UMAD_CM_ATTR_REQ], req.message, CM_MESSAGE_SIZE);

	cm_set_local_id(rej.message, owner.connection->local_id);
	cm_rej_set_ca_guid(rej.message, rig.client.local->node->guid);
	cm_abandon(&owner);
	assert_memory_equal(rig.client.last[UMAD_CM_ATTR_REJ], rej.message, CM_MESSAGE_SIZE);
	rig_stop(&rig);
}

/* Delivers the kernel's @name, with these IDs, and compares the answer with the kernel's. */
static void expect_answer(struct cm_rig *rig, const char *name, const char *answer_name,
			  uint16_t attribute)
{
	struct vector question = load(name), answer = load(answer_name);

	cm_set_local_id(question.message, cm_remote_id(answer.message));
	cm_set_remote_id(question.message, cm_local_id(answer.message));
	if (cm_rej_reason(answer.message) == CM_REASON_INVALID_GID)
		rig->server.local->guid = bits_get(cm_rej_gid(answer.message), 64, 64);
	rig_deliver(&rig->server, RIG_STRANGER, (const uint8_t *)&question, MAD_SIZE);
	assert_memory_equal(rig->server.last[attribute], answer.message, CM_MESSAGE_SIZE);
	assert_int_equal(rig->server.last_tid, bits_get(question.header, 64, 64));
}

TEST(test_our_answers_are_the_kernels)
{
	struct cm_listener listener = { .service_id = IP_CM_SERVICE(7471), .backlog = 1 };
	struct cm_rig rig;

	assert_true(rig_start(&rig, 1));
	expect_answer(&rig, "dreq", "drep", UMAD_CM_ATTR_DREP);
	/* The GID is wrong both times: the listener is looked up first. */
	expect_answer(&rig, "req", "rej", UMAD_CM_ATTR_REJ);
	assert_int_equal(cm_listen(&rig.server.cm, &listener), 0);
	expect_answer(&rig, "req", "rej_badgid", UMAD_CM_ATTR_REJ);
	rig_stop(&rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_req_of_rdma_client),
		cmocka_unit_test(test_the_rest_of_a_connection),
		cmocka_unit_test(test_rejections),
		cmocka_unit_test(test_our_req_and_its_abandonment_are_the_kernels),
		cmocka_unit_test(test_our_answers_are_the_kernels),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
