#include "gsad/core/drop.h"

const char *drop_name(enum drop_reason reason)
{
#define DROP_NAME(constant, name) name,
	static const char *const names[] = { DROP_REASONS(DROP_NAME) };
#undef DROP_NAME

	return names[reason];
}
