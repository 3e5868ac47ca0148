/* One call of OpenCV: its operands are described, and it joins the waiting calls if a trace goes on with it. */

/* A place in the program. A call that measures and then writes uses the next number too. */
struct Site {
    int number;
    /* For a measure: what is dead once it has run, and whether its image is a temporary. */
    std::initializer_list<Dead> dead;
    bool has_temporary;

    Site next() const { return {number + 1, dead, has_temporary}; }
};

inline int type_of(const freia_view &view)
{
    return view.depth + ((view.channels - 1) << CHANNEL_SHIFT);
}

inline freia_view view_of(const Mat &image)
{
    return {image.data, long(image.step[0]), image.rows, image.cols, image.depth(), image.channels()};
}

/* Null unless it is a `Mat`. This and the next spare calls into the library. */
inline Mat *as_mat(InputArray array)
{
    return (array.getFlags() & _InputArray::KIND_MASK) == _InputArray::MAT ? static_cast<Mat *>(array.getObj()) : nullptr;
}

inline bool is_empty(const Mat &image)
{
    return image.dims == 2 ? !image.data || !image.rows || !image.cols : image.empty();
}

/* The arguments of a recorded call, to make it in OpenCV. */
class Arguments {
public:
    __attribute__((__noinline__)) explicit Arguments(const freia_call *call) : operand(call->operand)
    {
        for (int k = 0; k < call->operands; k++) {
            const double *number = operand[k].number;
            scalars[k] = Scalar(number[0], number[1], number[2], number[3]);
            if (view(k).data)
                images[k] = Mat(view(k).rows, view(k).cols, type_of(view(k)), view(k).data, size_t(view(k).step));
        }
    }
    __attribute__((__noinline__)) ~Arguments() {}

    /* Equal views are one header, which is how some calls tell that they work in place. */
    __attribute__((__noinline__)) Mat &image(int k)
    {
        int first = 0;
        while (!is_same_view(view(first), view(k)))
            first++;
        return images[first];
    }

    __attribute__((__noinline__)) _InputArray input(int k)
    {
        if (operand[k].kind != FREIA_NUMBERS)
            return operand[k].kind == FREIA_ABSENT ? _InputArray() : _InputArray(image(k));
        return operand[k].count == 1 ? _InputArray(scalars[k][0]) : _InputArray(scalars[k]);
    }

    double number(int k, int index = 0) const { return operand[k].number[index]; }
    int integer(int k, int index = 0) const { return int(number(k, index)); }
    Size size(int k) const { return Size(integer(k, 0), integer(k, 1)); }
    Point point(int k) const { return Point(integer(k, 0), integer(k, 1)); }
    const Scalar &scalar(int k) const { return scalars[k]; }

private:
    const freia_view &view(int k) const { return operand[k].kind == FREIA_OUTPUT ? operand[k].made : operand[k].image; }

    const freia_operand *operand;
    Mat images[FREIA_OPERANDS];
    Scalar scalars[FREIA_OPERANDS];
};

class Call {
public:
    Call(const Site &site, void (*invoke)(const freia_call *)) : site(site)
    {
        call.site = site.number, call.operands = 0, call.invoke = invoke;
        thread.is_nested = false;
    }
    ~Call()
    {
        thread.is_nested = was_nested;
        if (is_measure)
            thread.timing.stop();
    }

    /* Whether no helper gains here, on an image of this size. The caller then goes straight to OpenCV. */
    bool is_left(InputArray array) const
    {
        const Mat *it = as_mat(array);
        if (!it || !(load(left_sizes[site.number]) >> size_class(it->rows, it->cols) & 1) || thread.recording)
            return false;
        return traces.count_library_call(false), true;
    }

    __attribute__((__noinline__)) Call &numbers(int count, double a, double b = 0, double c = 0, double d = 0)
    {
        freia_operand &it = add(FREIA_NUMBERS);
        it.count = count, it.number[0] = a, it.number[1] = b, it.number[2] = c, it.number[3] = d;
        return *this;
    }

    Call &number(double value) { return numbers(1, value); }
    Call &size(Size value) { return numbers(2, value.width, value.height); }
    Call &point(Point value) { return numbers(2, value.x, value.y); }
    Call &scalar(const Scalar &value) { return numbers(4, value[0], value[1], value[2], value[3]); }

