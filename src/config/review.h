#pragma once

#include "draft.h"

/* After the last file: refuses settings that contradict each other, and warns of doubtful ones. */
int config_review(const struct config_draft *draft, struct error *error);
