#include "upstream/upstream.h"

void upstream_on_message(void *context, const struct message *message)
{
    const struct upstream *upstream = context;

    if (upstream->handler)
        upstream->handler->message(upstream->context, message);
}

void upstream_on_drained(void *context)
{
    const struct upstream *upstream = context;

    if (upstream->handler && upstream->handler->drained)
        upstream->handler->drained(upstream->context);
}

void upstream_gone(struct upstream *upstream)
{
    struct source *source = upstream->source;

    link_free(upstream->link);
    source->stopping--;
    source->gone(source->context);
}
