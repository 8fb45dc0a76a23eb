/* Nothing clears RAM or copies data into it at boot, so a variable is set before it is read. */
SECTIONS
{
    .header 0 : { KEEP(*(.header)) }
    .text : { *(.text*) }
    .rodata : { *(.rodata*) }
    .bss 0xFF0000 (NOLOAD) : { *(.shared) *(.game) *(.bss*) *(COMMON) }
    .data : { *(.data*) }
    /DISCARD/ : { *(.note*) *(.comment) *(.eh_frame*) }
}
ASSERT(SIZEOF(.data) == 0, "a variable has an initial value")
ASSERT(SIZEOF(.bss) < 0xE000, "no room is left for the stack")
