inline void meanStdDev(const Site &site, InputArray source, OutputArray means, OutputArray deviations,
    InputArray mask = noArray())
{
    /* Only the probe makes this call. */
    Call call(site, [](const freia_call *call) {
        Scalar mean, deviation;
        cv::meanStdDev(Arguments(call).input(0), mean, deviation);
        *reinterpret_cast<double *>(call->operand[1].made.data) = deviation[0];
    });
    /* From 5.1 on, the last bits depend on how OpenCV shares a large image among its threads. */
    const bool is_shared = MAJOR_VERSION * 100 + MINOR_VERSION >= 501 && getNumThreads() > 1;
    double answer[8];
    if (call.is_left(source) || call.input(source).input(mask).number(is_shared).measure(answer) != FREIA_RAN)
        return flush(), cv::meanStdDev(source, means, deviations, mask);
    /* OpenCV shapes the outputs, for one pixel. */
    const int channels = source.channels();
    uchar pixel[4] = {};
    cv::meanStdDev(Mat(1, 1, (channels - 1) << CHANNEL_SHIFT, pixel), means, deviations);
    for (int at = 0; at < channels; at++) {
        if (means.needed())
            means.getMat().ptr<double>()[at] = answer[at];
        if (deviations.needed())
            deviations.getMat().ptr<double>()[at] = answer[4 + at];
    }
}
