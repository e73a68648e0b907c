/* The reports of `status`, as tables. */
#pragma once

#include <jansson.h>

void status_print_all(const json_t *reports);
void status_print_one(const json_t *report);
