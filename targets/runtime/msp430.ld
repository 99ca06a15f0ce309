/* All 64 KB that the 16-bit CPU can address, above the peripherals: more room than any one chip has. */
MEMORY
{
    ram (rw)    : ORIGIN = 0x0200, LENGTH = 0x3e00
    flash (rx)  : ORIGIN = 0x4000, LENGTH = 0xbfe0
    vectors (r) : ORIGIN = 0xffe0, LENGTH = 0x0020
}

SECTIONS
{
    .data : { *(.data .data.*) } > ram
    .bss : { *(.bss .bss.* COMMON) } > ram
    .text : { *(.text .text.*) } > flash
    .rodata : { *(.rodata .rodata.*) } > flash
    .vectors : { KEEP(*(.vectors)) } > vectors
}
