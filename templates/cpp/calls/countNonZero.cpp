inline int countNonZero(const Site &site, InputArray source)
{
    Call call(site, nullptr);
    double count;
    return !call.is_left(source) && call.input(source).measure(&count) == FREIA_RAN ? int(count) : cv::countNonZero(source);
}
