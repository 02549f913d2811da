/* The layouts and rates, against libibmad's and libibverbs' own tables. */
#include <errno.h>
#include <infiniband/mad.h>
#include <infiniband/umad_sa.h>
#include <infiniband/verbs.h>

#include "gsad/wire/notice.h"
#include "gsad/wire/pma.h"
#include "gsad/wire/smp.h"
#include "support/test.h"

#define ROOM 1024

/* Whether libibmad has a field of that label, on exactly the same bits. */
static bool libibmad_agrees(const struct field *field)
{
	uint8_t ours[ROOM] = { 0 }, ones[ROOM];

	memset(ones, 0xff, sizeof(ones));
	for (unsigned int bit = field->offset; bit < field->offset + field->width; bit++)
		bits_set(ours, bit, 1, 1);
	for (enum MAD_FIELDS id = IB_NO_FIELD + 1; id < IB_FIELD_LAST_; id++) {
		uint8_t theirs[ROOM] = { 0 };

		if (strcmp(mad_field_name(id), field->label) != 0)
			continue;
		/* It does not cut a number to its field. */
		if (field->width <= 32)
			mad_set_field(theirs, 0, id, UINT32_MAX >> (32 - field->width));
		else
			mad_encode_field(theirs, id, ones);
		if (!memcmp(ours, theirs, ROOM))
			return true;
	}
	return false;
}

/*
 * XDR's fields are newer than some libibmads, and its Notice is the SMP's short one. It puts the
 * narrow QP1Dropped on top of VL15Dropped; ours is where OpenSM has it.
 */
static bool is_exempt(const struct field *field)
{
	return !strncmp(field->name, "speed_ext2", strlen("speed_ext2")) ||
	       !strcmp(field->name, "issuer_gid") ||
	       field == &port_counters_layout.fields[port_counters_index_qp1_dropped];
}

TEST(layouts_match_libibmad)
{
	static const struct layout *const layouts[] = {
		&class_port_info_layout,
		&node_info_layout,
		&port_info_layout,
		&port_info_ext_layout,
		&mellanox_port_info_layout,
		&switch_info_layout,
		&sm_info_layout,
		&notice_layout,
		&notice_link_layout,
		&pma_select_layout,
		&port_counters_layout,
		&port_counters_ext_layout,
		&rcv_error_details_layout,
		&xmit_discard_details_layout,
		&speeds_counters_layout,
		&xmit_data_sl_layout,
		&rcv_data_sl_layout,
	};

	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		for (size_t j = 0; j < layouts[i]->count; j++) {
			const struct field *field = &layouts[i]->fields[j];

			if (!is_exempt(field) && !libibmad_agrees(field))
				fail_msg("%s.%s is not where libibmad has it", layouts[i]->name,
					 field->name);
		}
	}
}

TEST(accessors_keep_byte_order_and_neighbours)
{
	uint8_t info[SMP_DATA_SIZE];

	memset(info, 0xff, sizeof(info));
	port_info_set_lid(info, 0x1234);
	port_info_set_lmc(info, 0xfa);
	port_info_set_round_trip(info, 0xabcdef);
	assert_int_equal(mad_get_field(info, 0, IB_PORT_LID_F), 0x1234);
	assert_int_equal(mad_get_field(info, 0, IB_PORT_LMC_F), 2);
	assert_int_equal(mad_get_field(info, 0, IB_PORT_LINK_ROUND_TRIP_F), 0xabcdef);
	assert_int_equal(port_info_m_key_protection(info), 3);
	mad_set_field64(info, 0, IB_PORT_MKEY_F, 0x0102030405060708);
	assert_int_equal(port_info_m_key(info), 0x0102030405060708);
}

static uint8_t code_of(const char *name)
{
	struct link_rate rate;

	assert_int_equal(link_rate_parse(name, &rate), 0);
	return link_rate_code(rate);
}

