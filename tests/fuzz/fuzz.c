#include "fuzz/fuzz.h"

bool fuzz_starved;
