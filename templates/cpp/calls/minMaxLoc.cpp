inline void minMaxLoc(const Site &site, InputArray source, double *least, double *greatest = nullptr,
    Point *least_at = nullptr, Point *greatest_at = nullptr, InputArray mask = noArray())
{
    Call call(site, nullptr);
    double answer[6];
    if (call.is_left(source) || call.input(source).input(mask).number(least_at || greatest_at).measure(answer) != FREIA_RAN)
        return flush(), cv::minMaxLoc(source, least, greatest, least_at, greatest_at, mask);
    if (least)
        *least = answer[0];
    if (greatest)
        *greatest = answer[1];
    if (least_at)
        *least_at = Point(int(answer[2]), int(answer[3]));
    if (greatest_at)
        *greatest_at = Point(int(answer[4]), int(answer[5]));
}