    /* An image, a number, a `Scalar` or nothing. */
    __attribute__((__noinline__)) Call &input(InputArray array)
    {
        if (Mat *it = as_mat(array))
            return is_empty(*it) ? (add(FREIA_ABSENT), *this) : add_image(FREIA_INPUT, *it);
        if (array.isMatx() && array.type() == DOUBLE && array.getSz().width == 1) {
            const double *value = static_cast<const double *>(array.getObj());
            if (array.getSz().height == 1)
                return number(value[0]);
            if (array.getSz().height == 4)
                return numbers(4, value[0], value[1], value[2], value[3]);
        }
        return add(array.kind() == _InputArray::NONE ? FREIA_ABSENT : FREIA_OTHER), *this;
    }

    __attribute__((__noinline__)) Call &output(OutputArray array)
    {
        if (!as_mat(array))
            return add(FREIA_OTHER), *this;
        has_fixed_type[call.operands] = array.getFlags() & _InputArray::FIXED_TYPE;
        has_fixed_size[call.operands] = array.getFlags() & _InputArray::FIXED_SIZE;
        return add_image(FREIA_OUTPUT, *as_mat(array));
    }

    /* A kernel or a lookup table. */
    __attribute__((__noinline__)) Call &table(InputArray array)
    {
        if ((!array.isMat() && !array.isMatx()) || array.empty())
            return input(array);
        const Mat source = array.getMat();
        if (source.dims != 2 || source.depth() > DOUBLE || source.total() > LARGEST_TABLE)
            return add(FREIA_OTHER), *this;
        if (!thread.is_busy && is_waited_for(source))
            run_waiting_calls();
        freia_operand &it = add(FREIA_TABLE);
        it.image = view_of(source), it.is_window = !source.isContinuous();
        return *this;
    }

    /* If this fails, the caller makes the call in OpenCV, and nothing that it touches is waiting. */
    __attribute__((__noinline__)) bool defer()
    {
        if (thread.is_busy)
            return false;
        if (thread.recording && join())
            return true;
        const bool may_start = starts_a_trace();
        if (may_start || !is_unrelated())
            run_waiting_calls();
        if (may_start && start() && join())
            return true;
        if (may_start)
            run_waiting_calls();
        /* A call without an image makes a kernel. */
        if (!may_start && !has_image())
            return false;
        if (!may_start)
            store(left_sizes[site.number], ~0u);
        return traces.count_library_call(may_start), false;
    }

    /* The same for a measure, which cannot wait. Returns how a trace's `run` ended. */
    __attribute__((__noinline__)) int measure(double *answer)
    {
        if (!defer())
            return FREIA_NOT_RUN;
        discard(site.dead, site.has_temporary ? image[0] : nullptr);
        is_measure = true;
        const int outcome = run_waiting_calls(answer);
        if (outcome != FREIA_RAN)
            traces.count_library_call(false);
        return outcome;
    }

private:
    enum { DOUBLE = 6, LARGEST_TABLE = 127 * 127, SMALLEST_BORROWED = 1024 };

    __attribute__((__noinline__)) freia_operand &add(int kind)
    {
        image[call.operands] = nullptr;
        /* Compilers clear the whole of it with an instruction that is slow to start. */
        freia_operand &it = call.operand[call.operands++];
        it.kind = kind, it.count = it.writer = it.is_window = it.is_input_too = 0;
        it.number[0] = it.number[1] = it.number[2] = it.number[3] = 0;
        it.image = freia_view(), it.made = freia_view();
        return it;
    }

    /* An allocator of the program's own must see buffers come and go in their order. Small variables and
     * members are taken not to be pixels, so a borrowed image has to be larger than they are. */
    static bool may_hold(const Mat &it)
    {
        const bool is_plain = it.dims == 2 && it.step[0] >= it.elemSize() * size_t(it.cols)
            && ((Bytes(it).first | it.step[0]) & (it.elemSize1() - 1)) == 0 && it.depth() <= DOUBLE;
        return is_plain && (it.u ? it.u->currAllocator == Mat::getStdAllocator() && !(it.u->flags & UMatData::USER_ALLOCATED)
                                 : Bytes(it).end - Bytes(it).first > SMALLEST_BORROWED);
    }

