/* Link widths and speeds, and the rate codes that SA records carry. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The values are PortInfo's bits. Both enums take one byte, since every port holds some. */
enum __attribute__((packed)) link_width {
	WIDTH_NONE = 0,
	WIDTH_1X = 0x01,
	WIDTH_4X = 0x02,
	WIDTH_8X = 0x04,
	WIDTH_12X = 0x08,
	WIDTH_2X = 0x10,
};

/* Slowest first. */
enum __attribute__((packed)) link_speed {
	SPEED_SDR,
	SPEED_DDR,
	SPEED_QDR,
	SPEED_FDR10,
	SPEED_FDR,
	SPEED_EDR,
	SPEED_HDR,
	SPEED_NDR,
	SPEED_XDR,
	SPEED_COUNT,
};

/* A zeroed one means that no rate is known. */
struct link_rate {
	enum link_width width;
	enum link_speed speed;
};

/* Speeds as the wire has them: a set of bits in each of four fields. */
struct speed_bits {
	uint8_t base;	   /* PortInfo's LinkSpeed */
	uint8_t extended;  /* PortInfo's LinkSpeedExt */
	uint8_t extended2; /* PortInfo's LinkSpeedExt2 */
	uint8_t mellanox;  /* LinkSpeed in Mellanox's extended PortInfo */
};

struct speed_info {
	const char *name;
	uint32_t lane_mbps;	 /* the figure in a rate's name: 2500 for SDR, 14000 for FDR */
	uint32_t lane_data_mbps; /* what is left after line coding */
	struct speed_bits bit;	 /* the one bit that stands for this speed */
};

extern const struct speed_info speed_table[SPEED_COUNT];

/* 0 for a value that is not one width. */
unsigned int width_lanes(enum link_width width);

/* The widest in a mask of widths, or WIDTH_NONE. */
enum link_width width_widest(uint8_t mask);

/* Whether @bits has @speed. */
static inline bool speed_in(struct speed_bits bits, enum link_speed speed)
{
	const struct speed_bits *bit = &speed_table[speed].bit;

	return (bits.base & bit->base) | (bits.extended & bit->extended) |
	       (bits.extended2 & bit->extended2) | (bits.mellanox & bit->mellanox);
}

/* The fastest in @bits, or SDR if there is none. */
enum link_speed speed_fastest(struct speed_bits bits);

static inline struct speed_bits speeds_union(struct speed_bits a, struct speed_bits b)
{
	return (struct speed_bits){ a.base | b.base, a.extended | b.extended,
				    a.extended2 | b.extended2, a.mellanox | b.mellanox };
}

/* What a port supports whose best is @speed or @rate. */
struct speed_bits speeds_up_to(enum link_speed speed);
uint8_t widths_up_to(struct link_rate rate);

#define LINK_RATE_NAME_SIZE sizeof("12xFDR10")

/* Reads "4xHDR", "4X HDR" or "HDR100" in any case; "HDR" is four lanes. Returns 0 or -EINVAL. */
int link_rate_parse(const char *text, struct link_rate *rate);
char *link_rate_name(struct link_rate rate, char name[static LINK_RATE_NAME_SIZE]);

/* The figure in the rate's name: 56000 for 4xFDR. */
uint32_t link_rate_mbps(struct link_rate rate);
uint32_t link_rate_data_mbps(struct link_rate rate);

/*
 * Rate codes are the values of enum ibv_rate. They are not ordered by speed, and 0 means a
 * port's own rate.
 */
#define RATE_CODE_MIN 2
#define RATE_CODE_MAX 25

/* The link's code, or the fastest code below a rate that has none. */
uint8_t link_rate_code(struct link_rate rate);

/* The figure in the code's name, or 0 if it names no rate. */
uint32_t rate_code_mbps(uint8_t code);

/* Orders codes by data rate as OpenSM does, so 56 Gb/s beats 60. Negative if @a is slower. */
int rate_code_compare(uint8_t a, uint8_t b);
