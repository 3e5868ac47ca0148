/* The operands are the image, and then each plane. */
inline void merge(const Site &site, const Mat *planes, size_t count, OutputArray result)
{
    Call call(site, [](const freia_call *call) {
        Arguments it(call);
        Mat planes[4];
        for (int k = 1; k < call->operands; k++)
            planes[k - 1] = it.image(k);
        cv::merge(planes, size_t(call->operands - 1), it.image(0));
    });
    const bool is_plain = planes && count <= 4;
    if (is_plain && count && call.is_left(*planes))
        return cv::merge(planes, count, result);
    call.output(is_plain ? result : noArray());
    for (size_t at = 0; is_plain && at < count; at++)
        call.input(planes[at]);
    if (!call.defer())
        cv::merge(planes, count, result);
}

inline void merge(const Site &site, InputArrayOfArrays planes, OutputArray result)
{
    const bool is_array = planes.kind() == _InputArray::STD_ARRAY_MAT;
    if ((!planes.isMatVector() && !is_array) || planes.empty())
        return flush(), cv::merge(planes, result);
    /* The result may be one of them. */
    const int count = planes.size().area();
    if (count > 4)
        return flush(), cv::merge(planes, result);
    Mat copies[4];
    for (int at = 0; at < count; at++)
        copies[at] = planes.getMat(at);
    merge(site, copies, size_t(count), result);
}
