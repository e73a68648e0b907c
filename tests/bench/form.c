/* Makes forms by laying out a call whose numbers are control bytes, which no JSON text holds. */
#include "form.h"

#include <stdlib.h>
#include <string.h>

#include "process.h"

#define CLIENT_BLANK "\1\1\1\1\1\1\1\1"
#define CALL_BLANK "\2\2\2\2\2\2\2\2"

static void form_find_blanks(struct form *form, char mark)
{
    const char *end = form->bytes + form->length;
    for (char *p = form->bytes; (p = memchr(p, mark, (size_t)(end - p))); p += STAMP_LENGTH)
        form->blanks[form->blank_count++] = (struct blank){p, mark == CLIENT_BLANK[0]};
}

static void form_make(struct form *form, const struct pieces *pieces)
{
    *form = (struct form){.bytes = memory_take(pieces->length + 1, 1), .length = pieces->length};
    pieces_copy(pieces, form->bytes);
    form_find_blanks(form, CLIENT_BLANK[0]);
    form_find_blanks(form, CALL_BLANK[0]);
}

void forms_make(const struct task *task, enum envelope envelope, struct form *request,
                struct form *reply)
{
    char order[ORDER_LENGTH + 1], number[] = "1" CALL_BLANK;
    char string[] = "\"6f1c2a9e-4b7d-4e03-9a58-c3d1" CALL_BLANK "\"";
    task_format(task, order);
    memcpy(order + ORDER_TASK_LENGTH, CLIENT_BLANK CALL_BLANK, 2 * STAMP_LENGTH + 1);
    char *id = envelope == ENVELOPE_STRING_ID ? string : number;
    struct call call = {
        .action = task->action,
        .order = {order, ORDER_LENGTH},
        .id = {id, strlen(id)},
        .token = {id, strlen(id)},
        .payload = payload_make(task->shape, task->size),
        .id_first = envelope == ENVELOPE_ID_FIRST,
        .modern = envelope == ENVELOPE_MODERN,
    };
    struct pieces pieces;
    call_request(&call, &pieces);
    form_make(request, &pieces);
    call_reply(&call, &pieces);
    form_make(reply, &pieces);
    free(call.payload.iov_base);
}

static void stamp_format(char *stamp, size_t number)
{
    for (int i = STAMP_LENGTH; i-- > 0; number /= 10)
        stamp[i] = (char)('0' + number % 10);
}

void form_fill(const struct form *form, unsigned client, size_t call)
{
    char client_stamp[STAMP_LENGTH], call_stamp[STAMP_LENGTH];
    stamp_format(client_stamp, client);
    stamp_format(call_stamp, call);
    for (const struct blank *b = form->blanks; b < form->blanks + form->blank_count; b++)
        memcpy(b->at, b->for_client ? client_stamp : call_stamp, STAMP_LENGTH);
}
