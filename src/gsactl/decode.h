#pragma once

#include "gsad/io/json.h"

/*
 * What a person wants to know of a MAD, and none of its keys: "class", "method", "attribute" and
 * "tid", and then what is particular to it. @mad is the first segment of @length bytes.
 */
json_t *decode_mad(const uint8_t *mad, uint32_t length);
