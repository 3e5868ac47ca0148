/* Compiles only if the fields of an image lie where helpers and the runtime expect them. */
struct freia_expected_layout {
    void *raw, **row;
    unsigned bpp, width, height, xStartWa, yStartWa, widthWa, heightWa;
};
#define FREIA_LIES_AS_EXPECTED(field) \
    (__builtin_offsetof(freia_data2d, field) == __builtin_offsetof(struct freia_expected_layout, field) && \
        sizeof ((freia_data2d *)0)->field == sizeof ((struct freia_expected_layout *)0)->field)
typedef char freia_layout_is_as_expected[FREIA_LIES_AS_EXPECTED(row) && FREIA_LIES_AS_EXPECTED(bpp) &&
    FREIA_LIES_AS_EXPECTED(width) && FREIA_LIES_AS_EXPECTED(height) &&
    FREIA_LIES_AS_EXPECTED(xStartWa) && FREIA_LIES_AS_EXPECTED(yStartWa) &&
    FREIA_LIES_AS_EXPECTED(widthWa) && FREIA_LIES_AS_EXPECTED(heightWa) ? 1 : -1];
