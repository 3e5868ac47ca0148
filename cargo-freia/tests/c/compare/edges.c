/* Writes the edges of each frame, and keeps files as programs do. */
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <freia.h>

static int keep_files(int32_t total)
{
    char draft[] = "totalXXXXXX";
    int read_back = -1;
    FILE *file = fdopen(mkstemp(draft), "w");
    fprintf(file, "%d\n", total);
    if (fclose(file) || rename(draft, "total") || mkdir("logs", 0777) || !(file = fopen("logs/a", "wx")))
        return 1;
    if (fclose(file) || access("logs/a", F_OK) || remove("stale") || fopen("stale", "r"))
        return 2;
    if (system("echo more >> history && cat history && rm -r old && mkdir old") || !(file = fopen("total", "r")))
        return 3;
    if (system("set -e; sed -i s/more/less/ history; cp history copy; mv copy moved; ln moved linked; "
               "grep less linked; ln -s total latest; chmod 400 fdescio; rmdir $(mktemp -d -p .)"))
        return 4;
    return fscanf(file, "%d", &read_back) != 1 || read_back != total;
}

int main(int argc, char **argv)
{
    freia_dataio in, out;
    int32_t volume, total = 0;
    time_t start = time(NULL);
    if (freia_common_open_input(&in, 0) != FREIA_OK)
        return 1;
    freia_common_open_output(&out, 0, in.framewidth, in.frameheight, 8);
    freia_data2d *frame = freia_common_create_data(8, in.framewidth, in.frameheight);
    freia_data2d *edges = freia_common_create_data(8, in.framewidth, in.frameheight);
    while (freia_common_rx_image(frame, &in) == FREIA_OK) {
        freia_cipo_gradient(edges, frame, 8, 1);
        freia_aipo_xor_const(edges, edges, 1);
        freia_aipo_global_vol(edges, &volume);
        freia_common_tx_image(edges, &out);
        total += volume;
    }
    printf("total %d in the year %ld\n", total, 1970 + (long)start / 31557600);
    return argc > 1 ? keep_files(total) : 0;
}
