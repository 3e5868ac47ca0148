/* inspect [FRAMES] */
#include <stdlib.h>

#include "surface.h"

int main(int argc, char **argv)
{
    int frames = argc > 1 ? atoi(argv[1]) : 4, number;
    freia_data2d *frame, *clean, *marks;
    freia_status status = FREIA_OK;
    verdict found;

    freia_initialize(argc, argv);
    frame = freia_common_create_data(8, 320, 240);
    clean = IMAGE_LIKE(frame);
    marks = IMAGE_LIKE(frame);
    for (number = 0; number < frames; number++) {
        paint_belt(frame, number);
        TRY(measure_focus(frame, &found));
        TRY(remove_grain(clean, frame));
        TRY(find_defects(marks, clean, &found));
        print_verdict(number, &found, marks);
    }
done:
    freia_common_destruct_data(frame);
    freia_common_destruct_data(clean);
    freia_common_destruct_data(marks);
    freia_shutdown();
    return status != FREIA_OK;
}
