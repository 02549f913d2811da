/* ibdiagnet's and OpenSM's files, and `ibnetdiscover -p`. tests/interop has real ones. */
#include "support/scratch.h"
#include "support/topology_load.h"

#define SWITCH_END(port)                                                                     \
	"{ SW Ports:24 SystemGUID:10 NodeGUID:10 PortGUID:10 VenID:000002C9 DevID:D2F00000 " \
	"Rev:00000000 {a {b} c} LID:000D PN:" port " }"
#define HOST_END(guid)                                                                           \
	"{ CA-SM Ports:01 SystemGUID:" guid " NodeGUID:" guid " PortGUID:" guid " VenID:0002C9 " \
	"DevID:1017 Rev:00000000 {h1 HCA-1} LID:001c PN:01 }"

static void expect_refusal(const char *text, const char *cause)
{
	const char *refusal = try_load(scratch_text(text));

	if (!strstr(refusal, cause))
		fail_msg("\"%s\" lacks \"%s\"", refusal, cause);
}

TEST(an_lst_file_is_in_hexadecimal)
{
	load(scratch_text(
		"# comment\n" SWITCH_END("17") " " HOST_END("20") " PHY=4x LOG=INI SPD=25\n" HOST_END("20") " " SWITCH_END("17") " PHY=4x LOG=INI SPD=25\n" SWITCH_END(
			"01") " " HOST_END("30") " PHY=1x LOG=ACT SPD=FDR10\n" SWITCH_END("02") " " HOST_END("40") " PHY=12x LOG=ACT SPD=2.5\n"));
	assert_int_equal(link_count(), 3);
	assert_int_equal(topology.nodes[0].port_count, 36);
	assert_int_equal(topology.nodes[0].device_id, 0xd2f0);
	assert_string_equal(topology.nodes[0].description, "a {b} c");
	assert_int_equal(topology.nodes[0].ports[23].state, PORT_INIT);
	assert_int_equal(topology.nodes[1].ports[1].lid, 28);
	assert_string_equal(rate_of(0, 23), "4xEDR");
	assert_string_equal(rate_of(0, 1), "1xFDR10");
	assert_string_equal(rate_of(0, 2), "12xSDR");
}

TEST(a_damaged_lst_file_is_refused_at_its_line)
{
	expect_refusal(SWITCH_END("17") " { CA Ports:01 Sys", ":1: this is not a whole link");
	expect_refusal(SWITCH_END("17") " " HOST_END("20") " PHY=4x LOG=ACT SPD=2", ":1: expected");
	expect_refusal(SWITCH_END("25") " " HOST_END("20") " PHY=4x LOG=ACT\n", "has no port 37");
	expect_refusal(SWITCH_END("01") " " HOST_END("20") " PHY=4x LOG=ACT\n" SWITCH_END(
			       "01") " " HOST_END("30") " PHY=4x LOG=ACT\n",
		       ":2: port 1 of 0x0000000000000010 has another link already");
}

TEST(a_port_list_joins_the_ports_of_an_adapter)
{
	load(scratch_text("DR path slid 0; dlid 0; 0 -> new Switch {0000000000000010}\n"
			  "CA  4  1 0x21 4x QDR - SW 3 1 0x10 ( 'it's h1' - 'top # 1' )\n"
			  "CA  5  2 0x22 1x FDR10 - SW 3 2 0x10 ( 'it's h1' - 'top # 1' )\n"
			  "SW  3 36 0x10 4x ???        'top # 1'\n"));
	assert_int_equal(topology.node_count, 2);
	assert_string_equal(topology.nodes[0].description, "it's h1");
	assert_int_equal(topology.nodes[0].ports[2].lid, 5);
	assert_int_equal(topology.nodes[1].port_count, 36);
	assert_string_equal(rate_of(0, 2), "1xFDR10");
	expect_refusal("CA 4 1 0x21 4x SDR - SW 3 1 0x10 ( 'h1' - 'to", ":1: this is not a whole");
}

#define DATABASE_START                                                                     \
	"START_RUN_INFO\nArgs\n\"lone\nEND_RUN_INFO\n"                                     \
	"START_NODES\nNodeGUID,NodeType, NumPorts,NodeDesc\n"                              \
	"0x10,2,8,\"top, left\"\n0x20,1,1,h1\nEND_NODES\n"                                 \
	"START_PORTS\nNodeGuid,PortGuid,PortNum,MKey,LID,LinkWidthActv,LinkWidthSup,"      \
	"LinkSpeedActv,LinkSpeedSup,PortState\n0x10,0x10,0,0x5ec7e7,1,0,0,0,0,0\n"         \
	"0x10,0x10,3,0x5ec7e7,0,2,19,516,3847,4\n0x20,0x21,1,0x5ec7e7,2,2,19,512,1793,4\n" \
	"END_PORTS\n"
