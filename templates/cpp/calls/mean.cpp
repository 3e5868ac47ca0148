inline Scalar mean(const Site &site, InputArray source, InputArray mask = noArray())
{
    Call call(site, nullptr);
    Scalar means;
    const bool has_run = !call.is_left(source) && call.input(source).input(mask).measure(means.val) == FREIA_RAN;
    return has_run ? means : cv::mean(source, mask);
}
