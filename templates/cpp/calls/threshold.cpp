/* An automatic level is a measure, followed by a plain threshold. */
inline double threshold(const Site &site, InputArray source, OutputArray result, double level, double value, int type)
{
    if (type & ~THRESH_MASK) {
        Call measure(site.next(), nullptr);
        double found;
        const int outcome = measure.is_left(source) ? FREIA_NOT_RUN : measure.input(source).number(type).measure(&found);
        if (outcome == FREIA_NOT_RUN)
            return flush(), cv::threshold(source, result, level, value, type);
        Mat unused;
        level = outcome == FREIA_RAN ? found : cv::threshold(source, unused, level, value, type);
        type &= THRESH_MASK;
    }
    Call call(site, [](const freia_call *call) {
        Arguments it(call);
        cv::threshold(it.input(0), it.image(1), it.number(2), it.number(3), it.integer(4));
    });
    if (call.is_left(source) || !call.input(source).output(result).number(level).number(value).number(type).defer())
        return cv::threshold(source, result, level, value, type);
    return result.depth() >= DataType<float>::depth ? level : cvFloor(level);
}
