/* The calls that wait on one thread, and the images that they keep alive. */

inline bool is_same_view(const freia_view &a, const freia_view &b)
{
    return a.data == b.data && a.step == b.step && a.rows == b.rows && a.cols == b.cols && a.depth == b.depth
        && a.channels == b.channels;
}

/* A span of addresses. */
struct Bytes {
    size_t first, end;

    Bytes(const void *start, size_t count) : first(reinterpret_cast<size_t>(start)), end(first + count) {}
    explicit Bytes(const Mat &image)
        : Bytes(image.data, image.step[0] * size_t(image.rows - 1) + image.elemSize() * size_t(image.cols)) {}
    bool meets(Bytes other) const { return first < other.end && other.first < end; }
};

/* An image that a waiting call reads or writes. */
struct Slot {
    Mat held;
    freia_view view;
    Bytes bytes;
    /* As in `freia_operand`. */
    int writer = -1;
    /* It was allocated for a waiting call, so no other code has seen it. */
    bool is_new = false;
    /* No header that still has it will read it. */
    bool is_discarded = false;
    /* Nor will one be written or copied, so no code can tell if it has a header more. */
    bool is_finished = false;

    Slot(const Mat &image, const freia_view &view) : held(image), view(view), bytes(image) {}

    /* The program owns its memory in some way that a header cannot keep alive. */
    bool is_borrowed() const { return !held.u; }
};

/* A thread has one, which serves for all its regions. */
struct Recording : freia_recorder {
    int calls = 0, slots = 0;
    bool borrows = false;
    /* For each trace: the calls so far are its first. */
    bool is_candidate[TRACES];
    freia_call call[LONGEST_TRACE + 1];
    union {
        Slot slot[MOST_SLOTS];
    };

    /* For each call: a copy of its kernel or lookup table, which the program may change meanwhile. */
    std::vector<double> table[LONGEST_TRACE + 1];
    Spares spares;

    explicit Recording(void *others)
        : freia_recorder{static_cast<freia_recorder *>(others), [](freia_recorder *it) { delete static_cast<Recording *>(it); }} {}
    ~Recording() {}

    __attribute__((__noinline__)) void clear()
    {
        for (; slots; slot[--slots].~Slot()) {
            Slot &last = slot[slots - 1];
            if (last.is_finished || has_only(last.held.u, 0))
                spares.keep(last.held);
        }
        calls = 0, borrows = false;
        spares.age();
    }

    __attribute__((__noinline__)) Slot *find(const freia_view &view)
    {
        for (int at = 0; at < slots; at++)
            if (is_same_view(slot[at].view, view))
                return &slot[at];
        return nullptr;
    }

    __attribute__((__noinline__)) Slot &hold(const Mat &image, const freia_view &view)
    {
        if (Slot *known = find(view))
            return *known;
        borrows |= !image.u;
        return *new (&slot[slots++]) Slot(image, view);
    }

    /* Whether every header of a buffer is one of ours, or among `others`. */
    __attribute__((__noinline__)) bool has_only(const UMatData *buffer, int others) const
    {
        for (int at = 0; at < slots; at++)
            others += slot[at].held.u == buffer;
        return buffer && count_headers(buffer) == others;
    }

    /* Whether a trace stores all that can still be read, and stores nothing that has been overwritten. */
    bool fits(const freia_trace &trace) const
    {
        int stored = 0;
        for (int at = 0; at < slots; at++) {
            bool is_stored = false;
            for (int k = 0; k < trace.stores; k++)
                is_stored |= trace.store[k] == slot[at].writer;
            if (!is_stored && slot[at].writer >= 0 && !slot[at].is_discarded && !has_only(slot[at].held.u, 0))
                return false;
            stored += is_stored;
        }
        return stored == trace.stores;
    }

    int run(double *answer, Timing &timing)
    {
        bool is_guard_failure = true;
        for (int at = 0; at < TRACES && is_guard_failure; at++) {
            if (!is_candidate[at] || traces.trace[at].steps != calls || !fits(traces.trace[at]))
                continue;
            if (timing.start(at, slot[0].view))
                is_guard_failure = false;
            else if (const int outcome = traces.run(at, call, answer))
                return outcome;
        }
        traces.replay(call, calls - (answer != nullptr), is_guard_failure);
        return FREIA_NOT_RUN;
    }
};

/* Memory that a statement may still use or free, whichever calls it defers first. */
struct Reserved {
    enum { MOST = 8 };
    bool is_growing;
    /* Past the most, all memory is reserved. */
    int count;
    struct {
        size_t first, size;
        bool only_borrowed;
    } span[MOST];

    __attribute__((__noinline__)) void add(Bytes bytes, bool only_borrowed)
    {
        if (count < MOST)
            span[count] = {bytes.first, bytes.end - bytes.first, only_borrowed};
        count += count <= MOST;
    }

