inline void adaptiveThreshold(const Site &site, InputArray source, OutputArray result, double value, int method, int type,
    int block, double offset)
{
    Call call(site, [](const freia_call *call) {
        Arguments it(call);
        const int block = it.integer(5);
        /* Floats come only from the probe, which needs the mean before it is rounded. */
        if (it.image(0).depth() == DataType<float>::depth)
            cv::GaussianBlur(it.image(0), it.image(1), Size(block, block), 0, 0, BORDER_REPLICATE | BORDER_ISOLATED);
        else
            cv::adaptiveThreshold(it.input(0), it.image(1), it.number(2), it.integer(3), it.integer(4), block, it.number(6));
    });
    if (!call.input(source).output(result).number(value).number(method).number(type).number(block).number(offset).defer())
        cv::adaptiveThreshold(source, result, value, method, type, block, offset);
}
