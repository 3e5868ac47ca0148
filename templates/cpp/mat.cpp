/* The methods and operators of `Mat`, and its expressions. */

/* The classes of expression that OpenCV has, in the order that the guards know. */
enum { IDENTITY, LINEAR, BINARY, COMPARISON, INITIALISER, EXPRESSION_KINDS };

/* OpenCV does not name them, so each is taken from an example. */
__attribute__((__noinline__)) inline const MatOp *operation(int kind)
{
    static uchar pixel;
    static const struct Examples {
        const MatOp *of[EXPRESSION_KINDS];
        explicit Examples(const Mat &m) : of{MatExpr(m).op, (m + m).op, (m & m).op, (m > m).op, Mat::zeros(1, 1, 0).op} {}
    } examples(Mat(1, 1, 0, &pixel));
    return examples.of[kind];
}

inline int kind_of(const MatExpr &e)
{
    int kind = 0;
    while (kind < EXPRESSION_KINDS && operation(kind) != e.op)
        kind++;
    return kind;
}

inline void invoke_expression(const freia_call *call)
{
    Arguments it(call);
    /* An initialiser looks only at the size and the type of its operand. */
    const Mat &a = it.image(it.integer(0) == INITIALISER ? 5 : 1);
    it.image(5) = MatExpr(operation(it.integer(0)), it.integer(0, 1), a, it.image(2), Mat(), it.number(3, 0),
        it.number(3, 1), it.scalar(4));
}

__attribute__((__noinline__)) inline void assign(const Site &site, Mat &result, const MatExpr &e)
{
    const int kind = kind_of(e);
    if (kind == IDENTITY)
        return void(touch(result) = e.a);
    Call call(site, invoke_expression);
    if (call.is_left(e.a))
        return void(result = e);
    call.numbers(2, kind, e.flags);
    if (kind == INITIALISER)
        call.numbers(4, e.a.dims == 2 ? e.a.rows : 0, e.a.cols, e.a.depth(), e.a.channels());
    else
        call.input(e.a);
    call.input(e.b).numbers(2, e.alpha, e.beta).scalar(e.s);
    /* The operands that are described are all that a known kind has. */
    if (kind == EXPRESSION_KINDS)
        call.output(noArray());
    else
        call.output(result);
    if (!call.defer())
        result = e;
}

/* `type` is that of a `Mat_`, or else -1. OpenCV converts to it in ways that depend on the overload. */
inline bool is_converted(const MatExpr &e, int type)
{
    return type >= 0 && type != e.type() && (flush(), true);
}

/* What is done with an expression next. OpenCV folds some into a larger one, and evaluates the rest. */
enum Context { AS_IMAGE, AS_TERM, UNDER_OFFSET, UNDER_SCALE, UNDER_ABS, AS_FACTOR };

inline bool is_folded(const MatExpr &e, Context context)
{
    const int kind = kind_of(e);
    const bool is_one_term = kind == LINEAR && (!e.b.data || e.beta == 0);
    switch (context) {
    case AS_TERM: return is_one_term;
    case UNDER_OFFSET: return kind == LINEAR;
    case UNDER_SCALE: return kind == LINEAR || kind == INITIALISER || (kind == BINARY && e.flags == '*');
    case UNDER_ABS:
        return (is_one_term && (e.alpha == 1 || e.alpha == -1))
            || (kind == LINEAR && e.b.data && e.alpha + e.beta == 0 && e.alpha * e.beta == -1);
    case AS_FACTOR: return is_one_term && e.s == Scalar();
    default: return false;
    }
}

/* Stands around an expression. If OpenCV would now evaluate it, this does, and leaves it only the result. */
__attribute__((__noinline__)) inline MatExpr &&evaluate(const Site &site, MatExpr &&e, Context context, int type = -1)
{
    if (!is_folded(e, context) && !is_converted(e, type)) {
        Mat result;
        assign(site, result, e);
        touch(e.a), touch(e.b);
        e = MatExpr(result);
    }
    return static_cast<MatExpr &&>(e);
}

__attribute__((__noinline__)) inline void copy(const Site &site, const Mat &source, OutputArray result, InputArray mask)
{
    Call call(site, [](const freia_call *call) {
        Arguments it(call);
        it.image(0).copyTo(it.image(1), it.input(2));
    });
    if (call.is_left(source) || !call.input(source).output(result).input(mask).defer())
        source.copyTo(result, mask);
}

