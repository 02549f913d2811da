#include "gsad/wire/rate.h"

#include <errno.h>
#include <stdio.h>
#include <strings.h>

#include "gsad/util/macros.h"

const struct speed_info speed_table[SPEED_COUNT] = {
	[SPEED_SDR] = { "SDR", 2500, 2000, { .base = 0x1 } },
	[SPEED_DDR] = { "DDR", 5000, 4000, { .base = 0x2 } },
	[SPEED_QDR] = { "QDR", 10000, 8000, { .base = 0x4 } },
	[SPEED_FDR10] = { "FDR10", 10000, 10000, { .mellanox = 0x1 } },
	[SPEED_FDR] = { "FDR", 14000, 13636, { .extended = 0x1 } },
	[SPEED_EDR] = { "EDR", 25000, 25000, { .extended = 0x2 } },
	[SPEED_HDR] = { "HDR", 50000, 50000, { .extended = 0x4 } },
	[SPEED_NDR] = { "NDR", 100000, 100000, { .extended = 0x8 } },
	[SPEED_XDR] = { "XDR", 200000, 200000, { .extended2 = 0x1 } },
};

static const struct {
	enum link_width width;
	unsigned int lanes;
} widths[] = {
	{ WIDTH_12X, 12 }, { WIDTH_8X, 8 }, { WIDTH_4X, 4 }, { WIDTH_2X, 2 }, { WIDTH_1X, 1 },
};

/* Each code, by the link that it was named after. */
static const struct link_rate codes[RATE_CODE_MAX + 1] = {
	[2] = { WIDTH_1X, SPEED_SDR },	 [3] = { WIDTH_4X, SPEED_SDR },
	[4] = { WIDTH_12X, SPEED_SDR },	 [5] = { WIDTH_1X, SPEED_DDR },
	[6] = { WIDTH_4X, SPEED_DDR },	 [7] = { WIDTH_4X, SPEED_QDR },
	[8] = { WIDTH_12X, SPEED_DDR },	 [9] = { WIDTH_8X, SPEED_QDR },
	[10] = { WIDTH_12X, SPEED_QDR }, [11] = { WIDTH_1X, SPEED_FDR },
	[12] = { WIDTH_4X, SPEED_FDR },	 [13] = { WIDTH_8X, SPEED_FDR },
	[14] = { WIDTH_12X, SPEED_FDR }, [15] = { WIDTH_1X, SPEED_EDR },
	[16] = { WIDTH_4X, SPEED_EDR },	 [17] = { WIDTH_8X, SPEED_EDR },
	[18] = { WIDTH_12X, SPEED_EDR }, [19] = { WIDTH_2X, SPEED_FDR },
	[20] = { WIDTH_2X, SPEED_EDR },	 [21] = { WIDTH_8X, SPEED_HDR },
	[22] = { WIDTH_12X, SPEED_HDR }, [23] = { WIDTH_8X, SPEED_NDR },
	[24] = { WIDTH_12X, SPEED_NDR }, [25] = { WIDTH_8X, SPEED_XDR },
};

unsigned int width_lanes(enum link_width width)
{
	for (size_t i = 0; i < ARRAY_SIZE(widths); i++)
		if (widths[i].width == width)
			return widths[i].lanes;
	return 0;
}

enum link_width width_widest(uint8_t mask)
{
	for (size_t i = 0; i < ARRAY_SIZE(widths); i++)
		if (mask & widths[i].width)
			return widths[i].width;
	return WIDTH_NONE;
}

enum link_speed speed_fastest(struct speed_bits bits)
{
	enum link_speed speed = SPEED_COUNT - 1;

	while (speed > SPEED_SDR && !speed_in(bits, speed))
		speed--;
	return speed;
}

struct speed_bits speeds_up_to(enum link_speed speed)
{
	static const struct speed_bits sets[SPEED_COUNT] = {
		[SPEED_SDR] = { 0x1, 0, 0, 0 },	      [SPEED_DDR] = { 0x3, 0, 0, 0 },
		[SPEED_QDR] = { 0x7, 0, 0, 0 },	      [SPEED_FDR10] = { 0x7, 0, 0, 0x1 },
		[SPEED_FDR] = { 0x7, 0x1, 0, 0x1 },   [SPEED_EDR] = { 0x7, 0x3, 0, 0x1 },
		[SPEED_HDR] = { 0x7, 0x7, 0, 0x1 },   [SPEED_NDR] = { 0x7, 0xf, 0, 0x1 },
		[SPEED_XDR] = { 0x7, 0xf, 0x1, 0x1 },
	};

