/* Code and SRAM where the architecture puts them, with more room than any one chip has. */
MEMORY
{
    flash (rx) : ORIGIN = 0x00000000, LENGTH = 4M
    ram (rw)   : ORIGIN = 0x20000000, LENGTH = 4M
}

SECTIONS
{
    .text : { KEEP(*(.vectors)) *(.text .text.*) } > flash
    .rodata : { *(.rodata .rodata.*) } > flash
    .data : { *(.data .data.*) } > ram
    .bss : { *(.bss .bss.* COMMON) } > ram
    /DISCARD/ : { *(.ARM.exidx*) }
}
