#include "fuzz/fuzz.h"

bool fuzz_starving, fuzz_starved;