TEST(links_have_the_codes_of_libibverbs)
{
	assert_int_equal(code_of("1xSDR"), IBV_RATE_2_5_GBPS);
	assert_int_equal(code_of("4xDDR"), IBV_RATE_20_GBPS);
	assert_int_equal(code_of("12xDDR"), IBV_RATE_60_GBPS);
	assert_int_equal(code_of("4xFDR10"), IBV_RATE_40_GBPS);
	assert_int_equal(code_of("fdr"), IBV_RATE_56_GBPS);
	assert_int_equal(code_of("2xFDR"), IBV_RATE_28_GBPS);
	assert_int_equal(code_of("2XHDR"), IBV_RATE_100_GBPS);
	assert_int_equal(code_of("4xHDR"), IBV_RATE_200_GBPS);
	assert_int_equal(code_of("4xNDR"), IBV_RATE_400_GBPS);
	assert_int_equal(code_of("4xXDR"), IBV_RATE_800_GBPS);
	assert_int_equal(code_of("8xXDR"), 25); /* Linux has it, and rdma-core not yet */
	assert_int_equal(rate_code_mbps(25), 1600000);
	assert_int_equal(code_of("12xXDR"), 25); /* the fastest that there is */
}

TEST(codes_rank_by_data_rate)
{
	static const uint8_t slowest_first[] = { 2, 5,	3,  11, 6,  4,	15, 19, 7,  8,	20, 12,
						 9, 10, 16, 13, 14, 17, 18, 21, 22, 23, 24, 25 };

	for (size_t i = 1; i < ARRAY_SIZE(slowest_first); i++)
		assert_true(rate_code_compare(slowest_first[i - 1], slowest_first[i]) < 0);
	assert_int_equal(rate_code_mbps(0), 0);
	assert_int_equal(rate_code_mbps(63), 0);
}

TEST(junk_is_no_rate)
{
	static const char *const junk[] = {
		"", "4x", "3xEDR", "04xEDR", "4EDR", "4xEDRx", "124xSDR"
	};
	struct link_rate rate;

	for (size_t i = 0; i < ARRAY_SIZE(junk); i++)
		assert_int_equal(link_rate_parse(junk[i], &rate), -EINVAL);
}

TEST(masking_hides_the_keys_of_smps)
{
	struct umad_smp smp = {
		.mgmt_class = UMAD_CLASS_SUBN_DIRECTED_ROUTE,
		.attr_id = htobe16(UMAD_SM_ATTR_PORT_INFO),
		.mkey = UINT64_MAX,
	};

	memset(smp.data, 0xff, sizeof(smp.data));
	mad_mask_keys((uint8_t *)&smp, sizeof(smp));
	assert_int_equal(smp.mkey, 0);
	assert_int_equal(port_info_m_key(smp.data), 0);
	assert_int_equal(port_info_gid_prefix(smp.data), UINT64_MAX);

	smp.attr_id = htobe16(UMAD_ATTR_NOTICE);
	notice_set_trap_number(smp.data, UMAD_SM_BAD_MKEY_TRAP);
	mad_mask_keys((uint8_t *)&smp, sizeof(smp));
	assert_int_equal(notice_mkey_key(smp.data), 0);
	assert_int_equal(notice_key_key(smp.data), 0);
	assert_int_equal(notice_mkey_lid(smp.data), UINT16_MAX);
}

static void mask_ones(uint8_t mad[static MAD_SIZE], uint8_t mgmt_class, uint16_t attribute)
{
	struct umad_hdr *header = memset(mad, 0xff, MAD_SIZE);

	header->mgmt_class = mgmt_class;
	header->attr_id = htobe16(attribute);
	mad_mask_keys(mad, MAD_SIZE);
}

TEST(masking_hides_the_keys_of_other_agents)
{
	_Alignas(8) uint8_t mad[MAD_SIZE];
	uint8_t *data = mad + IB_CC_DATA_OFFS;

	mask_ones(mad, IB_CC_CLASS, IB_CC_ATTR_CONGESTION_KEY_INFO);
	assert_int_equal(mad_get_field64(mad, 0, IB_CC_CCKEY_F), 0);
	assert_int_equal(mad_get_field64(data, 0, IB_CC_CONGESTION_KEY_INFO_CC_KEY_F), 0);
	mask_ones(mad, IB_CC_CLASS, IB_CC_ATTR_CONGESTION_INFO);
	assert_int_equal(data[0], 0xff);
	mask_ones(mad, IB_BOARD_MGMT_CLASS, IB_BM_ATTR_BKEYINFO);
	assert_int_equal(bits_get(mad + IB_BM_DATA_OFFS, 0, 64), 0);

	mask_ones(mad, IB_SA_CLASS, CLASS_PORT_INFO);
	data = mad + IB_SA_DATA_OFFS;
	assert_int_equal(mad_get_field(data, 0, IB_CPI_REDIRECT_PKEY_F), 0);
	assert_int_equal(mad_get_field(data, 0, IB_CPI_REDIRECT_QKEY_F), 0);
	assert_int_equal(mad_get_field(data, 0, IB_CPI_TRAP_PKEY_F), 0);
	assert_int_equal(mad_get_field(data, 0, IB_CPI_TRAP_QKEY_F), 0);
	assert_int_equal(mad_get_field(data, 0, IB_CPI_TRAP_LID_F), UINT16_MAX);
}