#define DATABASE       \
	DATABASE_START \
	"START_LINKS\nNodeGuid1,PortNum1,NodeGuid2,PortNum2\n0x10,3,0x20,1\nEND_LINKS\n"

TEST(a_database_gives_rates_counters_firmware_and_managers)
{
	const struct fabric_port *port;

	load(scratch_text(DATABASE
			  "START_PM_INFO\nNodeGUID,PortNumber,PortXmitWaitExt,PortXmitWait,"
			  "SymbolErrorCounter,PortRcvErrors\n"
			  "0x10,3,5000000000,4294967295,65535,-1\nEND_PM_INFO\n"
			  "START_NODES_INFO\nNodeGUID,FWInfo_Extended_Major,"
			  "FWInfo_Extended_Minor,FWInfo_Extended_SubMinor\n"
			  "0x20,0x1c,0x27,0x3e8\n0x10,N/A,N/A,N/A\nEND_NODES_INFO\n"
			  "START_SM_INFO\nNodeGUID,PortNumber,SmState,Priority\n"
			  "0x20,1,3,14\nEND_SM_INFO\n"));
	port = &topology.nodes[0].ports[3];
	assert_string_equal(topology.nodes[0].description, "top, left");
	assert_string_equal(rate_of(0, 3), "4xEDR");
	assert_int_equal(fabric_link_best_rate(&topology, port).speed, SPEED_HDR);
	assert_int_equal(port->counters->values[COUNTER_XMIT_WAIT], 5000000000);
	assert_int_equal(port->counters->saturated, BIT(COUNTER_SYMBOL_ERRORS));
	assert_false(port->counters->present & BIT(COUNTER_RCV_ERRORS));
	assert_int_equal(topology.nodes[1].firmware.sub_minor, 1000);
	assert_false(topology.nodes[0].have & PART_FIRMWARE);
	assert_int_equal(topology.managers[0].priority, 14);
}

TEST(a_damaged_database_is_refused)
{
	expect_refusal(DATABASE_START, "the file has no section LINKS");
	expect_refusal(DATABASE "START_PM_INFO\nNodeGUID\n",
		       "cut short, in the section from line 20");
	expect_refusal(DATABASE_START "START_LINKS\nNodeGuid1,PortNum1\n0x10,3\n",
		       "has no PortNum2");
	expect_refusal(DATABASE_START "START_LINKS\nNodeGuid1,PortNum1\n0x99,3\n",
		       "is not in NODES");
	expect_refusal("START_NODES\nNodeGUID\n8.03E+14\n", ":3: NodeGUID is \"8.03E+14\"");
}

TEST(other_kinds_are_refused_by_name)
{
	static const char *const cases[][2] = {
		{ "#StartDevice,StartPort,EndDevice,EndPort\n", "a cabling plan" },
		{ "dump_ucast_routes: Switch 0x10\n0x0001 : 003\n", "an fdbs file" },
		{ "Unicast lids [0-3] of switch Lid 1 guid 0x10 ('a'):\n", "an lfts file" },
		{ "0x10 \"a\" 1 1[  ] ==( 4X 10.0 Gbps Active/  LinkUp)==> 0x20\n", "iblinkinfo" },
		{ "\"top\", Mellanox, 0x10, LID 1\n", "net_dump" },
		{ "Port=1 Lid=0x0001 GUID=0x10 Device=54002\n", "pm file" },
		{ "MQM9700 leaf\n\tP1 -4x-50G-> HCA_3 h1 mlx5_0/P1\n", "ibdm topology" },
		{ "0x0008f10400411a08 \"top\"\n", "node name map" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_refusal(cases[i][0], cases[i][1]);
}

static int free_topology(void **state UNUSED)
{
	fabric_free(&topology);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_lst_file_is_in_hexadecimal),
		cmocka_unit_test(a_damaged_lst_file_is_refused_at_its_line),
		cmocka_unit_test(a_port_list_joins_the_ports_of_an_adapter),
		cmocka_unit_test(a_database_gives_rates_counters_firmware_and_managers),
		cmocka_unit_test(a_damaged_database_is_refused),
		cmocka_unit_test(other_kinds_are_refused_by_name),
	};

	return cmocka_run_group_tests(tests, NULL, free_topology);
}
