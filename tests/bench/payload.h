/*
 * Seeded payloads. The generator and the server each make the same bytes from a shape and a size,
 * so a reply can be compared with what it must be and is never parsed.
 */
#ifndef BENCH_PAYLOAD_H
#define BENCH_PAYLOAD_H

#include <sys/uio.h>

/* Where a real server's tools/list result is kept, in the working directory. */
#define TOOLS_FILE "tools.json"

enum shape {
    SHAPE_TEXT,
    SHAPE_ESCAPED,
    SHAPE_BASE64,
    SHAPE_VALUES,
    SHAPE_CJK,
    SHAPE_BACKSLASHES,
    SHAPE_QUOTED_JSON,
    SHAPE_NESTED,
    SHAPE_NUMBERS,
    SHAPE_TOOLS, /* the members in TOOLS_FILE, whatever the size */
};

/* The members of a tool's result, holding about size bytes of content. Free its iov_base. */
struct iovec payload_make(enum shape shape, size_t size);

#endif
