#include "os/mem.h"

#include <event2/event.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

void (*mem_report)(const char *text);

void mem_init(void)
{
    json_set_alloc_funcs(mem_alloc, free);
    event_set_mem_functions(mem_alloc, mem_resize, free);
#ifdef __GLIBC__
    /* Left to itself glibc raises this, and then keeps the copies of large lines in its heap. */
    mallopt(M_MMAP_THRESHOLD, 128 * 1024);
#endif
}

void mem_exhausted(void)
{
    if (mem_report)
        mem_report("out of memory");
    else
        fputs(PACKAGE_NAME ": out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

static void *mem_check(void *memory)
{
    if (!memory)
        mem_exhausted();
    return memory;
}

void *mem_alloc(size_t size)
{
    return mem_check(malloc(GREATER(size, 1)));
}

void *mem_zeroed(size_t size)
{
    return mem_check(calloc(1, size));
}

void *mem_resize(void *old, size_t size)
{
    return mem_check(realloc(old, GREATER(size, 1)));
}

char *mem_string(const char *string)
{
    return mem_check(strdup(string));
}

char *mem_vformat(const char *format, va_list args)
{
    char *string;

    return mem_check(vasprintf(&string, format, args) < 0 ? NULL : string);
}

char *mem_format(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *string = mem_vformat(format, args);
    va_end(args);
    return string;
}

FILE *mem_stream_open(char **text, size_t *len)
{
    return mem_check(open_memstream(text, len));
}

void mem_stream_close(FILE *stream)
{
    if (ferror(stream) || fclose(stream) != 0)
        mem_exhausted();
}

void mem_release(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}
