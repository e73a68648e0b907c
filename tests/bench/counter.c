/*
 * A library to preload: counts glibc's heap allocations in the file "allocations" of the working
 * directory, as one unsigned long that can be read while the program runs.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static unsigned long before_start, *allocations = &before_start;

__attribute__((constructor)) static void counter_start(void)
{
    unsetenv("LD_PRELOAD"); /* the servers are not counted */
    int fd = open("allocations", O_RDWR | O_CREAT, 0600);
    if (fd < 0 || ftruncate(fd, sizeof *allocations) < 0)
        abort();
    allocations = mmap(NULL, sizeof *allocations, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
}

void *malloc(size_t size)
{
    ++*allocations;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    ++*allocations;
    return __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    ++*allocations;
    return __libc_realloc(block, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    ++*allocations;
    return __libc_memalign(alignment, size);
}
/* NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
