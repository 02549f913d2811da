#include "commands.h"

int main(int argc UNUSED, char **argv)
{
	output_exit_without_memory();
	return cli_main(&gsactl_program, argv, gsactl_run);
}
