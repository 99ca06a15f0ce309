/* NIST's algorithm, a bit at a time, with masks for its two conditions. */
#include <stdint.h>

void gf128_mul(uint8_t out[16], const uint8_t a[16], const uint8_t b[16])
{
    uint8_t z[16], v[16];
    for (int i = 0; i < 16; i++) {
        z[i] = 0;
        v[i] = b[i];
    }
    for (int bit = 0; bit < 128; bit++) {
        uint8_t wanted = -(a[bit / 8] >> (7 - bit % 8) & 1);
        uint8_t overflow = -(v[15] & 1);
        for (int i = 0; i < 16; i++)
            z[i] ^= v[i] & wanted;
        for (int i = 15; i > 0; i--)
            v[i] = v[i] >> 1 | v[i - 1] << 7;
        v[0] = v[0] >> 1 ^ (0xe1 & overflow);
    }
    for (int i = 0; i < 16; i++)
        out[i] = z[i];
}
