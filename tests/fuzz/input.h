/* Reads a fuzzer's input as a script. Past its end, every byte is 0. */
#pragma once

#include "fuzz/fuzz.h"
#include "gsad/util/time.h"

struct input {
	const uint8_t *next;
	size_t left;
};

static inline uint8_t take_byte(struct input *input)
{
	if (!input->left)
		return 0;
	input->left--;
	return *input->next++;
}

static inline uint16_t take_word(struct input *input)
{
	uint8_t high = take_byte(input);

	return (uint16_t)(high << 8 | take_byte(input));
}

/* From a millisecond to half a minute. */
static inline uint64_t take_duration(struct input *input)
{
	return MILLISECOND << take_byte(input) % 16;
}

/*
 * Overwrites parts of a MAD: a count of patches, and for each an offset, a length and the bytes.
 * So a short input reaches any field, and the rest of the MAD stays valid.
 */
static inline void take_patches(struct input *input, uint8_t mad[static 256])
{
	for (unsigned int patches = take_byte(input) % 16; patches; patches--) {
		uint8_t offset = take_byte(input);

		for (unsigned int length = take_byte(input); length && input->left; length--)
			mad[offset++] = take_byte(input);
	}
}
