/*
 * Finding the daemon for a definition, and starting it if there is none. A round asks each socket
 * where it may be; a connection is handed over only after that daemon has said that it is the one.
 * Rounds repeat while something is on its way, such as a daemon that starts or stops.
 */
#pragma once

#include "control/query.h"
#include "dialer/starter.h"
#include "upstream/upstream.h"

struct search {
    /* Set by the caller. */
    const struct invocation *invocation;
    const struct definition *definition;
    bool is_resolved;
    const char *problem; /* why no daemon can be started from here, or NULL */
    bool may_start;
    void (*resolve)(struct search *search); /* brings the definition and the above up to date */
    void (*done)(struct search *search);    /* called from the loop */
    void *context;

    /* The outcome: a connection, which the caller takes over, or else -1 and a refusal. */
    int fd;
    bool daemon_filters; /* it hides tools itself */
    struct refusal refusal;

    int64_t activation_deadline;
    struct digest digest;
    json_t *question;
    struct words paths;
    size_t next;
    char *lock_holder; /* the socket of the daemon that runs this --single server */
    bool holder_answered, name_is_taken;
    int activator;   /* a connection that makes systemd start its daemon */
    char *activated; /* the socket that it went to */
    unsigned starts, hangups;
    struct query query;
    struct starter starter;
    struct timer pause, timeout;
};

void search_start(struct search *search);
/* Ends it, done or not. */
void search_clear(struct search *search);
