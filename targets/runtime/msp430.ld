/* All that the 16-bit CPU can address above its peripherals, as one memory: more room than any one chip has. */
MEMORY
{
    all (rwx)   : ORIGIN = 0x0200, LENGTH = 0xfde0
    vectors (r) : ORIGIN = 0xffe0, LENGTH = 0x0020
}

SECTIONS
{
    .text : { *(.text .text.*) } > all
    .rodata : { *(.rodata .rodata.*) } > all
    .data : { *(.data .data.*) } > all
    .bss : { *(.bss .bss.* COMMON) } > all
    .vectors : { KEEP(*(.vectors)) } > vectors
}
