#define MBEDTLS_CONFIG_FILE <stddef.h> /* in place of the default, which turns everything on */
#define MBEDTLS_AES_C
#define MBEDTLS_AES_ROM_TABLES
#define MBEDTLS_BLOCK_CIPHER_NO_DECRYPT
#define MBEDTLS_GCM_C

#include "gf128_gcm.h"

#include "library/aes.c"
#include "library/block_cipher.c"
#include "library/gcm.c"

char context_bytes[sizeof(mbedtls_gcm_context)] = {1};

void mbedtls_platform_zeroize(void *buffer, size_t size)
{
    memset(buffer, 0, size);
}

int gf128_gcm_init(void *gcm, const uint8_t *key, size_t key_len)
{
    mbedtls_gcm_init(gcm);
    return mbedtls_gcm_setkey(gcm, MBEDTLS_CIPHER_ID_AES, key, 8 * key_len);
}

int gf128_gcm_seal(void *gcm, const uint8_t *iv, size_t iv_len, const uint8_t *aad, size_t aad_len,
                   const uint8_t *in, size_t len, uint8_t *out, uint8_t *tag, size_t tag_len)
{
    return mbedtls_gcm_crypt_and_tag(gcm, MBEDTLS_GCM_ENCRYPT, len, iv, iv_len, aad, aad_len, in, out, tag_len, tag);
}
