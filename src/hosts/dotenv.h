/* The file that an entry's envFile names, as editors read it. Other kinds of line are skipped. */
#pragma once

#include "os/error.h"
#include "os/words.h"

bool dotenv_load(const char *path, struct words *env, struct error *error);
