#define BYTES 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define PRODUCT 0
#define ADDEND 16

.macro function name
    .section .text.\name, "ax", @progbits
    .p2align 1
    .global \name
    .type \name, @function
.endm

.macro end name
    ret
    .size \name, . - \name
.endm

function gf128_mul
gf128_mul:
    push r10
    push r9
    sub #32, r1
.irp i, BYTES
    mov.b \i(r14), ADDEND + \i(r1)
    clr.b PRODUCT + \i(r1)
.endr
    mov #16, r10
1:  mov.b @r13+, r14
    mov #8, r9
2:  rla.b r14
    subc r15, r15
.irp i, 0, 2, 4, 6, 8, 10, 12, 14
    mov ADDEND + \i(r1), r11
    bic r15, r11
    xor r11, PRODUCT + \i(r1)
.endr
    clrc
.irp i, BYTES
    rrc.b ADDEND + \i(r1)
.endr
    subc r15, r15
    mov #0xe1, r11
    bic r15, r11
    xor.b r11, ADDEND(r1)
    dec r9
    jne 2b
    dec r10
    jne 1b
.irp i, BYTES
    mov.b PRODUCT + \i(r1), \i(r12)
    clr.b PRODUCT + \i(r1)
    clr.b ADDEND + \i(r1) /* wipe */
.endr
    add #32, r1
    pop r9
    pop r10
end gf128_mul

function gf128_setkey
gf128_setkey:
.irp i, BYTES
    mov.b \i(r13), \i(r12)
.endr
end gf128_setkey

function gf128_ghash
gf128_ghash:
    jmp 3f
1:
.irp i, BYTES
    xor.b @r14+, \i(r12)
.endr
    push r13
    push r14
    push r15
    mov r13, r14
    mov r12, r13
    call #gf128_mul
    pop r15
    pop r14
    pop r13
3:  sub #1, r15
    jc 1b
end gf128_ghash
