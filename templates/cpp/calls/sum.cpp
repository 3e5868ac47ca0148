inline Scalar sum(const Site &site, InputArray source)
{
    Scalar sums;
    return Call(site, nullptr).input(source).measure(sums.val) == FREIA_RAN ? sums : cv::sum(source);
}
