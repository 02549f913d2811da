#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/scratch.h"
#include "support/topology_load.h"

static const char dump[] =
	"# Initiated from node 00000000000000b0 port 00000000000000b2\n"
	"\n"
	"vendid=0x8f1\n"
	"devid=0x5a06\n"
	"sysimgguid=0x99\n"
	"switchguid=0x10(11)\n"
	"Switch\t8 \"S-0000000000000010\"\t\t# \"a \"top\" # 1 \" enhanced port 0 lid 3 lmc 0\n"
	"[1]\t\"H-00000000000000a0\"[1](a1) \t\t# \"a lid 9\" lid 4 4xFDR10\n"
	"[8]\t\"H-00000000000000b0\"[2](b2) \t\t# \"\" lid 65535 2xHDR\n"
	"\n"
	"vendid=0x2c9\n"
	"devid=0x1003\n"
	"caguid=0xa0\n"
	"Ca\t1 \"H-00000000000000a0\"\t\t# \"a lid 9\"\n"
	"[1](a1) \t\"S-0000000000000010\"[1]\t\t# lid 4 lmc 2 \"top\" lid 3 4xFDR10\n"
	"\n"
	"caguid=0xb0\n"
	"Ca\t2 \"H-00000000000000b0\"\t\t# \"\"\n"
	"[2](b2) \t\"S-0000000000000010\"[8]\t\t# lid 65535 lmc 0 \"top\" lid 3 2xHDR\n";

static void expect_the_dump(void)
{
	const struct fabric_node *nodes = topology.nodes;

	assert_string_equal(warnings.text, "");
	assert_int_equal(topology.node_count, 3);
	assert_int_equal(link_count(), 2);
	assert_true(topology.origin == 2 && topology.origin_port == 2);
	assert_true(nodes[0].type == NODE_SWITCH && nodes[0].enhanced_port0);
	assert_true(nodes[0].vendor_id == 0x8f1 && nodes[0].device_id == 0x5a06);
	assert_true(nodes[0].guid == 0x10 && nodes[0].system_guid == 0x99);
	assert_true(nodes[0].ports[0].guid == 0x11 && nodes[0].ports[0].lid == 3);
	assert_true(nodes[0].ports[8].peer == 2 && nodes[0].ports[8].peer_port == 2);
	assert_true(nodes[1].ports[1].lid == 4 && nodes[1].ports[1].lmc == 2);
	assert_true(!nodes[2].ports[1].guid && !nodes[2].ports[2].lid);
	assert_int_equal(strcasecmp(nodes[0].description, "a \"top\" # 1 "), 0);
	assert_string_equal(nodes[1].identifier, "H-00000000000000a0");
	assert_string_equal(nodes[2].description, "");
	assert_string_equal(rate_of(0, 1), "4xFDR10");
	assert_string_equal(rate_of(0, 8), "2xHDR");
}

/* The dump, with each @from replaced. */
static const char *edited(const char *from, const char *to)
{
	char text[4096], *out = text;

	assert_non_null(strstr(dump, from));
	for (const char *in = dump; *in;) {
		bool found = !strncmp(in, from, strlen(from));

		out = found ? mempcpy(out, to, strlen(to)) : mempcpy(out, in, 1);
		in += found ? strlen(from) : 1;
	}
	return scratch_file(text, out - text);
}

TEST(a_dump_is_read_whole)
{
	load(scratch_text(dump));
	expect_the_dump();
	assert_string_equal(topology.nodes[0].description, "a \"top\" # 1 ");
}

TEST(untidy_dumps_read_like_the_clean_one)
{
	static const char *const edits[][2] = {
		{ "\n", "\r\n" },
		{ "\n", " \n    " },
		{ "\t", "    " },
		{ "\t", "" },
		{ "\n\n", "\n" },
		{ "\n", "\n\n" },
		{ "=", " = " },
		{ "a0\"[1]", "A0\" [1][ext 3]" },
		{ "[8]\t", "[8](1/2/1)" },
		{ "HDR", "HDR s=4 w=16 v=4 (scp)" },
		{ "\n", "\n[root@host ~]# ssh n1 \"ibnetdiscover\"\n" },
		{ "\n", "\nibwarn: [4711] _do_madrpc: recv failed (DR path slid 0; 0,1)\n" },
		{ "\n\n", "\nChassis 1 (guid 0x10)\nNon-Chassis Nodes\n" },
	};
	char upper[sizeof(dump)];

	for (size_t i = 0; i < ARRAY_SIZE(edits); i++) {
		load(edited(edits[i][0], edits[i][1]));
		expect_the_dump();
	}
	for (size_t i = 0; i < sizeof(dump); i++)
		upper[i] = (char)toupper(dump[i]);
	load(scratch_text(upper));
	expect_the_dump();
}

