/* Accesses to memory that may be pixels. Each flushes only if it meets an image of a waiting call. */

__attribute__((__noinline__)) inline void touch_bytes(Bytes bytes, bool only_borrowed)
{
    const Recording *recording = thread.is_busy ? nullptr : thread.recording;
    if (thread.reserved.is_growing)
        thread.reserved.add(bytes, only_borrowed);
    for (int at = 0; recording && at < recording->slots; at++)
        if (recording->slot[at].bytes.meets(bytes) && (!only_borrowed || recording->slot[at].is_borrowed()))
            return void(run_waiting_calls());
}

inline bool may_borrow()
{
    return thread.reserved.is_growing || (thread.recording && thread.recording->borrows);
}

/* A header that lets go of its buffer may free memory that a borrowed image lies in. */
inline void touch_object(const Mat *image)
{
    if (may_borrow() && image->u)
        touch_bytes(Bytes(image->u->data, image->u->size), true);
}

inline void touch_object(const std::string *text)
{
    touch_bytes(Bytes(text->data(), text->capacity()), true);
}

template <class Pixel> void touch_object(const Mat_<Pixel> *image)
{
    touch_object(static_cast<const Mat *>(image));
}

template <class Plain> void touch_object(const Plain *value)
{
    touch_bytes(Bytes(value, sizeof *value), false);
}

template <class Item> void touch_object(const std::vector<Item> *items);
template <class Item, size_t count> void touch_object(const std::array<Item, count> *items);
template <class Item, size_t count> void touch_object(const Item (*items)[count]);

template <class Item> void touch_items(const Item *items, size_t count)
{
    touch_bytes(Bytes(items, count * sizeof *items), false);
    if (!std::is_trivially_destructible<Item>::value)
        while (count-- && may_borrow())
            touch_object(items + count);
}

template <class Item> void touch_object(const std::vector<Item> *items)
{
    touch_items(items->data(), items->size());
}

template <class Item, size_t count> void touch_object(const std::array<Item, count> *items)
{
    touch_items(items->data(), count);
}

template <class Item, size_t count> void touch_object(const Item (*items)[count])
{
    touch_items(*items, count);
}

/* Stands around an object that is about to be read, written or freed. */
template <class Object> Object &&touch(Object &&object)
{
    typedef const typename std::remove_reference<Object>::type Constant;
    if (thread.recording || thread.reserved.is_growing)
        touch_object(reinterpret_cast<Constant *>(&reinterpret_cast<const char &>(object)));
    return static_cast<Object &&>(object);
}

/* Stands around an argument that has image calls in it, and goes to code that could see pixels. */
template <class Value> Value &&flushed(Value &&value)
{
    return flush(), static_cast<Value &&>(value);
}

/* Follows a variable whose end frees memory. */
template <class Object> struct Freeing {
    const Object &object;
    ~Freeing() noexcept(false) { touch(object); }
};

/* Stands around an image that becomes a `Mat_`, which converts any other type at once. */
template <class Image> Image &&typed(Image &&image, int type)
{
    if (image.type() != type && !image.empty() && !thread.is_busy)
        run_waiting_calls();
    return static_cast<Image &&>(image);
}

/* Stands before a print. Whoever reads the text may then look at memory that it shares with us. */
__attribute__((__noinline__)) inline void print(bool runs_no_own_code = traces.may_print())
{
    const Recording *recording = thread.is_busy ? nullptr : thread.recording;
    for (int at = 0; recording && at < recording->slots; at++)
        if (!runs_no_own_code || (recording->slot[at].is_borrowed() && recording->slot[at].writer >= 0))
            return void(run_waiting_calls());
}

/* Stands around `std::cout` or its like. Its buffer is the standard one if it has the virtual table of `std::cin`'s. */
template <class Output, class Input> Output &print(Output &stream, Input &standard)
{
    const void *ours = stream.rdbuf(), *theirs = standard.rdbuf();
    print(ours && theirs && !__builtin_memcmp(ours, theirs, sizeof(void *)) && traces.may_print());
    return stream;
}
