/* What has changed between two records, in cables and parts. LIDs and routes are not compared. */
#pragma once

#include "gsad/check/finding.h"
#include "gsad/fabric/fabric.h"

/*
 * Adds a finding without a severity for each change. Its `check` is "node", "cable" or "manager",
 * and its `kind` "removed", "added", "moved", "replaced", "renamed", "firmware", "rate" or "state".
 * The records are indexed. Returns 0 or -ENOMEM.
 */
int diff_fabrics(const struct fabric *before, const struct fabric *after, struct findings *changes);
