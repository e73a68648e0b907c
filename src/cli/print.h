/* Output for people, in which a peer's text stays text. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "os/mem.h"

/* Prints one line of at most 4 KiB, escaped. */
void print_line(FILE *out, const char *format, ...) PRINTF(2, 3);
void print_json(const json_t *value);

/* An object's member, or "" or 0 if it has none of that type. */
const char *member_string(const json_t *object, const char *key);
long long member_number(const json_t *object, const char *key);
