#include "adapter.h"

#define MBEDTLS_CONFIG_FILE "adapter.h" /* in place of the default, which turns everything on */
#define MBEDTLS_AES_C
#define MBEDTLS_CIPHER_C
#define MBEDTLS_GCM_C
#include "library/gcm.c"

KEY_SIZES(sizeof(mbedtls_gcm_context), sizeof(((mbedtls_gcm_context *)0)->H));

/* The library gets H by encrypting zeros. This cipher answers with the H that it was given. */
int mbedtls_cipher_update(mbedtls_cipher_context_t *cipher, const unsigned char *in, size_t size,
                          unsigned char *out, size_t *written)
{
    memcpy(out, cipher->cipher_ctx, *written = size);
    return 0;
}

void gf128_setkey(mbedtls_gcm_context *key, uint8_t *h)
{
    key->cipher_ctx.cipher_ctx = h;
    gcm_gen_table(key);
}

void gf128_ghash(uint8_t *y, mbedtls_gcm_context *key, const uint8_t *data, size_t blocks)
{
    for (; blocks--; data += 16) {
        mbedtls_xor(y, y, data, 16);
        gcm_mult(key, y, y);
    }
}
