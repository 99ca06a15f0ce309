/* The header of the plain bit-serial kernels beside it, into which the tests plant faults. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct { uint8_t h[16]; } gf128_key;

void gf128_mul(uint8_t out[16], const uint8_t a[16], const uint8_t b[16]);
void gf128_setkey(gf128_key *key, const uint8_t h[16]);
void gf128_ghash(uint8_t y[16], const gf128_key *key, const uint8_t *data, size_t blocks);

#ifdef __cplusplus
}
#endif