    __attribute__((__noinline__)) Call &add_image(int kind, Mat &it)
    {
        /* Newer versions of `create` note the standard allocator in the header. */
        const bool has_own_allocator = it.allocator && it.allocator != Mat::getStdAllocator();
        if ((!is_empty(it) && (!may_hold(it) || thread.reserved.has_part_of(it))) || (kind == FREIA_OUTPUT && has_own_allocator))
            return add(FREIA_OTHER), *this;
        freia_operand &operand = add(kind);
        image[call.operands - 1] = &it;
        if (!is_empty(it))
            operand.image = view_of(it), operand.is_window = it.isSubmatrix();
        return *this;
    }

    static bool is_waited_for(const Mat &it)
    {
        const Recording *recording = thread.recording;
        for (int at = 0; recording && at < recording->slots; at++)
            if (recording->slot[at].writer >= 0 && recording->slot[at].bytes.meets(Bytes(it)))
                return true;
        return false;
    }

    bool has_image() const
    {
        for (int k = 0; k < call.operands; k++)
            if (call.operand[k].image.data || call.operand[k].kind == FREIA_OTHER)
                return true;
        return false;
    }

    bool starts_a_trace() const
    {
        for (int at = 0; at < TRACES; at++)
            if (traces.trace[at].step[0].site == call.site)
                return true;
        return false;
    }

    /* Whether OpenCV can make the call while others wait, as for a kernel. */
    bool is_unrelated() const
    {
        const Recording *recording = thread.recording;
        for (int k = 0; recording && k < call.operands; k++) {
            if (call.operand[k].kind == FREIA_OTHER)
                return false;
            if (!image[k] || is_empty(*image[k]))
                continue;
            /* All of a buffer counts, since a filter reads around a window, and an output may be freed. */
            const Bytes bytes(image[k]->datastart, size_t(image[k]->datalimit - image[k]->datastart));
            for (int at = 0; at < recording->slots; at++)
                if (recording->slot[at].bytes.meets(bytes))
                    return false;
        }
        return true;
    }

    static bool start()
    {
        static const bool is_as_compiled = getVersionMajor() == MAJOR_VERSION && getVersionMinor() == MINOR_VERSION;
        const bool is_plain = is_as_compiled && useOptimized() && Mat::getDefaultAllocator() == Mat::getStdAllocator();
        void **recorders = is_plain ? traces.start() : nullptr;
        if (!recorders)
            return false;
        if (!thread.kept && (thread.kept = new (std::nothrow) Recording(*recorders)))
            *recorders = static_cast<freia_recorder *>(thread.kept);
        if (!thread.kept)
            return traces.end(), false;
        thread.recording = thread.kept;
        for (bool &it : thread.recording->is_candidate)
            it = true;
        return true;
    }

    static bool is_replaced(const freia_operand &it)
    {
        return !it.image.data || it.image.rows != it.made.rows || it.image.cols != it.made.cols
            || type_of(it.image) != type_of(it.made);
    }

    /* A helper takes images that are either the same or apart, and that outlive the call. */
    bool can_write(const Recording &recording, const freia_call &recorded, int k) const
    {
        const freia_operand &it = recorded.operand[k];
        const bool replaces = is_replaced(it);
        if (replaces && (has_fixed_size[k] || (has_fixed_type[k] && image[k]->type() != type_of(it.made))))
            return false;
        if (replaces && !image[k]->u)
            return true;
        const Bytes bytes = replaces ? Bytes(image[k]->u->data, image[k]->u->size) : Bytes(*image[k]);
        for (int at = 0; at < recording.slots; at++) {
            const Slot &slot = recording.slot[at];
            if (slot.bytes.meets(bytes) && (replaces ? slot.is_borrowed() : !is_same_view(slot.view, it.image)))
                return false;
        }
        for (int j = 0; j < recorded.operands; j++) {
            const freia_operand &other = recorded.operand[j];
            if (j != k && image[j] && other.image.data && Bytes(*image[j]).meets(bytes)
                && (replaces ? !image[j]->u : other.kind == FREIA_OUTPUT || !is_same_view(other.image, it.image)))
                return false;
        }
        return true;
    }

    /* Says which waiting call makes each image. Fails if one makes only a part of it, or more. */
    bool find_writers(Recording &recording, freia_call &recorded) const
    {
        for (int k = 0; k < recorded.operands; k++) {
            freia_operand &it = recorded.operand[k];
            const Slot *slot = image[k] && it.image.data ? recording.find(it.image) : nullptr;
            it.writer = slot ? slot->writer : -1;
            if (it.kind == FREIA_INPUT && !slot && is_waited_for(*image[k]))
                return false;
            for (int j = 0; it.kind == FREIA_OUTPUT && j < recorded.operands; j++)
                it.is_input_too |= j != k && image[j] == image[k];
        }
        return true;
    }

