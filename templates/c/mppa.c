#include "freia_mppa.h"

/* How a board knows an image. The simulator's header has a way of its own. */
#ifndef MPPA_IO_POS
#define MPPA_IO_POS(image) (((io_image_h *)(image)->mppa_ptr)->pos)
#endif

#define MOVE_TILE(way, image, slot) {.kind = way, .com = {.io_pos = MPPA_IO_POS(image), .cc_pos = slot}}
#define GET_TILE(slot, image) MOVE_TILE(MPPA_CMD_GET_IO_TILE, image, slot)
#define PUT_TILE(image, slot) MOVE_TILE(MPPA_CMD_PUT_IO_TILE, image, slot)
#define EXECUTE(name, out, in0, in1, ...) \
    {.kind = MPPA_CMD_EXECUTE_KERNEL, .opr = {.kernel = name, .pos = {out, in0, in1}, .scalars = {__VA_ARGS__}}}
#define REDUCE(name, in, value, offset) \
    {.kind = MPPA_CMD_EXECUTE_KERNEL, .opr = {.kernel = name, .pos = {0, in, 0}, .red_dst = {value, offset}}}

/* A reduction's offset as y << 32 | x. */
static inline uint64_t mppa_place(uint32_t offset, const freia_data2d *image)
{
    return (uint64_t)(offset / image->widthWa) << 32 | offset % image->widthWa;
}
