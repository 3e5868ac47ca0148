/* A measure, followed by a conversion. */
inline void normalize(const Site &site, InputArray source, InputOutputArray result, double a = 1, double b = 0,
    int norm = NORM_L2, int type = -1, InputArray mask = noArray())
{
    double linear[2];
    const bool is_plain = result.isMat() && !result.fixedType();
    Call measure(site.next(), nullptr);
    if (measure.is_left(source))
        return cv::normalize(source, result, a, b, norm, type, mask);
    measure.input(source).number(a).number(b).number(is_plain ? norm : -1).number(type).input(mask);
    if (measure.measure(linear) != FREIA_RAN)
        return flush(), cv::normalize(source, result, a, b, norm, type, mask);
    convert(site, source.getMat(), result, type, linear[0], linear[1]);
}
