/* The helpers that clang calls under -mhwmult=16bit, so that the libraries get the MSP430's multiplier.
 * They leave interrupts on, which saves the libraries a few cycles. */

#define MPY    &MULTIPLIER
#define MAC    &MULTIPLIER + 4
#define OP2    &MULTIPLIER + 8
#define RESLO  &MULTIPLIER + 10
#define RESHI  &MULTIPLIER + 12
#define SUMEXT &MULTIPLIER + 14

.macro function name
    .section .text.\name, "ax", @progbits
    .balign 2
    .global \name
\name:
.endm

.macro multiply a, b
    mov \a, MPY
    mov \b, OP2
.endm

.macro accumulate a, b
    mov \a, MAC
    mov \b, OP2
.endm

/* r12 *= r13 */
function __mspabi_mpyi_hw
    multiply r12, r13
    mov RESLO, r12
    ret

/* r13:r12 *= r15:r14 */
function __mspabi_mpyl_hw
    multiply r12, r14
    mov r12, MAC
    mov RESLO, r12
    mov RESHI, RESLO
    mov r15, OP2
    accumulate r13, r14
    mov RESLO, r13
    ret

/* r15:r12 *= the four words on the stack, a column at a time from the lowest. */
function __mspabi_mpyll_hw
    sub #6, r1
    multiply 8(r1), r12
    mov RESLO, 0(r1)
    mov RESHI, RESLO
    clr RESHI
    accumulate 8(r1), r13
    accumulate 10(r1), r12
    mov RESLO, 2(r1)
    mov RESHI, RESLO
    mov SUMEXT, RESHI
    accumulate 8(r1), r14
    accumulate 10(r1), r13
    accumulate 12(r1), r12
    mov RESLO, 4(r1)
    mov RESHI, RESLO
    accumulate 8(r1), r15
    accumulate 10(r1), r14
    accumulate 12(r1), r13
    accumulate 14(r1), r12
    mov RESLO, r15
    pop r12
    pop r13
    pop r14
    ret
