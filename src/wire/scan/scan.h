/*
 * The line scanner. It passes over each byte once, as it arrives, to find where the line ends,
 * whether it is sound, and the spans of a message's fields. It keeps going after a fault, because a
 * bad line's id is still needed. The only bytes of a line that it changes are CRs.
 *
 * members.h follows the grammar of the few objects that hold fields. blocks.h passes over their
 * strings and nested values, 64 bytes at a time.
 */
#pragma once

#include "wire/message.h"

enum {
    SCAN_BLOCK = 64, /* this many bytes after a line must be there to read and write */
    SCAN_DEPTH_MAX = 1024,
    SCAN_LEVELS = 4, /* message, body, _meta, related task */
};

/* The place in the grammar. From IN_KEY on, a token is open. */
enum expect {
    EXPECT_VALUE,
    EXPECT_FIRST_KEY,
    EXPECT_KEY,
    EXPECT_COLON,
    EXPECT_COMMA,
    IN_KEY,
    IN_STRING,
    IN_WORD,
    IN_BRACKETS, /* of a value that holds no fields */
};

/* The member that is being read in one of the objects that hold fields. */
struct member {
    enum scope scope;
    enum field field; /* from the end of its key to the end of its value */
    uint32_t token;   /* where its open key or value starts */
};

struct scanner {
    uint32_t at;      /* how much of the line has been scanned */
    uint32_t level;   /* how many objects that hold fields are open */
    uint32_t depth;   /* while IN_BRACKETS, those and the open brackets in them; else 0 */
    uint32_t past_cr; /* the offset after the last CR */
    enum expect expect;
    bool is_finished;

    /* What one block carries into the next. */
    struct carry {
        uint64_t in_string; /* all bits, or none */
        uint64_t escaped;   /* bit 0: the next byte follows a backslash */
        uint64_t utf8; /* bit 0: the last byte is not ASCII, so a character may be unfinished */
    } carry;

    struct message message;
    struct member members[SCAN_LEVELS + 1];  /* by level; the first is the line's one value */
    unsigned char stack[SCAN_DEPTH_MAX + 2]; /* the open brackets, by their depth */
};

void scan_start(struct scanner *scanner);

/*
 * Scans on, to the first LF or to `len`. `line` may have moved since the last call. Returns true at
 * an LF: scanner->at is then past it, and scanner->message is complete.
 */
bool scan_more(struct scanner *scanner, char *line, size_t len);

/*
 * Drops an unfinished line, so that the rest is scanned in constant memory. Its id, method and
 * progress token move to the front. Returns their length.
 */
size_t scan_drop_line(struct scanner *scanner, char *line, enum fault why);

/* Scans one line that has no LF yet, into a message with bytes of its own. free() releases it. */
struct message *scan_text(struct text text);

/* One build of the main loop. It stops with scanner->at on an LF, which must be there. */
struct scan_version {
    const char *name;
    void (*run)(struct scanner *scanner, char *line);
};

/* The versions that this processor can run, the fastest first. For tests, which can choose one. */
size_t scan_versions(const struct scan_version **versions);
void scan_choose(const struct scan_version *version);
