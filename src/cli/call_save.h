/* `call --save`: binary content as new files, under names that a server cannot abuse. */
#pragma once

#include <jansson.h>

#include "os/error.h"

/* The bytes of a base64 string, for free(), or NULL. */
char *content_decode(const json_t *base64, size_t *size, struct error *error);

/* Creates the directory. */
bool save_prepare(const char *directory, struct error *error);

/* Writes `base64`, which is a string in `item`, and names the file on stderr. */
bool save_write(const char *directory, const json_t *item, const json_t *base64,
                struct error *error);
