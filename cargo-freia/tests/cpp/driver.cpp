// Runs one case with several values of its parameter, and prints all that it leaves behind.
#include <cstdio>
#include <cstring>

#include "cases.h"

static void run(const Case &chosen, int n)
{
    Image *in = freia_common_create_data(8, 37, 21), *out = freia_common_create_data(8, 37, 21);
    unsigned char *source = static_cast<unsigned char *>(in->raw), *result = static_cast<unsigned char *>(out->raw);
    unsigned state = n + 1, digest = 0;
    for (int at = 0; at < 37 * 21; at++) {
        state = state * 1103515245u + 12345u;
        source[at] = state >> 20;
        result[at] = at;
    }
    try {
        std::printf("returned %d\n", chosen.run(out, in, n));
    } catch (int thrown) {
        std::printf("threw %d\n", thrown);
    }
    for (int at = 0; at < 37 * 21; at++)
        digest = digest * 31 + source[at] + 7 * result[at];
    std::printf("pixels %u\n", digest);
}

int main(int count, char **words)
{
    const Case *lists[] = {fused_cases, trap_cases};
    for (int list = 0; list < 2; list++)
        for (const Case *it = lists[list]; it->name; it++)
            if (count < 2)
                std::printf("%s %s\n", list ? "trap" : "fused", it->name);
            else if (!std::strcmp(words[1], it->name))
                for (int n = 0; n < 4; n++)
                    run(*it, n);
}
