/*
 * Each attribute's fields are described once, in a list such as
 *
 *	#define SM_INFO_FIELDS(F, p) \
 *		F(p, guid, "SmInfoGuid", 0, 64, HEX) ...
 *
 * with a name, the label that stock tools print, the offset and width in bits, and a format.
 * DECLARE_LAYOUT(sm_info, SM_INFO_FIELDS) derives from it:
 *
 *	uint64_t sm_info_guid(const uint8_t *data)	host order, in the narrowest type
 *	void sm_info_set_guid(uint8_t *data, uint64_t)
 *	sm_info_index_guid				the row's number
 *	sm_info_layout					the rows, for text and JSON
 *
 * Fields in the GID, TEXT, BYTES and SECRET formats are read and written by pointer.
 */
#pragma once

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "gsad/util/macros.h"

enum field_format {
	FIELD_DECIMAL,
	FIELD_HEX,
	FIELD_KEY, /* a number that is kept out of logs */
	FIELD_GID,
	FIELD_TEXT, /* padded with NULs, and unterminated when full */
	FIELD_BYTES,
	FIELD_SECRET,	/* bytes that are kept out of logs */
	FIELD_RESERVED, /* only there to take up a component-mask bit */
};

struct field {
	const char *name;
	const char *label;
	uint16_t offset;
	uint16_t width;
	enum field_format format;
};

struct layout {
	const char *name;
	const struct field *fields;
	size_t count;
};

/* Bit 0 is the top bit of the first byte. The bits must lie within eight bytes. */
static inline uint64_t bits_get(const uint8_t *data, unsigned int offset, unsigned int width)
{
	uint64_t word = 0;

	memcpy(&word, data + offset / 8, DIV_ROUND_UP(offset % 8 + width, 8));
	return be64toh(word) << offset % 8 >> (64 - width);
}

static inline void bits_set(uint8_t *data, unsigned int offset, unsigned int width, uint64_t value)
{
	size_t size = DIV_ROUND_UP(offset % 8 + width, 8);
	uint64_t mask = UINT64_MAX << (64 - width) >> offset % 8;
	uint64_t word = 0;

	memcpy(&word, data + offset / 8, size);
	word = htobe64((be64toh(word) & ~mask) | value << (64 - width) >> offset % 8);
	memcpy(data + offset / 8, &word, size);
}

static inline uint64_t field_get(const struct field *field, const uint8_t *data)
{
	return bits_get(data, field->offset, field->width);
}

static inline void field_set(const struct field *field, uint8_t *data, uint64_t value)
{
	bits_set(data, field->offset, field->width, value);
}

/* By name or label, in any case. NULL if there is none. */
const struct field *layout_find(const struct layout *layout, const char *name);

/*
 * The narrowest type for each width in use. Computing it in each of a thousand accessors would
 * triple the time that clang-tidy spends on these headers.
 */
typedef uint8_t field_u1, field_u2, field_u3, field_u4, field_u5, field_u6, field_u7, field_u8;
typedef uint16_t field_u9, field_u11, field_u12, field_u15, field_u16;
typedef uint32_t field_u20, field_u24, field_u27, field_u32;
typedef uint64_t field_u56, field_u64;

/* clang-format off */
#define FIELD_TYPE(width) field_u##width

#define FIELD_BY_VALUE(p, name, offset, width)					\
	static inline FIELD_TYPE(width) p##_##name(const uint8_t *data)		\
	{									\
		return (FIELD_TYPE(width))bits_get(data, offset, width);	\
	}									\
	static inline void p##_set_##name(uint8_t *data, FIELD_TYPE(width) value) \
	{									\
		bits_set(data, offset, width, value);				\
	}

#define FIELD_BY_POINTER(p, name, offset, width)				\
	static inline const uint8_t *p##_##name(const uint8_t *data)		\
	{									\
		return data + (offset) / 8;					\
	}									\
	static inline void p##_set_##name(uint8_t *data, const void *value)	\
	{									\
		memcpy(data + (offset) / 8, value, (width) / 8);		\
	}

#define FIELD_ACCESS_DECIMAL	FIELD_BY_VALUE
#define FIELD_ACCESS_HEX	FIELD_BY_VALUE
#define FIELD_ACCESS_KEY	FIELD_BY_VALUE
#define FIELD_ACCESS_GID	FIELD_BY_POINTER
#define FIELD_ACCESS_TEXT	FIELD_BY_POINTER
#define FIELD_ACCESS_BYTES	FIELD_BY_POINTER
#define FIELD_ACCESS_SECRET	FIELD_BY_POINTER
#define FIELD_ACCESS_RESERVED(...)

#define FIELD_ACCESS(p, name, label, offset, width, format) \
	FIELD_ACCESS_##format(p, name, offset, width)
#define FIELD_INDEX(p, name, ...) p##_index_##name,
#define FIELD_ROW(p, name, label, offset, width, format) \
	{ #name, label, offset, width, FIELD_##format },

#define DECLARE_LAYOUT(p, FIELDS)						\
	FIELDS(FIELD_ACCESS, p)							\
	enum { FIELDS(FIELD_INDEX, p) };					\
	extern const struct layout p##_layout

#define DEFINE_LAYOUT(p, FIELDS)						\
	static const struct field p##_rows[] = { FIELDS(FIELD_ROW, p) };	\
	const struct layout p##_layout = { #p, p##_rows, ARRAY_SIZE(p##_rows) }
/* clang-format on */
