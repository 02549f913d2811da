#include "commands.h"

const struct gsactl_command gsactl_sweep = {
	.cli = {
		.name = "sweep",
		.summary = "have the built-in SM check and repair the whole subnet",
		.details = "It repairs what a snapshot or a hand-written table left wrong: LIDs, "
			   "links that are not Active, and routes that do not arrive.",
		.example = "gsactl sweep",
	},
	.fault = true,
};
