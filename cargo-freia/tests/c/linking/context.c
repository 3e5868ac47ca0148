/* Only a wrapper of `freia_aipo_set_constant` can see `t`, and `reset` names it through a constant. */
#include "freia.h"

static struct context {
    freia_data2d *t;
} own;
static struct context *const context = &own;

void reset(void)
{
    freia_aipo_set_constant(context->t, 0);
}

void start(void)
{
    context->t = freia_common_create_data(8, 4, 4);
}

int step(freia_data2d *image)
{
    return freia_aipo_not(context->t, image) || freia_aipo_add(image, context->t, image);
}
