/*
 * Values as people type them. Each parser takes the whole string, and returns 0,
 * -EINVAL for junk or -ERANGE for a value that is too large.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Decimal, or hexadecimal after 0x. A leading zero does not mean octal. */
int parse_number(const char *text, uint64_t max, uint64_t *value);

/*
 * A number, or sixteen hexadecimal digits: bare, with colons as sysfs has them, or after the H-,
 * S- or R- of a topology file.
 */
int parse_guid(const char *text, uint64_t *guid);

/* yes, no, true, false, on, off, 1 or 0, in any case. */
int parse_bool(const char *text, bool *value);

/* "1.5s", "10 min" or "1h30m", in units from ns to weeks. Only 0 needs no unit. */
int parse_duration(const char *text, uint64_t *nanoseconds);

#define DURATION_NAME_SIZE 24

/* The reverse, in the largest unit up to hours that gives a whole number. Returns @name. */
char *duration_name(uint64_t duration, char name[static DURATION_NAME_SIZE]);

/* "10%", "0.5%", up to "100%". The sign may be left out. */
int parse_percentage(const char *text, double *fraction);
