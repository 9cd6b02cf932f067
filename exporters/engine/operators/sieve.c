#include "engine/operators/sieve.h"

#include <uv.h>

#define SHARDS_PER_THREAD 2

typedef struct Shard {
    uv_mutex_t lock;
    KeyTable table;
    bool full;
    char apart[CACHE_LINE];
} Shard;

struct Sieve {
    size_t shard_count, shard_budget;
    Shard shards[];
};

Sieve *sieve_new(size_t threads, size_t budget)
{
    size_t count = SHARDS_PER_THREAD * threads;
    Sieve *sieve = memory_zeroed(1, sizeof *sieve + count * sizeof(Shard));
    sieve->shard_count = count;
    sieve->shard_budget = MIN(budget / count, KEY_TABLE_MOST_BYTES);
    for (size_t i = 0; i < count; i++)
        uv_mutex_init(&sieve->shards[i].lock);
    return sieve;
}

void sieve_free(Sieve *sieve)
{
    for (size_t i = 0; sieve && i < sieve->shard_count; i++) {
        key_table_free(&sieve->shards[i].table);
        uv_mutex_destroy(&sieve->shards[i].lock);
    }
    free(sieve);
}

static void sift_shard(Shard *shard, size_t budget, KeyRows rows, Sifted *out, Arena *arena)
{
    shard->full |= key_table_bytes_after(&shard->table, rows.count) > budget;
    Selection *kept = shard->full ? &out->unknown : &out->fresh;
    kept->count +=
        key_table_sift(&shard->table, rows, !shard->full, kept->rows + kept->count, arena);
}

Sifted sieve_sift(Sieve *sieve, const Str *keys, size_t key_count, Selection rows, Arena *arena)
{
    const uint64_t *hashes = keys_hash(keys, key_count, arena);
    Selection *by_shard = shards_deal(hashes, rows, sieve->shard_count, arena);
    Sifted sifted = {{ARENA_UNINIT(arena, uint32_t, rows.count)},
                     {ARENA_UNINIT(arena, uint32_t, rows.count)}};
    /* A shard that is busy is left for a second round. */
    for (int waits = 0; waits < 2; waits++) {
        for (size_t i = 0; i < sieve->shard_count; i++) {
            Shard *shard = &sieve->shards[i];
            if (by_shard[i].count == 0 || (!waits && uv_mutex_trylock(&shard->lock) != 0))
                continue;
            if (waits)
                uv_mutex_lock(&shard->lock);
            sift_shard(shard, sieve->shard_budget,
                       (KeyRows){keys, hashes, by_shard[i].rows, by_shard[i].count}, &sifted,
                       arena);
            uv_mutex_unlock(&shard->lock);
            by_shard[i].count = 0;
        }
    }
    return sifted;
}
