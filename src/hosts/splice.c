#include "hosts/splice.h"

#include <stdlib.h>

struct cut {
    size_t start, end;
    char *text;
};

void splice_replace(struct splice *splice, size_t start, size_t end, char *text)
{
    splice->cuts = mem_resize(splice->cuts, (splice->count + 1) * sizeof *splice->cuts);
    splice->cuts[splice->count++] = (struct cut){start, end, text ? text : mem_string("")};
}

static int cut_compare(const void *a, const void *b)
{
    const struct cut *one = a;
    const struct cut *other = b;

    if (one->start != other->start)
        return one->start < other->start ? -1 : 1;
    return (one->end > other->end) - (one->end < other->end);
}

struct document splice_finish(struct splice *splice)
{
    const struct document *old = splice->document;
    struct document new = {.syntax = old->syntax};
    FILE *out = mem_stream_open(&new.data, &new.len);
    size_t at = 0;

    if (splice->count)
        qsort(splice->cuts, splice->count, sizeof *splice->cuts, cut_compare);
    for (size_t i = 0; i < splice->count; i++) {
        const struct cut *cut = &splice->cuts[i];

        fwrite(old->data + at, 1, cut->start - at, out);
        fputs(cut->text, out);
        at = cut->end;
        free(cut->text);
    }
    fwrite(old->data + at, 1, old->len - at, out);
    mem_stream_close(out);
    free(splice->cuts);
    return new;
}
