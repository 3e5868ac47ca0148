/* The operands are the image, and then each plane. */
inline void split(const Site &site, const Mat &source, Mat *planes)
{
    Call call(site, [](const freia_call *call) {
        Arguments it(call);
        Mat planes[4];
        for (int k = 1; k < call->operands; k++)
            planes[k - 1] = it.image(k);
        cv::split(it.image(0), planes);
    });
    if (call.is_left(source))
        return cv::split(source, planes);
    const bool is_plain = !source.empty() && source.channels() <= 4;
    call.input(source);
    for (int at = 0; is_plain && at < source.channels(); at++)
        call.output(planes[at]);
    if (!is_plain)
        call.output(noArray());
    if (!call.defer())
        cv::split(source, planes);
}

inline void split(const Site &site, InputArray source, OutputArrayOfArrays planes)
{
    if (!source.isMat() || source.empty() || !planes.isMatVector() || planes.fixedType() || planes.fixedSize())
        return flush(), cv::split(source, planes);
    const Mat image = source.getMat();
    std::vector<Mat> &list = touch(*static_cast<std::vector<Mat> *>(planes.getObj()));
    list.resize(size_t(image.channels()));
    split(site, image, list.data());
}
