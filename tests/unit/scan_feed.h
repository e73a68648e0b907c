/*
 * Feeds lines to the scanner in pieces, and holds the outcomes against each other. Lines are given
 * without their LF. The fuzzer uses this too, so a check returns what is wrong, or NULL.
 */
#pragma once

#include "wire/message.h"

#define THE_REST (SIZE_MAX / 2)

/* The length of the first piece, and of each later one. Neither is 0. */
struct split {
    size_t first, step;
};

bool messages_agree(const struct message *a, const struct message *b);

/* Every version makes `whole` of the line, however the bytes after each piece look. */
const char *split_check(struct text line, struct split split, const struct message *whole);

/* If the line is shed after each piece, it is too long, but still tells whose message it was. */
const char *shed_check(struct text line, struct split split, const struct message *whole);
const char *remains_check(const struct message *remains, const struct message *whole);

/* Splicing edits into a good message changes those values, and nothing else. */
const char *splice_check(const struct message *message, const struct edit *edits, size_t count);
