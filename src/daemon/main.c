#include "command_line.h"

int main(int argc UNUSED, char **argv)
{
	return cli_main(&gsad_program, argv, gsad_run);
}
