#include "gsad/wire/health.h"

DEFINE_LAYOUT(health_answer, HEALTH_ANSWER_FIELDS);
