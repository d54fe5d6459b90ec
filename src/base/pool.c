#include "base/pool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each allocation is a malloc of its own, so that the sanitizers still see overruns. */
struct block {
    _Alignas(max_align_t) struct block *previous;
    struct block *next;
};

struct pool {
    struct block ring;
};

static void *must_have(void *memory)
{
    if (!memory) {
        fputs("muster: out of memory\n", stderr);
        abort();
    }
    return memory;
}

static size_t block_size(size_t count, size_t size)
{
    size_t bytes;

    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4)
        must_have(NULL);
    return sizeof(struct block) + bytes;
}

static void *link_block(struct pool *pool, struct block *block)
{
    block->previous = &pool->ring;
    block->next = pool->ring.next;
    block->next->previous = block;
    pool->ring.next = block;
    return block + 1;
}

struct pool *pool_create(void)
{
    struct pool *pool = must_have(malloc(sizeof *pool));

    pool->ring.previous = &pool->ring;
    pool->ring.next = &pool->ring;
    return pool;
}

void pool_destroy(struct pool *pool)
{
    if (!pool)
        return;
    for (struct block *block = pool->ring.next; block != &pool->ring;) {
        struct block *next = block->next;
        free(block);
        block = next;
    }
    free(pool);
}

void *pool_alloc(struct pool *pool, size_t count, size_t size)
{
    return link_block(pool, must_have(calloc(1, block_size(count, size))));
}

void *pool_copy(struct pool *pool, const void *items, size_t count, size_t size)
{
    void *copy = pool_alloc(pool, count, size);

    if (count > 0)
        memcpy(copy, items, count * size);
    return copy;
}

void *pool_reserve(struct pool *pool, void *items, size_t *capacity, size_t needed, size_t size)
{
    if (items && needed <= *capacity)
        return items;

    struct block *block = items ? (struct block *)items - 1 : NULL;
    if (block) {
        block->previous->next = block->next;
        block->next->previous = block->previous;
    }
    *capacity = needed > 2 * *capacity ? needed + 1 : 2 * *capacity;
    return link_block(pool, must_have(realloc(block, block_size(*capacity, size))));
}

char *pool_strdup(struct pool *pool, const char *text)
{
    return text ? pool_strndup(pool, text, strlen(text)) : NULL;
}

char *pool_strndup(struct pool *pool, const char *text, size_t length)
{
    char *copy = pool_alloc(pool, length + 1, 1);

    memcpy(copy, text, length);
    return copy;
}

char *pool_vprintf(struct pool *pool, const char *format, va_list arguments)
{
    char *text = NULL;

    if (vasprintf(&text, format, arguments) < 0)
        must_have(NULL);
    char *copy = pool_strdup(pool, text);
    free(text);
    return copy;
}

char *pool_printf(struct pool *pool, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = pool_vprintf(pool, format, arguments);
    va_end(arguments);
    return text;
}
