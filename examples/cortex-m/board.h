/* What a vendor's SDK would give. */
#include <stddef.h>
#include <stdint.h>

/* Prints a label and a number, through the debugger. */
void board_print(const char *label, uint32_t number);

/* The most bytes that have been in use at once. */
size_t board_heap_peak(void);
size_t board_stack_peak(void);

/* The handler of the SysTick interrupt, which a program may define. */
void board_tick(void);
