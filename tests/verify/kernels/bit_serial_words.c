/* The same algorithm on 32-bit words. */
#include <stdint.h>

static uint32_t load(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

void gf128_mul(uint8_t out[16], const uint8_t a[16], const uint8_t b[16])
{
    uint32_t z[4] = {0}, v[4];
    for (int i = 0; i < 4; i++)
        v[i] = load(b + 4 * i);
    for (int word = 0; word < 4; word++) {
        uint32_t bits = load(a + 4 * word);
        for (int bit = 0; bit < 32; bit++, bits <<= 1) {
            uint32_t wanted = -(bits >> 31), overflow = -(v[3] & 1);
            for (int i = 0; i < 4; i++)
                z[i] ^= v[i] & wanted;
            for (int i = 3; i > 0; i--)
                v[i] = v[i] >> 1 | v[i - 1] << 31;
            v[0] = v[0] >> 1 ^ (0xe1000000 & overflow);
        }
    }
    for (int i = 0; i < 16; i++)
        out[i] = z[i / 4] >> (24 - 8 * (i % 4));
}