TEST(a_dump_cut_at_any_byte_is_refused)
{
	for (size_t size = 0; size < strlen(dump) - 1; size++) {
		if (!*try_load(scratch_file(dump, size)))
			fail_msg("loaded: %.*s", (int)size, dump);
		if (size > (size_t)(strstr(dump, "[8]") - dump) && !strstr(error.text, "truncated"))
			fail_msg("at %zu: %s", size, error.text);
	}
	load(scratch_file(dump, strlen(dump) - 1));
	expect_the_dump();
}

TEST(mistakes_are_refused_with_line_and_cause)
{
	static const char *const cases[][3] = {
		{ "[8]\t\"H", "[9]\t\"H", ":9: port 9 is beyond the port count of \"S-" },
		{ "[1](a1) \t\t", "[2]", ":8: port 2 is beyond the port count of \"H-" },
		{ "[8]\t\"H", "[1]\t\"H", ":9: port 1 of \"S-0000000000000010\" is cabled twice" },
		{ "10\"[8]", "10\"[1]", ":19: port 2 of \"H-00000000000000b0\" is cabled twice" },
		{ "b0\"[2]", "a0\"[1]", ":9: port 1 of \"H-00000000000000a0\" is cabled twice" },
		{ "[8]\t\"H", "[0]\t\"H", ":9: port 0 takes no cable" },
		{ "2 \"H-00000000000000b0", "2 \"H-00000000000000a0", ":18: duplicate node" },
		{ "caguid=0xa0", "caguid=0", ":14: a node's GUID may not be 0" },
		{ "lid 65535 lmc", "lid 49152 lmc", ":19: LID 49152 is over the limit of 49151" },
		{ "lmc 2", "lmc 3", ":15: LID 4 is not a multiple of 8" },
		{ "Switch\t8", "Switch\t255", ":7: 255 ports are over the limit of 254" },
		{ "devid=0x1003", "devid=0x10003", ":12: devid must be a number of up to 16 bits" },
		{ "Switch", "Swtich", ":7: this looks like part of a node or a link" },
		{ "Ca\t1", "12:00:01 Ca\t1", ":14: this looks like part of a node or a link" },
		{ "[8]\t\"H", "8]\t\"H", ":9: this looks like part of a node or a link" },
		{ "3 2xHDR", "3\n2xHDR", ":20: this looks like part of a node or a link" },
		{ "Ca\t1", "# Ca\t1", ":15: this link has no Switch, Ca or Rt line above it" },
		{ "(a1) \t\t#", "(a1) x #", ":8: expected a link" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *message = try_load(edited(cases[i][0], cases[i][1]));

		if (strncmp(message, cases[i][2], strlen(cases[i][2])) != 0)
			fail_msg("expected %s, got %s", cases[i][2], message);
	}
}

TEST(other_listings_name_the_right_command)
{
	assert_non_null(strstr(try_load(scratch_text("Switch: 0x10 top:\n")), "iblinkinfo"));
	assert_non_null(strstr(try_load(scratch_text("hello\n")), ":1: no node found"));
}

TEST(doubts_load_with_a_warning)
{
	load(edited("3 2xHDR", "3 4xQDR"));
	assert_string_equal(warnings.text,
			    ":19: the link is 4xQDR here and 2xHDR on line 9; the slower holds\n");
	assert_string_equal(rate_of(0, 8), "4xQDR");

	load(edited("3 2xHDR", "3 4x?\?\?"));
	assert_non_null(strstr(warnings.text, ":19: the link's rate is not one that gsad knows"));
	assert_string_equal(rate_of(0, 8), "2xHDR");

	load(edited("[8]\t\"H", "[2] \"S-gone\"[1]\n[3]\n[8]\t\"H"));
	assert_string_equal(warnings.text,
			    ":10: this begins like a link but names no node, and is ignored\n"
			    ":9: \"S-gone\" is never described, so this link stays down\n");

	load(edited("[1]\t\"H", "#"));
	assert_non_null(strstr(warnings.text, ":15: \"S-0000000000000010\" does not list"));
	assert_int_equal(link_count(), 2);
}

TEST(duplicates_stay_in_the_record_with_a_warning)
{
	load(edited("caguid=0xa0", "caguid=0x10"));
	assert_string_equal(warnings.text,
			    ":14: duplicate GUID 0x0000000000000010, first used on line 7\n");
	load(edited("(b2)", "(a1)"));
	assert_string_equal(warnings.text,
			    ":19: duplicate GUID 0x00000000000000a1, first used on line 15\n");
	load(edited("lid 65535 lmc", "lid 7 lmc"));
	assert_string_equal(warnings.text, ":19: duplicate LID 7, first used on line 15\n");
	assert_int_equal(topology.nodes[2].ports[2].lid, 7);
}

TEST(quoted_text_is_spared_the_tidying_of_pasted_dumps)
{
	load(scratch_text("\033[1mCa\u00a01\u00a0\"a\"\u00a0# \"\u201cx\"\u00a0\"\u201d\"\u00a0\n"
			  "\ufeffCa 1 \u201cb\u201d # \u201cy\u00a0z\u201d\032"));
	assert_string_equal(topology.nodes[0].description, "\u201cx\"\u00a0\"\u201d");
	assert_string_equal(topology.nodes[1].description, "y z");
}

TEST(descriptions_are_unescaped_and_cut_to_size)
{
	char text[256];

	snprintf(text, sizeof(text), "Ca 1 \"a\" # \"\\x22\\x0A\\x00\\y\"\nCa 1 \"b\" # \"%065d\"",
		 1);
	load(scratch_text(text));
	assert_string_equal(topology.nodes[0].description, "\"\n\\x00\\y");
	assert_int_equal(strspn(topology.nodes[1].description, "0"), 64);
	assert_string_equal(warnings.text, ":2: the description is cut to 64 bytes\n");
}

TEST(unconnected_subnets_may_share_lids)
{
	load(scratch_text("Switch 2 \"s\" # lid 1\n[1] \"b\"\n"
			  "Hca 2 \"a\"\n[1] \"t\" # lid 2\n[2] \"c\" # lid 5\n"
			  "Hca 1 \"b\"\n[1] \"s\" # lid 3\nHca 1 \"c\"\n[1] \"a\"[2] # lid 6\n"
			  "Switch 2 \"t\" # \"t\" lid 1\n[1] \"a\"\n"));
	assert_non_null(strstr(warnings.text, ":10: the file has 2 unconnected subnets"));
	assert_int_equal(topology.nodes[0].ports[0].lid, 1);
	assert_int_equal(topology.nodes[4].ports[0].lid, 1);
}

TEST(ibsim_files_get_ibsims_defaults)
{
	load(scratch_text(
		"Switch 8 \"top\" # Big one base port 0 lid 7 lmc 0\n"
		"[1] \"a\"\n[2] \"a\"[2] w=3 s=2\n[3] \"b\"[1] w=16 e=5\n"
		"Hca 2 \"a\"\n[2] \"top\"[2]\n"
		"hcaguids+0x100\nwidth=8\nspeed=7\nHca 1 \"b\"\nHca 1 \"c\"\n[1] \"top\"[4]\n"
		"do Unlink \"c\"\n"));
	assert_string_equal(topology.nodes[0].description, "Big one");
	assert_string_equal(topology.nodes[1].description, "a");
	assert_true(topology.nodes[0].guid == 0x200000 && topology.nodes[0].ports[0].lid == 7);
	assert_true(topology.nodes[1].guid == 0x100000 && topology.origin == 1);
	assert_int_equal(topology.nodes[3].guid, 0x100102);
	assert_int_equal(topology.nodes[0].ports[1].rate.width, WIDTH_NONE);
	assert_string_equal(rate_of(0, 2), "4xDDR");
	assert_string_equal(rate_of(0, 3), "2xHDR");
	assert_string_equal(rate_of(0, 4), "12xQDR");
	assert_non_null(strstr(warnings.text, ":13: ibsim's console commands are not run"));
}

static const char *generated(const char *type, int ports, int count)
{
	const char *path = scratch_text("");
	FILE *file = fopen(path, "w");

	assert_non_null(file);
	for (int i = 0; i < count; i++)
		fprintf(file, "%s %d \"n%d\"\n", type, ports, i);
	fclose(file);
	return path;
}

TEST(limits_are_named)
{
	char loop[64];

	load(generated("Switch", 1, 49151));
	assert_string_equal(try_load(generated("Switch", 1, 49152)),
			    ":49152: over the limit of 49151 LIDs");
	assert_string_equal(try_load(generated("Ca", 1, 65537)),
			    ":65537: over the limit of 65536 nodes");
	assert_string_equal(try_load(generated("Switch", 254, 5000)),
			    ":4129: over the limit of 1048576 ports in all");
	snprintf(loop, sizeof(loop), "include \"%s\"\n", scratch_text(""));
	assert_string_equal(try_load(scratch_text(loop)),
			    ":1: includes are over the limit of 8 levels");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_dump_is_read_whole),
		cmocka_unit_test(untidy_dumps_read_like_the_clean_one),
		cmocka_unit_test(a_dump_cut_at_any_byte_is_refused),
		cmocka_unit_test(mistakes_are_refused_with_line_and_cause),
		cmocka_unit_test(other_listings_name_the_right_command),
		cmocka_unit_test(doubts_load_with_a_warning),
		cmocka_unit_test(duplicates_stay_in_the_record_with_a_warning),
		cmocka_unit_test(quoted_text_is_spared_the_tidying_of_pasted_dumps),
		cmocka_unit_test(descriptions_are_unescaped_and_cut_to_size),
		cmocka_unit_test(unconnected_subnets_may_share_lids),
		cmocka_unit_test(ibsim_files_get_ibsims_defaults),
		cmocka_unit_test(limits_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
