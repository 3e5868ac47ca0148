/* A measure, followed by a lookup. */
inline void equalizeHist(const Site &site, InputArray source, OutputArray result)
{
    Call measure(site.next(), nullptr);
    double levels[256];
    if (measure.is_left(source) || measure.input(source).measure(levels) != FREIA_RAN)
        return flush(), cv::equalizeHist(source, result);
    uchar entries[256];
    for (int at = 0; at < 256; at++)
        entries[at] = uchar(levels[at]);
    Call call(site, [](const freia_call *call) {
        Arguments it(call);
        cv::LUT(it.input(0), it.input(1), it.image(2));
    });
    if (!call.input(source).table(Mat(1, 256, 0, entries)).output(result).defer())
        cv::equalizeHist(source, result);
}
