    .syntax unified
    .thumb

.macro function name
    .section .text.\name, "ax", %progbits
    .p2align 1
    .global \name
    .type \name, %function
.endm

.macro end name
    bx lr
    .size \name, . - \name
.endm

/* The product is in r4 to r7, and the addend in r8 to r11. */
function gf128_mul
gf128_mul:
    push {r0, r4-r11, lr}
.irp register, r8, r9, r10, r11
    ldr \register, [r2], #4
    rev \register, \register
.endr
.irp register, r4, r5, r6, r7
    movs \register, #0
.endr
    add lr, r1, #16
1:  ldrb r2, [r1], #1
    movs r3, #8
2:  sbfx r12, r2, #7, #1
    lsls r2, #1
    and r0, r8, r12
    eors r4, r0
    and r0, r9, r12
    eors r5, r0
    and r0, r10, r12
    eors r6, r0
    and r0, r11, r12
    eors r7, r0
    lsrs r8, r8, #1
    rrxs r9, r9
    rrxs r10, r10
    rrxs r11, r11
    it cs
    eorcs r8, r8, #0xe1000000
    subs r3, #1
    bne 2b
    cmp r1, lr
    bne 1b
    ldr r0, [sp]
.irp register, r4, r5, r6, r7
    rev \register, \register
    str \register, [r0], #4
.endr
    pop {r0, r4-r11, lr}
end gf128_mul

function gf128_setkey
gf128_setkey:
.irp i, 0, 4, 8, 12
    ldr r2, [r1, #\i]
    str r2, [r0, #\i]
.endr
end gf128_setkey

function gf128_ghash
gf128_ghash:
    b 3f
1:  push {r1-r4, r5, lr}
.irp i, 0, 4, 8, 12
    ldr r3, [r2, #\i]
    ldr r12, [r0, #\i]
    eor r3, r12
    str r3, [r0, #\i]
.endr
    mov r2, r1
    mov r1, r0
    bl gf128_mul
    pop {r1-r4, r5, lr}
    adds r2, #16
3:  subs r3, #1
    bcs 1b
end gf128_ghash
