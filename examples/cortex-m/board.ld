/* QEMU's mps2-an385. The heap starts after the variables, and the stack at the end of the RAM. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 4M
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 1M
}

ENTRY(reset)
stack_end = ORIGIN(RAM) + LENGTH(RAM);
stack_start = stack_end - 64K;

SECTIONS
{
    .text : { LONG(stack_end) KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
    .data : ALIGN(4) { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
    .bss : { *(.bss*) *(COMMON) . = ALIGN(8); heap_start = .; } > RAM
    /DISCARD/ : { *(.ARM.exidx*) }
}

data_in_flash = LOADADDR(.data);
