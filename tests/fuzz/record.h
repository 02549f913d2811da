/* What is done with a fabric's record, however it was come by. */
#pragma once

#include "gsad/check/check.h"

/* The findings of @result, as text and as a page, have no control character. */
void require_clean_reports(const struct fabric *fabric, const struct check_result *result);

/* It is sound; and unless it is large, it is checked and written in every format. */
void use_record(const struct fabric *fabric);
