/* A header as a board's SDK has it, whose contents the compiler keeps quiet about. */
#pragma GCC system_header

static const int VENDOR_BLACK = 40;
static int vendor_gain = 3, vendor_offset = 1;
static const int32_t VENDOR_CROSS[9] = {0, 1, 0, 1, 1, 1, 0, 1, 0};
enum { VENDOR_WHITE = 200 };

static inline void vendor_calibrate(int n)
{
    vendor_offset = 7 * n;
}
