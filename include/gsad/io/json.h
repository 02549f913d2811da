/* Values as gsad's JSON has them. Each returns NULL when out of memory, as jansson does. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "gsad/check/finding.h"
#include "gsad/wire/counter.h"
#include "gsad/wire/rate.h"

/* "0x0002c90300000010": a string, since many readers lose bits of a 64-bit number. */
json_t *json_identifier(uint64_t value);

/* Text from the fabric or a client, escaped; it ends at a NUL or after @length bytes. */
json_t *json_text(const char *text, size_t length);

/* A count, held at the largest integer that jansson has. */
json_t *json_count(uint64_t value);

/* "2030-01-31T23:59:59.123456Z", from nanoseconds since 1970. */
json_t *json_time(uint64_t time);
json_t *json_now(void);

/* "4xHDR", or null for a rate that is not known. */
json_t *json_link_rate(struct link_rate rate);

/* Each main counter by ibquery's name, as null if it was not read, and "saturated". */
json_t *counts_json(const struct counts *counts);

/* "check", "severity", "blame", "key" and "text"; also "counter" and "advice", if it has them. */
json_t *json_finding(const struct finding *finding);

struct json_member {
	const char *name;
	json_t *value;
};

/* An object from an array of members. Takes their values, and leaves out those that are NULL. */
#define json_from(members) json_from_members(members, sizeof(members) / sizeof((members)[0]))
json_t *json_from_members(const struct json_member *members, size_t count);

/* The same in an expression: json_of({ "lid", json_count(lid) }, ...) */
#define json_of(...) json_from(((const struct json_member[]){ __VA_ARGS__ }))

/* Adds the members of @more, which it takes, to @object, which it returns. */
json_t *json_merge(json_t *object, json_t *more);

/* Members of an object; "", 0 or false if there is no such one. */
const char *json_string_at(const json_t *object, const char *key);
long long json_integer_at(const json_t *object, const char *key);
#define json_true_at(object, key) json_is_true(json_object_get(object, key))