__attribute__((__noinline__)) inline void convert(const Site &site, const Mat &source, OutputArray result, int type,
    double alpha, double beta)
{
    Call call(site, [](const freia_call *call) {
        Arguments it(call);
        it.image(0).convertTo(it.image(1), it.integer(2), it.number(3), it.number(4));
    });
    if (call.is_left(source) || !call.input(source).output(result).number(type).number(alpha).number(beta).defer())
        source.convertTo(result, type, alpha, beta);
}

/* Returns whether it was deferred, since OpenCV has two ways to fill an image. */
__attribute__((__noinline__)) inline bool defer_fill(const Site &site, Mat &image, InputArray value, InputArray mask)
{
    Call call(site, [](const freia_call *call) {
        Arguments it(call);
        it.image(0).setTo(it.input(1), it.input(2));
    });
    return !call.is_left(image) && call.output(image).input(value).input(mask).defer();
}

inline void add_to(InputArray a, InputArray b, OutputArray result) { cv::add(a, b, result); }
inline void subtract_from(InputArray a, InputArray b, OutputArray result) { cv::subtract(a, b, result); }
inline void and_with(InputArray a, InputArray b, OutputArray result) { cv::bitwise_and(a, b, result); }
inline void or_with(InputArray a, InputArray b, OutputArray result) { cv::bitwise_or(a, b, result); }
inline void xor_with(InputArray a, InputArray b, OutputArray result) { cv::bitwise_xor(a, b, result); }

template <void operate(InputArray, InputArray, OutputArray)>
__attribute__((__noinline__)) void update(const Site &site, const Mat &image, InputArray other)
{
    Call call(site, [](const freia_call *call) {
        Arguments it(call);
        operate(it.input(0), it.input(1), it.image(2));
    });
    if (call.is_left(image) || !call.input(image).input(other).output(image).defer())
        operate(image, other, image);
}

inline int fixed_type(const Mat &) { return -1; }
template <class Pixel> int fixed_type(const Mat_<Pixel> &) { return traits::Type<Pixel>::value; }

/* Stands for the image that a method or an operator is applied to. `Image` is a `Mat` or a `Mat_`. */
template <class Image> struct On {
    Site site;
    Image &image;

    const On *operator->() const { return this; }

    void copyTo(OutputArray result, InputArray mask = noArray()) const { copy(site, image, result, mask); }

    typename std::remove_const<Image>::type clone() const
    {
        Mat result;
        copy(site, image, result, noArray());
        return static_cast<Mat &&>(result);
    }

    void convertTo(OutputArray result, int type, double alpha = 1, double beta = 0) const
    {
        convert(site, image, result, type, alpha, beta);
    }

    Mat &setTo(InputArray value, InputArray mask = noArray()) const
    {
        return defer_fill(site, image, value, mask) ? image : image.setTo(value, mask);
    }

    Mat &operator=(const Scalar &value) const { return defer_fill(site, image, value, noArray()) ? image : image = value; }

    Image &operator=(const MatExpr &e) const
    {
        return is_converted(e, fixed_type(image)) ? image = e : (assign(site, image, e), image);
    }

    /* An expression on the right has been evaluated, and turns into its image. */
    Image &operator+=(const Mat &other) const { return update<add_to>(site, image, other), image; }
    Image &operator+=(const Scalar &other) const { return update<add_to>(site, image, other), image; }
    Image &operator-=(const Mat &other) const { return update<subtract_from>(site, image, other), image; }
    Image &operator-=(const Scalar &other) const { return update<subtract_from>(site, image, other), image; }
    Image &operator&=(const Mat &other) const { return update<and_with>(site, image, other), image; }
    Image &operator&=(const Scalar &other) const { return update<and_with>(site, image, other), image; }
    Image &operator|=(const Mat &other) const { return update<or_with>(site, image, other), image; }
    Image &operator|=(const Scalar &other) const { return update<or_with>(site, image, other), image; }
    Image &operator^=(const Mat &other) const { return update<xor_with>(site, image, other), image; }
    Image &operator^=(const Scalar &other) const { return update<xor_with>(site, image, other), image; }
    Image &operator*=(double factor) const { return convert(site, image, image, -1, factor, 0), image; }
    Image &operator/=(double divisor) const { return convert(site, image, (Mat &)image, -1, 1. / divisor, 0), image; }
};

/* A class of the program's counts as the base that it has the method from. */
Mat &base(Mat &);
const Mat &base(const Mat &);
template <class Pixel> Mat_<Pixel> &base(Mat_<Pixel> &);
template <class Pixel> const Mat_<Pixel> &base(const Mat_<Pixel> &);

template <class Image> auto on(const Site &site, Image &&image) -> On<typename std::remove_reference<decltype(base(image))>::type>
{
    return {site, image};
}
