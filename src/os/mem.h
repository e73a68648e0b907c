/*
 * Small allocations, which either succeed or end the process with a message. Line buffers, whose
 * size a peer chooses, do not come from here: failing to get one costs only that line.
 */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#define PRINTF(format_arg, first_arg) __attribute__((format(printf, format_arg, first_arg)))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define CONTAINER(pointer, type, member)                                                           \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Tells AddressSanitizer which bytes of the program's own allocators are not to be touched. */
#ifdef MEM_IS_CHECKED
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#endif

/* Makes jansson and libevent allocate the same way, and limits what the allocator holds back. */
void mem_init(void);
_Noreturn void mem_exhausted(void);
/* Gets that message in place of stderr, if set. The log allocates, so it cannot be called here. */
extern void (*mem_report)(const char *text);

void *mem_alloc(size_t size) __attribute__((malloc, returns_nonnull));
void *mem_zeroed(size_t size) __attribute__((malloc, returns_nonnull));
void *mem_resize(void *old, size_t size) __attribute__((returns_nonnull));
char *mem_string(const char *string) __attribute__((malloc, returns_nonnull));
char *mem_format(const char *format, ...) PRINTF(1, 2) __attribute__((malloc, returns_nonnull));
char *mem_vformat(const char *format, va_list args) PRINTF(1, 0) __attribute__((returns_nonnull));

/* A stream that writes a new string, which is in `*text` once mem_stream_close() has returned. */
FILE *mem_stream_open(char **text, size_t *len) __attribute__((returns_nonnull));
void mem_stream_close(FILE *stream);

/* Returns freed memory to the system. */
void mem_release(void);
