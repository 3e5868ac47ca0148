inline int countNonZero(const Site &site, InputArray source)
{
    double count;
    return Call(site, nullptr).input(source).measure(&count) == FREIA_RAN ? int(count) : cv::countNonZero(source);
}
