#include "adapter.h"

#define WOLFSSL_USER_SETTINGS
#ifdef WOLFSSL_ARMASM
#include "wolfcrypt/src/port/arm/armv8-aes.c"
#define GCM_gmult_len thumb2_gmult_len /* the two files declare it with different types */
#include "wolfcrypt/src/port/arm/thumb2-aes-asm_c.c"
#else
#include "wolfcrypt/src/aes.c"
#endif

#if defined(GCM_TABLE) || defined(GCM_TABLE_4BIT)
#define HAS_TABLE
#endif

KEY_SIZES(sizeof(Gcm), sizeof(Gcm));

void gf128_setkey(Gcm *key, const uint8_t *h)
{
    memcpy(key->H, h, 16);
#ifdef HAS_TABLE
    GenerateM0(key);
#endif
}

/* The library's GHASH() cannot start from a given state, so these are its loops alone. */
void gf128_ghash(uint8_t *y, Gcm *key, const uint8_t *data, size_t blocks)
{
#if defined(WOLFSSL_ARMASM)
    thumb2_gmult_len(y, (void *)key->M0, data, 16 * blocks);
#elif defined(HAS_TABLE)
    uint8_t state[16] __attribute__((aligned(8)));

    memcpy(state, y, 16);
    for (; blocks--; data += 16) {
        xorbuf(state, data, 16);
        GMULT(state, key->M0);
    }
    memcpy(y, state, 16);
#else
    word64 state[2], h[2], block[2];

    ByteReverseWords64(state, memcpy(state, y, 16), 16);
    ByteReverseWords64(h, memcpy(h, key->H, 16), 16);
    for (; blocks--; data += 16) {
        ByteReverseWords64(block, memcpy(block, data, 16), 16);
        state[0] ^= block[0];
        state[1] ^= block[1];
        GMULT(state, h);
    }
    ByteReverseWords64(state, state, 16);
    memcpy(y, state, 16);
#endif
}