    bool has_part_of(const Mat &image) const
    {
        for (int at = 0; at < count; at++)
            if (at == MOST || ((!image.u || !span[at].only_borrowed)
                    && Bytes(image).meets(Bytes(reinterpret_cast<void *>(span[at].first), span[at].size))))
                return true;
        return false;
    }
};

struct Thread {
    /* The first is set only while calls may wait. The second is valid once a trace may start. */
    Recording *recording, *kept;
    Reserved reserved;
    Timing timing;
    /* The next function to start was called by code that deals with waiting calls. */
    bool is_nested;
    /* OpenCV is at work for us, and may call the program back, as TBB does with other tasks. */
    bool is_busy;
};

__thread Thread thread;

struct Busy {
    const bool was_busy = thread.is_busy;
    Busy() { thread.is_busy = true; }
    ~Busy() { thread.is_busy = was_busy; }
};

/* Does the work of the waiting calls. There is an `answer` if the last is a measure. */
__attribute__((__noinline__)) inline int run_waiting_calls(double *answer = nullptr)
{
    if (!thread.recording)
        return FREIA_NOT_RUN;
    Busy busy;
    struct Ending {
        Recording &recording;
        /* A measure is timed until its wrapper returns, since OpenCV may make it there. */
        bool is_measure;
        ~Ending()
        {
            if (!is_measure)
                thread.timing.stop();
            recording.clear(), traces.end();
        }
    } ending = {*thread.recording, answer != nullptr};
    thread.recording = nullptr;
    return ending.recording.calls ? ending.recording.run(answer, thread.timing) : FREIA_NOT_RUN;
}

/* Stands before any code that could see pixels. */
inline void flush()
{
    thread.is_nested = false;
    if (thread.recording && !thread.is_busy)
        run_waiting_calls();
}

/* Stands before a statement that calls functions which have a `Scope`. */
inline void nest()
{
    thread.is_nested = true;
}

/* The first variable of a function. Calls go on waiting after it returns only if its caller knows of them. */
struct Scope {
    const bool is_nested = thread.is_nested;
    /* A bit for each local image whose address other code may have kept. */
    unsigned long long escaped = 0;

    const int reserved = thread.reserved.count;
    const bool was_growing = thread.reserved.is_growing;

    Scope() { thread.is_nested = thread.reserved.is_growing = false; }
    ~Scope() noexcept(false)
    {
        thread.reserved.count = reserved, thread.reserved.is_growing = was_growing;
        is_nested ? nest() : flush();
    }

    /* These two stand around a statement. What it touches is reserved, and perhaps all borrowed memory. */
    void reserve(bool all_borrowed)
    {
        thread.reserved.count = reserved, thread.reserved.is_growing = true;
        if (all_borrowed)
            thread.reserved.add(Bytes(nullptr, ~size_t()), true);
    }
    void release() { thread.reserved.count = reserved, thread.reserved.is_growing = false; }
};

/* Follows a variable whose destructor could see pixels. */
struct Barrier {
    ~Barrier() noexcept(false) { flush(); }
};

/* Headers whose pixels the program will not read again. */
struct Dead {
    const Mat *first;
    size_t count;
    /* The program may have a pointer into their buffers, unless those are new. */
    bool may_be_shared;
    /* As in `Slot`. */
    bool are_finished;
};

inline Dead dead(const Mat &image, bool has_escaped, bool may_be_shared, bool is_finished)
{
    return {&image, !has_escaped, may_be_shared, is_finished};
}

template <class Image, size_t count>
Dead dead(const Image (&images)[count], bool has_escaped, bool may_be_shared, bool are_finished)
{
    return {images, has_escaped ? 0 : count, may_be_shared, are_finished};
}

template <class Images>
auto dead(const Images &images, bool has_escaped, bool may_be_shared, bool are_finished) -> decltype(images.data(), Dead())
{
    return {images.data(), has_escaped ? 0 : images.size(), may_be_shared, are_finished};
}

/* Spares the stores to buffers that only these headers have. `last` is one more, a temporary. */
__attribute__((__noinline__)) inline void discard(std::initializer_list<Dead> all, const Mat *last = nullptr)
{
    Recording *recording = thread.is_busy ? nullptr : thread.recording;
    for (int at = 0; recording && at < recording->slots; at++) {
        Slot &slot = recording->slot[at];
        int headers = last && last->u == slot.held.u && slot.is_new;
        bool are_finished = true;
        for (const Dead &some : all)
            for (size_t k = 0; k < some.count; k++)
                if (some.first[k].u == slot.held.u && !some.first[k].isSubmatrix() && (slot.is_new || !some.may_be_shared))
                    headers++, are_finished &= some.are_finished;
        if (headers && recording->has_only(slot.held.u, headers))
            slot.is_discarded = true, slot.is_finished = are_finished;
    }
}

/* Stands before a `return` that is the last to read an image. */
struct Dying {
    const Dead image;
    ~Dying() { discard({image}); }
};