	return sets[speed];
}

uint8_t widths_up_to(struct link_rate rate)
{
	return (uint8_t)(rate.width | WIDTH_1X | WIDTH_4X |
			 (rate.width == WIDTH_12X ? WIDTH_8X : 0) |
			 (rate.speed >= SPEED_HDR ? WIDTH_2X : 0));
}

/* The names on cables and data sheets: a speed, and the Gb/s of two or four lanes of it. */
static int parse_trade_name(const char *text, struct link_rate *rate)
{
	static const enum link_width sold[] = { WIDTH_2X, WIDTH_4X };
	char name[sizeof("FDR10") + sizeof("4294967")];

	for (unsigned int speed = SPEED_SDR; speed < SPEED_COUNT; speed++) {
		for (size_t i = 0; i < ARRAY_SIZE(sold); i++) {
			struct link_rate named = { sold[i], speed };

			snprintf(name, sizeof(name), "%s%u", speed_table[speed].name,
				 link_rate_mbps(named) / 1000);
			if (!strcasecmp(text, name)) {
				*rate = named;
				return 0;
			}
		}
	}
	return -EINVAL;
}

int link_rate_parse(const char *text, struct link_rate *rate)
{
	enum link_width width = WIDTH_4X;

	if (!parse_trade_name(text, rate))
		return 0;
	if (*text >= '1' && *text <= '9') {
		unsigned int lanes = (unsigned int)(*text++ - '0');

		if (*text >= '0' && *text <= '9')
			lanes = 10 * lanes + (unsigned int)(*text++ - '0');
		width = WIDTH_NONE;
		for (size_t i = 0; i < ARRAY_SIZE(widths); i++)
			if (widths[i].lanes == lanes)
				width = widths[i].width;
		if (!width || (*text != 'x' && *text != 'X'))
			return -EINVAL;
		text += text[1] == ' ' ? 2 : 1;
	}
	for (unsigned int speed = SPEED_SDR; speed < SPEED_COUNT; speed++) {
		if (!strcasecmp(text, speed_table[speed].name)) {
			*rate = (struct link_rate){ width, speed };
			return 0;
		}
	}
	return -EINVAL;
}

char *link_rate_name(struct link_rate rate, char name[static LINK_RATE_NAME_SIZE])
{
	snprintf(name, LINK_RATE_NAME_SIZE, "%ux%s", width_lanes(rate.width),
		 speed_table[rate.speed].name);
	return name;
}

uint32_t link_rate_mbps(struct link_rate rate)
{
	return width_lanes(rate.width) * speed_table[rate.speed].lane_mbps;
}

uint32_t link_rate_data_mbps(struct link_rate rate)
{
	return width_lanes(rate.width) * speed_table[rate.speed].lane_data_mbps;
}

uint8_t link_rate_code(struct link_rate rate)
{
	uint32_t mbps = link_rate_mbps(rate);
	uint8_t best = RATE_CODE_MIN;
	uint32_t best_mbps = 0;

	for (uint8_t code = RATE_CODE_MIN; code <= RATE_CODE_MAX && best_mbps != mbps; code++) {
		uint32_t code_mbps = link_rate_mbps(codes[code]);

		if (code_mbps <= mbps && code_mbps > best_mbps) {
			best = code;
			best_mbps = code_mbps;
		}
	}
	return best;
}

static struct link_rate rate_of_code(uint8_t code)
{
	return codes[code <= RATE_CODE_MAX ? code : 0];
}

uint32_t rate_code_mbps(uint8_t code)
{
	return link_rate_mbps(rate_of_code(code));
}

int rate_code_compare(uint8_t a, uint8_t b)
{
	return (int)link_rate_data_mbps(rate_of_code(a)) -
	       (int)link_rate_data_mbps(rate_of_code(b));
}