    /* Gives a table a copy without gaps. */
    static void copy_table(freia_view &view, std::vector<double> &room)
    {
        const size_t row = size_t(view.cols * view.channels) << (view.depth == DOUBLE ? 3 : view.depth / 2);
        const size_t count = row * size_t(view.rows) / sizeof room[0] + 1;
        if (room.size() < count)
            std::vector<double>(count).swap(room);
        uchar *const copy = reinterpret_cast<uchar *>(room.data());
        for (int y = 0; y < view.rows; y++)
            __builtin_memcpy(copy + size_t(y) * row, view.data + y * view.step, row);
        view.data = copy, view.step = long(row);
    }

    /* Marks the traces that go on with this call. Returns whether there is one. */
    static bool find_traces(const Recording &recording, freia_call &recorded, bool *goes_on)
    {
        int (*accepting)(freia_call *) = nullptr, (*last)(freia_call *) = nullptr;
        for (int at = 0; at < TRACES; at++) {
            const bool is_longer = recording.is_candidate[at] && traces.trace[at].steps > recording.calls;
            const freia_step *step = is_longer ? &traces.trace[at].step[recording.calls] : nullptr;
            goes_on[at] = step && step->site == recorded.site
                && (step->accepts == accepting || (recorded.clears = 0, last = step->accepts)(&recorded));
            accepting = goes_on[at] ? step->accepts : accepting;
        }
        /* Guards write into the call, so one that accepts it has to have the last word. */
        return accepting && (accepting == last || (recorded.clears = 0, accepting(&recorded)));
    }

    __attribute__((__noinline__)) bool join()
    {
        Recording &recording = *thread.recording;
        freia_call &recorded = recording.call[recording.calls];
        bool goes_on[TRACES];
        Busy busy;
        recorded.site = call.site, recorded.operands = call.operands, recorded.invoke = call.invoke;
        recorded.uses_ipp = ipp::useIPP();
        for (int k = 0; k < call.operands; k++) {
            recorded.operand[k] = call.operand[k];
            if (call.operand[k].kind == FREIA_TABLE)
                copy_table(recorded.operand[k].image, recording.table[recording.calls]);
        }
        if (!find_writers(recording, recorded) || !find_traces(recording, recorded, goes_on))
            return false;
        for (int k = 0; k < recorded.operands; k++)
            if (recorded.operand[k].kind == FREIA_OUTPUT && !can_write(recording, recorded, k))
                return false;
        allocate(recording, recorded);
        for (int at = 0; at < TRACES; at++)
            recording.is_candidate[at] = goes_on[at];
        return true;
    }

    /* Gives the outputs their buffers, as OpenCV would. If that throws, the call has not joined. */
    void allocate(Recording &recording, freia_call &recorded)
    {
        Slot *written[FREIA_OPERANDS] = {};
        for (int k = 0; k < recorded.operands; k++)
            if (recorded.operand[k].kind == FREIA_INPUT)
                recording.hold(*image[k], recorded.operand[k].image);
        for (int k = 0; k < recorded.operands; k++) {
            freia_operand &it = recorded.operand[k];
            if (it.kind != FREIA_OUTPUT)
                continue;
            const bool is_new = is_replaced(it);
            /* A loop, or a function that is called twice, makes several images at one site. */
            const int place = (site.number * (LONGEST_TRACE + 1) + recording.calls) * FREIA_OPERANDS + k;
            if (is_new)
                recording.spares.create(place, *image[k], it.made.rows, it.made.cols, type_of(it.made));
            it.made = view_of(*image[k]);
            written[k] = &recording.hold(*image[k], it.made);
            written[k]->is_new |= is_new;
        }
        for (int k = 0; k < recorded.operands; k++)
            if (written[k])
                written[k]->writer = recording.calls * FREIA_OPERANDS + k, written[k]->is_discarded = false;
        recording.calls++;
    }

    const Site site;
    const bool was_nested = thread.is_nested;
    bool is_measure = false;
    freia_call call;
    Mat *image[FREIA_OPERANDS];
    bool has_fixed_type[FREIA_OPERANDS], has_fixed_size[FREIA_OPERANDS];
};