TEST(masking_leaves_nothing_of_what_vendors_define)
{
	static const uint8_t zeros[MAD_SIZE];
	static const struct {
		uint8_t mgmt_class;
		uint16_t attribute;
		size_t from, to;
	} cases[] = {
		{ 0x0a, 0x000d, MAD_HEADER_SIZE, MAD_SIZE },
		{ 0x0b, UMAD_ATTR_CLASS_PORT_INFO, MAD_HEADER_SIZE, MAD_SIZE },
		{ 0x22, 0x0010, MAD_HEADER_SIZE, MAD_SIZE },
		{ 0x30, 0x0010, IB_VENDOR_RANGE2_DATA_OFFS, MAD_SIZE },
		{ IB_VENDOR_OPENIB_PING_CLASS, 0, IB_VENDOR_RANGE2_DATA_OFFS, MAD_SIZE },
		{ IB_PERFORMANCE_CLASS, 0xff10, MAD_HEADER_SIZE, MAD_SIZE },
		{ IB_SMI_DIRECT_CLASS, 0xff10, IB_SMP_DATA_OFFS,
		  IB_SMP_DATA_OFFS + IB_SMP_DATA_SIZE },
	};
	_Alignas(8) uint8_t mad[MAD_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		mask_ones(mad, cases[i].mgmt_class, cases[i].attribute);
		assert_memory_equal(mad + cases[i].from, zeros, cases[i].to - cases[i].from);
		assert_int_equal(mad[cases[i].from - 1], 0xff);
	}
	assert_int_equal(mad[MAD_SIZE - 1], 0xff); /* the SMP's return path */

	mask_ones(mad, IB_VENDOR_OPENIB_PING_CLASS, 0);
	mad_set_field(mad, 0, IB_VEND2_OUI_F, IB_OPENIB_OUI);
	mad[IB_VENDOR_RANGE2_DATA_OFFS] = 'h';
	mad_mask_keys(mad, MAD_SIZE);
	assert_int_equal(mad[IB_VENDOR_RANGE2_DATA_OFFS], 'h');
}

TEST(masking_reaches_every_record_of_a_table)
{
	enum {
		STRIDE = 72,
		RECORDS = 5,
		PORT_INFO_AT = 4
	};
	_Alignas(8) uint8_t table[offsetof(struct umad_sa_packet, data) + RECORDS * STRIDE];
	struct umad_sa_packet *packet = (struct umad_sa_packet *)table;

	memset(table, 0xff, sizeof(table));
	packet->mad_hdr.mgmt_class = UMAD_CLASS_SUBN_ADM;
	packet->mad_hdr.attr_id = htobe16(UMAD_SA_ATTR_PORT_INFO_REC);
	packet->attr_offset = htobe16(STRIDE / 8);
	mad_mask_keys(table, sizeof(table));
	assert_int_equal(mad_get_field64(table, 0, IB_SA_MKEY_F), 0);
	for (size_t i = 0; i < RECORDS; i++) {
		const uint8_t *info =
			table + offsetof(struct umad_sa_packet, data) + i * STRIDE + PORT_INFO_AT;

		assert_int_equal(port_info_m_key(info), 0);
		assert_int_equal(port_info_lid(info), UINT16_MAX);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(layouts_match_libibmad),
		cmocka_unit_test(accessors_keep_byte_order_and_neighbours),
		cmocka_unit_test(links_have_the_codes_of_libibverbs),
		cmocka_unit_test(codes_rank_by_data_rate),
		cmocka_unit_test(junk_is_no_rate),
		cmocka_unit_test(masking_hides_the_keys_of_smps),
		cmocka_unit_test(masking_hides_the_keys_of_other_agents),
		cmocka_unit_test(masking_leaves_nothing_of_what_vendors_define),
		cmocka_unit_test(masking_reaches_every_record_of_a_table),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
