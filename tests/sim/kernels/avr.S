#define BYTES 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define PRODUCT Y + 1
#define ADDEND Y + 17

.macro function name
    .section .text.\name, "ax", @progbits
    .global \name
    .type \name, @function
.endm

.macro end name
    ret
    .size \name, . - \name
.endm

.macro set_stack_pointer
    in r0, 0x3f
    cli
    out 0x3e, r29
    out 0x3f, r0
    out 0x3d, r28
.endm

function gf128_mul
gf128_mul:
    push r28
    push r29
    in r28, 0x3d
    in r29, 0x3e
    sbiw r28, 32
    set_stack_pointer
    movw r30, r20
.irp i, BYTES
    ld r0, Z+
    std ADDEND + \i, r0
    std PRODUCT + \i, r1
.endr
    movw r26, r22
    ldi r22, 16
1:  ld r23, X+
    ldi r21, 8
2:  lsl r23
    sbc r20, r20
    clc
.irp i, BYTES
    ldd r18, ADDEND + \i
    ldd r19, PRODUCT + \i
    mov r0, r18
    and r0, r20
    eor r19, r0
    ror r18
    std ADDEND + \i, r18
    std PRODUCT + \i, r19
.endr
    sbc r20, r20
    andi r20, 0xe1
    ldd r18, ADDEND
    eor r18, r20
    std ADDEND, r18
    dec r21
    breq 3f
    rjmp 2b
3:  dec r22
    breq 4f
    rjmp 1b
4:  movw r30, r24
.irp i, BYTES
    ldd r0, PRODUCT + \i
    st Z+, r0
    std PRODUCT + \i, r1
    std ADDEND + \i, r1 /* wipe */
.endr
    adiw r28, 32
    set_stack_pointer
    pop r29
    pop r28
end gf128_mul

function gf128_setkey
gf128_setkey:
    movw r26, r22
    movw r30, r24
.rept 16
    ld r0, X+
    st Z+, r0
.endr
end gf128_setkey

function gf128_ghash
gf128_ghash:
    rjmp 3f
1:  movw r26, r20
    movw r30, r24
.rept 16
    ld r0, X+
    ld r20, Z
    eor r0, r20
    st Z+, r0
.endr
.irp register, r18, r19, r22, r23, r26, r27
    push \register
.endr
    movw r20, r22
    movw r22, r24
    rcall gf128_mul
.irp register, r21, r20, r23, r22, r19, r18
    pop \register
.endr
3:  subi r18, 1
    sbci r19, 0
    brcs 4f
    rjmp 1b
4:
end gf128_ghash
