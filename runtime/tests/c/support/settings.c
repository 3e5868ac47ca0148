/* Prints what the support chooses. Given a folder of control groups and a group in it, prints instead
 * how many of 64 processors that group may use. */
#include "../../../support/freia_support.inc"

int main(int argc, char **argv)
{
    static const char *const names[] = {"plain", "sse2", "avx2", "avx512", "neon"};
#if defined(__linux__)
    if (argc == 3)
        return printf("%zu\n", rt_within_quotas(64, argv[1], argv[2])) < 0;
#endif
    (void)argc, (void)argv;
    /* Asking twice gives no second warning. */
    freia_rt_isa(), freia_rt_threads();
    return printf("%s %zu\n", names[freia_rt_isa()], freia_rt_threads()) < 0;
}
