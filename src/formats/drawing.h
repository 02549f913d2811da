/* A fabric as SVG, with its findings marked and numbered. */
#pragma once

#include <stdio.h>

#include "gsad/check/finding.h"
#include "gsad/fabric/fabric.h"

/* Text that escape_text() has seen, made safe for an element or a quoted attribute. */
void markup_print(FILE *out, const char *text);

/* Finding N, from 1, is the group "mN" and links to "#fN". Returns 0 or -ENOMEM. */
int drawing_write(FILE *out, const struct fabric *fabric, const struct findings *findings);
