/* The SA's layouts against libibmad and rdma-core's headers. */
#include <infiniband/mad.h>

#include "gsad/util/random.h"
#include "gsad/wire/sa.h"
#include "support/test.h"

static uint8_t *noise(uint8_t data[static MAD_SIZE], uint64_t seed)
{
	struct random random = { seed };

	for (size_t i = 0; i < MAD_SIZE; i++)
		data[i] = (uint8_t)random_next(&random);
	return data;
}

#define ROW(record, name, theirs)                                      \
	{                                                              \
		&record##_layout.fields[record##_index_##name], theirs \
	}

TEST(test_fields_agree_with_libibmad)
{
	const struct {
		const struct field *ours;
		enum MAD_FIELDS theirs;
	} rows[] = {
		ROW(sa_header, sm_key, IB_SA_MKEY_F),
		ROW(sa_header, stride, IB_SA_ATTROFFS_F),
		ROW(sa_header, mask, IB_SA_COMPMASK_F),
		ROW(node_record, lid, IB_SA_NR_LID_F),
		ROW(node_record, node_type, IB_SA_NR_TYPE_F),
		ROW(node_record, port_guid, IB_SA_NR_PORT_GUID_F),
		ROW(node_record, vendor_id, IB_SA_NR_VENDORID_F),
		ROW(node_record, description, IB_SA_NR_NODEDESC_F),
		ROW(path_record, dgid, IB_SA_PR_DGID_F),
		ROW(path_record, sgid, IB_SA_PR_SGID_F),
		ROW(path_record, dlid, IB_SA_PR_DLID_F),
		ROW(path_record, slid, IB_SA_PR_SLID_F),
		ROW(path_record, path_count, IB_SA_PR_NPATH_F),
		ROW(path_record, sl, IB_SA_PR_SL_F),
		ROW(multipath_record, path_count, IB_SA_MP_NPATH_F),
		ROW(multipath_record, sgid_count, IB_SA_MP_NSRC_F),
		ROW(multipath_record, dgid_count, IB_SA_MP_NDEST_F),
		ROW(member_record, mgid, IB_SA_MCM_MGID_F),
		ROW(member_record, port_gid, IB_SA_MCM_PORTGID_F),
		ROW(member_record, qkey, IB_SA_MCM_QKEY_F),
		ROW(member_record, mlid, IB_SA_MCM_MLID_F),
		ROW(member_record, sl, IB_SA_MCM_SL_F),
		ROW(member_record, mtu, IB_SA_MCM_MTU_F),
		ROW(member_record, rate, IB_SA_MCM_RATE_F),
		ROW(member_record, traffic_class, IB_SA_MCM_TCLASS_F),
		ROW(member_record, pkey, IB_SA_MCM_PKEY_F),
		ROW(member_record, flow_label, IB_SA_MCM_FLOW_LABEL_F),
		ROW(member_record, join_state, IB_SA_MCM_JOIN_STATE_F),
		ROW(member_record, proxy_join, IB_SA_MCM_PROXY_JOIN_F),
		ROW(service_record, id, IB_SA_SR_ID_F),
		ROW(service_record, gid, IB_SA_SR_GID_F),
		ROW(service_record, pkey, IB_SA_SR_PKEY_F),
		ROW(service_record, lease, IB_SA_SR_LEASE_F),
		ROW(service_record, key, IB_SA_SR_KEY_F),
		ROW(service_record, name, IB_SA_SR_NAME_F),
		ROW(guid_record, lid, IB_SA_GIR_LID_F),
		ROW(guid_record, block, IB_SA_GIR_BLOCKNUM_F),
		ROW(guid_record, guid0, IB_SA_GIR_GUID0_F),
		ROW(guid_record, guid7, IB_SA_GIR_GUID7_F),
	};
	uint8_t data[MAD_SIZE], bytes[MAD_SIZE];

	for (size_t i = 0; i < 16 * ARRAY_SIZE(rows); i++) {
		const struct field *ours = rows[i / 16].ours;
		enum MAD_FIELDS theirs = rows[i / 16].theirs;

		noise(data, i);
		if (ours->width > 64) {
			mad_get_array(data, 0, theirs, bytes);
			assert_memory_equal(data + ours->offset / 8, bytes, ours->width / 8);
		} else if (field_get(ours, data) != (ours->width == 64
							     ? mad_get_field64(data, 0, theirs)
							     : mad_get_field(data, 0, theirs))) {
			fail_msg("%s differs", ours->label);
		}
	}
}

static uint64_t component(const char *record, const char *name)
{
	const struct sa_record_type *type = sa_record_type_find(record);

	assert_non_null(type);
	assert_non_null(layout_find(type->layout, name));
	return sa_component(type->layout, layout_find(type->layout, name));
}

TEST(test_components)
{
	assert_int_equal(component("MCMR", "qkey"), UMAD_SA_MCM_COMP_MASK_QKEY);
	assert_int_equal(component("MCMR", "rate_selector"), UMAD_SA_MCM_COMP_MASK_RATE_SEL);
	assert_int_equal(component("mcmember", "ProxyJoin"), UMAD_SA_MCM_COMP_MASK_PROXY_JOIN);
	assert_int_equal(component("PathRecord", "ServiceID"), 3);
	assert_int_equal(component("path", "packet_life"), BIT(21));
	assert_int_equal(component("node", "description"), BIT(14));
	assert_int_equal(component("service", "data64_1"), BIT(36));
	assert_int_equal(component("informinfo", "producer"), BIT(15));
	assert_int_equal(component("portinfo", "ProtectBits"), BIT(18));
	assert_int_equal(component("portinfo", "LMC"), BIT(20));
	assert_int_equal(component("portinfo", "SubnetTimeout"), BIT(45));
	assert_int_equal(component("portinfo", "RespTimeVal"), BIT(47));
	assert_int_equal(component("portinfo", "LinkSpeedExtActive2"), 0);
	assert_int_equal(component("portinfo", "CapabilityMask2"), BIT(53));
	assert_int_equal(component("portinfo", "LinkSpeedExtEnabled"), BIT(57));
	assert_int_equal(SA_COMPONENT(multipath_record, service_id_bottom), BIT(21));
}

TEST(test_each_record_fits_its_size)
{
	for (const struct sa_record_type *type = sa_record_types; type->name; type++) {
		const struct field *last = &type->layout->fields[type->layout->count - 1];

		assert_int_equal(type->size,
				 DIV_ROUND_UP(last->offset + last->width, 64) * SA_WORD_SIZE);
		assert_ptr_equal(sa_record_type_of(type->attribute), type);
	}
	assert_null(sa_record_type_find("TraceRecord"));
}

TEST(test_status_words)
{
	assert_string_equal(sa_status_text(0x0300), "no records");
	assert_string_equal(sa_status_text(0x0600), "insufficient components");
	assert_string_equal(sa_status_text(MAD_BUSY), status_text(MAD_BUSY));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_fields_agree_with_libibmad),
		cmocka_unit_test(test_components),
		cmocka_unit_test(test_each_record_fits_its_size),
		cmocka_unit_test(test_status_words),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
