inline Scalar mean(const Site &site, InputArray source, InputArray mask = noArray())
{
    Scalar means;
    return Call(site, nullptr).input(source).input(mask).measure(means.val) == FREIA_RAN ? means : cv::mean(source, mask);
}
