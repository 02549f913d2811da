#include "commands.h"
#include "print.h"

static void print_faults(const json_t *faults)
{
	const json_t *fault, *value;
	size_t index;

	json_array_foreach(faults, index, fault) {
		printf("%-5s ", json_string_at(fault, "fault"));
		print_place(fault);
		if ((value = json_object_get(fault, "seconds")))
			printf(" %gs", json_number_value(value));
		if ((value = json_object_get(fault, "percent")))
			printf(" %g%%", json_number_value(value));
		if ((value = json_object_get(fault, "rate")))
			printf(" %s", json_string_value(value));
		if ((value = json_object_get(fault, "per_second")))
			printf(" %s %lld/s", json_string_at(fault, "counter"),
			       json_integer_value(value));
		if ((value = json_object_get(fault, "value")))
			printf(" %s %lld", json_string_at(fault, "counter"),
			       json_integer_value(value));
		if ((value = json_object_get(fault, "attribute")))
			printf(" of attribute 0x%04llx", json_integer_value(value));
		if ((value = json_object_get(fault, "seconds_left")))
			printf(", %.1fs left", json_number_value(value));
		putchar('\n');
	}
}

const struct gsactl_command gsactl_faults = {
	.cli = {
		.name = "faults",
		.summary = "list the faults in force",
		.example = "gsactl faults",
	},
	.print = print_faults,
};

const struct gsactl_command gsactl_faults_clear = {
	.cli = {
		.name = "faults clear",
		.summary = "undo all faults",
		.example = "gsactl faults clear",
	},
	.fault = true,
};
