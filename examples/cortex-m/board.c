/* Start-up, output and the little of a C library that is needed. A real project has these from its SDK. */
#include "board.h"

extern char data_in_flash[], data_start[], data_end[], heap_start[], stack_start[], stack_end[];
int main(void);

void *memmove(void *to, const void *from, size_t bytes)
{
    for (size_t done = 0; done < bytes; done++) {
        const size_t at = (uintptr_t)to < (uintptr_t)from ? done : bytes - 1 - done;
        ((char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}

void *memcpy(void *to, const void *from, size_t bytes) { return memmove(to, from, bytes); }

void *memset(void *to, int value, size_t bytes)
{
    while (bytes--)
        ((char *)to)[bytes] = (char)value;
    return to;
}

int memcmp(const void *one, const void *other, size_t bytes)
{
    const unsigned char *a = one, *b = other;
    for (; bytes && *a == *b; bytes--)
        a++, b++;
    return bytes ? *a - *b : 0;
}

/* The heap starts afresh whenever all is free, as it is between frames. Each block follows its size. */
static size_t heap_taken, heap_in_use, heap_peak;

void *malloc(size_t bytes)
{
    size_t *block = (size_t *)(void *)(heap_start + heap_taken);
    if (bytes > SIZE_MAX / 2 || (bytes = (bytes + 15) / 8 * 8) > (size_t)(stack_start - (char *)block))
        return NULL;
    *block = bytes, heap_taken += bytes, heap_in_use += bytes;
    heap_peak = heap_in_use > heap_peak ? heap_in_use : heap_peak;
    return block + 2;
}

void *calloc(size_t count, size_t size)
{
    size_t bytes;
    void *block = __builtin_mul_overflow(count, size, &bytes) ? NULL : malloc(bytes);
    return block ? memset(block, 0, bytes) : NULL;
}

void free(void *block)
{
    if (block && !(heap_in_use -= ((size_t *)block)[-2]))
        heap_taken = 0;
}

size_t board_heap_peak(void) { return heap_peak; }

enum { UNTOUCHED = 0x5a };

size_t board_stack_peak(void)
{
    const volatile char *deepest = stack_start;
    while (*deepest == UNTOUCHED)
        deepest++;
    return (size_t)(stack_end - deepest);
}

enum { WRITE_TEXT = 4, EXIT = 0x18, SUCCESS = 0x20026, FAILURE = 0x20023 };

static void ask_debugger(int operation, uintptr_t argument)
{
    register int r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void board_print(const char *label, uint32_t number)
{
    char text[13] = {[11] = '\n'}, *digit = text + 11;
    do
        *--digit = (char)('0' + number % 10);
    while (number /= 10);
    *--digit = ' ';
    ask_debugger(WRITE_TEXT, (uintptr_t)label);
    ask_debugger(WRITE_TEXT, (uintptr_t)digit);
}

static void fail(void) { ask_debugger(EXIT, FAILURE); }
void board_tick(void) __attribute__((weak, alias("fail")));

void reset(void)
{
#if defined(__ARM_ARCH_6M__)
    /* The emulated Cortex-M3 then faults on an unaligned access, as an M0 does. */
    *(volatile uint32_t *)0xe000ed14 |= 1 << 3;
#endif
    memcpy(data_start, data_in_flash, (size_t)(data_end - data_start));
    memset(data_end, 0, (size_t)(heap_start - data_end));
    memset(stack_start, UNTOUCHED, (size_t)(stack_end - stack_start) - 128);
    ask_debugger(EXIT, main() == 0 ? SUCCESS : FAILURE);
}

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {reset, fail, fail, [14] = board_tick};
