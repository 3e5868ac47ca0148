inline Scalar sum(const Site &site, InputArray source)
{
    Call call(site, nullptr);
    Scalar sums;
    return !call.is_left(source) && call.input(source).measure(sums.val) == FREIA_RAN ? sums : cv::sum(source);
}
