/* Where the program's files go. Each function returns a new string: PLACE/mcp-sockd/NAME+SUFFIX. */
#pragma once

char *place_runtime(const char *name, const char *suffix);
char *place_config(const char *name, const char *suffix);
char *place_state(const char *name, const char *suffix);
char *place_cache(const char *name, const char *suffix);

const char *place_home(void);
