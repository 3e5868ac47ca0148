/* The blocks that wait for a visit. Segments are served as a lift serves floors: all those ahead in
 * order, then it turns round. A block waits at most once, so the memory is known from the start. */

typedef struct {
    uint64_t *blocks;   /* for each segment, a bit for each waiting block */
    uint64_t *segments; /* a bit for each segment that has waiting blocks */
    size_t words;       /* of `segments` */
    size_t position;    /* the segment served last */
    bool ascending;
} rt_queue;

/* The number of the lowest or the highest bit that is set, in a word that is not 0. */
RT_INLINE size_t rt_find_bit(uint64_t word, bool lowest)
{
    return (size_t)(lowest ? __builtin_ctzll(word) : 63 - __builtin_clzll(word));
}

static size_t rt_queue_bytes(size_t segments)
{
    return (segments + (segments + 63) / 64) * sizeof(uint64_t);
}

RT_INLINE rt_queue rt_full_queue(uint64_t *memory, size_t segments)
{
    const rt_queue queue = {memory, memory + segments, (segments + 63) / 64, 0, true};
    __builtin_memset(memory, 0xff, rt_queue_bytes(segments));
    queue.segments[queue.words - 1] >>= queue.words * 64 - segments;
    return queue;
}

RT_INLINE void rt_queue_push(rt_queue *queue, size_t segment, uint64_t blocks)
{
    queue->blocks[segment] |= blocks;
    queue->segments[segment / 64] |= UINT64_C(1) << segment % 64;
}

/* Moves on to the nearest waiting segment in the present direction, if there is one. */
RT_INLINE bool rt_queue_advance(rt_queue *queue)
{
    const size_t bit = queue->position % 64;
    size_t word = queue->position / 64;
    uint64_t waiting = queue->segments[word] & (queue->ascending ? UINT64_MAX << bit : UINT64_MAX >> (63 - bit));
    for (; !waiting; waiting = queue->segments[word])
        if (queue->ascending ? ++word == queue->words : word-- == 0)
            return false;
    queue->position = 64 * word + rt_find_bit(waiting, queue->ascending);
    return true;
}

/* Takes the waiting blocks of the next segment, which becomes `position`. 0 if none waits. */
RT_INLINE uint64_t rt_queue_pop(rt_queue *queue)
{
    uint64_t blocks;
    if (!rt_queue_advance(queue)) {
        queue->ascending = !queue->ascending;
        if (!rt_queue_advance(queue))
            return 0;
    }
    blocks = queue->blocks[queue->position];
    queue->blocks[queue->position] = 0;
    queue->segments[queue->position / 64] &= ~(UINT64_C(1) << queue->position % 64);
    return blocks;
}
