#include "gf128_gcm.h"

#define WOLFSSL_USER_SETTINGS
#ifdef WOLFSSL_ARMASM
#include "wolfcrypt/src/port/arm/armv8-aes.c"
#else
#include "wolfcrypt/src/aes.c"
#endif

char context_bytes[sizeof(Aes)] = {1};

int gf128_gcm_init(void *gcm, const uint8_t *key, size_t key_len)
{
#ifdef WOLFSSL_ARMASM
    memset(gcm, 0, sizeof(Aes)); /* This source file has no wc_AesInit. */
#else
    wc_AesInit(gcm, NULL, INVALID_DEVID);
#endif
    return wc_AesGcmSetKey(gcm, key, key_len);
}

int gf128_gcm_seal(void *gcm, const uint8_t *iv, size_t iv_len, const uint8_t *aad, size_t aad_len,
                   const uint8_t *in, size_t len, uint8_t *out, uint8_t *tag, size_t tag_len)
{
    return wc_AesGcmEncrypt(gcm, out, in, len, iv, iv_len, tag, tag_len, aad, aad_len);
}
