#include "adapter.h"

#if defined(ctmul32)
#include "src/hash/ghash_ctmul32.c"
#define ghash br_ghash_ctmul32
#elif defined(ctmul64)
#include "src/hash/ghash_ctmul64.c"
#define ghash br_ghash_ctmul64
#else
#include "src/hash/ghash_ctmul.c"
#define ghash br_ghash_ctmul
#endif

KEY_SIZES(16, 16);

void gf128_setkey(uint8_t *key, const uint8_t *h)
{
    memcpy(key, h, 16);
}

void gf128_ghash(uint8_t *y, const uint8_t *key, const uint8_t *data, size_t blocks)
{
    ghash(y, key, data, 16 * blocks);
}
