#include "freia_mppa.h"

#define GET_TILE(slot, image) {.kind = MPPA_CMD_GET_IO_TILE, .com = {image, slot}}
#define PUT_TILE(image, slot) {.kind = MPPA_CMD_PUT_IO_TILE, .com = {image, slot}}
#define EXECUTE(name, out, in0, in1, ...) \
    {.kind = MPPA_CMD_EXECUTE_KERNEL, .opr = {name, {out, in0, in1}, {__VA_ARGS__}, {NULL, NULL}}}
#define REDUCE(name, in, value, offset) \
    {.kind = MPPA_CMD_EXECUTE_KERNEL, .opr = {name, {0, in, 0}, {0, 0}, {value, offset}}}

/* A reduction's offset as y << 32 | x. */
static inline uint64_t mppa_place(uint32_t offset, const freia_data2d *image)
{
    return (uint64_t)(offset / image->widthWa) << 32 | offset % image->widthWa;
}
