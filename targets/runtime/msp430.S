/* The helpers that clang calls from MSP430 code: copies, wide shifts and multiplies.
 * They branch on lengths and shift counts, and never on the data. */

.macro function name
    .section .text.\name, "ax", @progbits
    .p2align 1
    .weak \name
    .type \name, @function
\name:
.endm

.macro end name
    ret
    .size \name, . - \name
.endm

/* r12: destination   r13: source, or the byte to store   r14: length */
function memcpy
    add r12, r14
    mov r12, r15
    jmp 2f
1:  mov.b @r13+, r11
    mov.b r11, 0(r15)
    inc r15
2:  cmp r14, r15
    jne 1b
end memcpy

function memmove
    cmp r13, r12
    jhs 1f
    br #memcpy
1:  add r14, r13
    add r12, r14
    jmp 3f
2:  dec r13
    dec r14
    mov.b @r13, 0(r14)
3:  cmp r12, r14
    jne 2b
end memmove

function memset
    add r12, r14
    jmp 2f
1:  dec r14
    mov.b r13, 0(r14)
2:  cmp r12, r14
    jne 1b
end memset

/* Shifts of the value from r12 up. `step` shifts it by one bit. */
.macro shift name, count, step
function \name
    mov.b \count, r11
    jmp 2f
1:  \step
2:  dec r11
    jge 1b
end \name
.endm

.macro left32
    rla r12
    rlc r13
.endm

.macro left64
    left32
    rlc r14
    rlc r15
.endm

.macro right32
    clrc
    rrc r13
    rrc r12
.endm

.macro right64
    clrc
    rrc r15
    rrc r14
    rrc r13
    rrc r12
.endm

.macro signed_right32
    rra r13
    rrc r12
.endm

.macro signed_right64
    rra r15
    rrc r14
    rrc r13
    rrc r12
.endm

shift __mspabi_slll, r14, left32
shift __mspabi_srll, r14, right32
shift __mspabi_sral, r14, signed_right32
shift __ashldi3, 2(r1), left64
shift __lshrdi3, 2(r1), right64
shift __ashrdi3, 2(r1), signed_right64

/* r12 *= r13. Each bit of r13 becomes a mask, which keeps or clears the shifted multiplicand. */
function __mspabi_mpyi
    mov r12, r14
    clr r12
    mov #16, r11
1:  rra r13
    subc r15, r15
    inv r15
    and r14, r15
    add r15, r12
    rla r14
    dec r11
    jne 1b
end __mspabi_mpyi

/* r13:r12 *= r15:r14, in the same way. */
function __mspabi_mpyl
    push r10
    push r9
    push r8
    push r7
    mov r12, r9
    mov r13, r10
    clr r12
    clr r13
    mov #32, r11
1:  rra r15
    rrc r14
    subc r7, r7
    inv r7
    mov r7, r8
    and r9, r7
    and r10, r8
    add r7, r12
    addc r8, r13
    rla r9
    rlc r10
    dec r11
    jne 1b
    pop r7
    pop r8
    pop r9
    pop r10
end __mspabi_mpyl
