/*
 * Tries what gsad assumes on each of this machine's ports, with Gets alone. The report has no key,
 * GUID, address or name, not even an adapter's: udev may have made that from a GUID.
 */
#pragma once

#include <stdio.h>

#include "gsad/util/error.h"

/* Returns how many trials failed, or a negative errno if there is nothing to try. */
int self_test_run(FILE *report, struct error *error);
