#include "draft.h"

#include <stdarg.h>

void draft_remark(const struct config_draft *draft, int priority, struct origin origin,
		  const char *format, ...)
{
	struct error remark;
	va_list arguments;

	if (!draft->source->remark)
		return;
	va_start(arguments, format);
	vsnprintf(remark.text, sizeof(remark.text), format, arguments);
	va_end(arguments);
	if (origin.line)
		error_format(&remark, "%s:%u: %s", origin.file, origin.line, remark.text);
	else
		error_format(&remark, "%s: %s", origin.file, remark.text);
	draft->source->remark(priority, remark.text);
}
