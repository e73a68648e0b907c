/*
 * A form is the text of a request or a reply, with blanks for the numbers of the client and the
 * call. The numbers have a fixed width, so one form serves a whole load: fill it, then send it or
 * compare with it.
 */
#ifndef BENCH_FORM_H
#define BENCH_FORM_H

#include "exchange.h"

enum envelope {
    ENVELOPE_ID_LAST,
    ENVELOPE_ID_FIRST,
    ENVELOPE_STRING_ID,
    ENVELOPE_MODERN,
};

struct form {
    char *bytes; /* the owner frees it */
    size_t length;
    int blank_count;
    struct blank {
        char *at;
        bool for_client;
    } blanks[PROGRESS_STEPS + 8];
};

void forms_make(const struct task *task, enum envelope envelope, struct form *request,
                struct form *reply);
void form_fill(const struct form *form, unsigned client, size_t call);

#endif
