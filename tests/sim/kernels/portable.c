#include "gf128.h"

void gf128_mul(uint8_t out[16], const uint8_t a[16], const uint8_t b[16])
{
    uint8_t z[16], v[16];
    for (int i = 0; i < 16; i++)
        z[i] = 0, v[i] = b[i];
    for (int byte = 0; byte < 16; byte++) {
        uint8_t bits = a[byte];
        for (int bit = 0; bit < 8; bit++, bits <<= 1) {
            volatile uint8_t top = bits >> 7, last = v[15] & 1; /* volatile: no compiler may branch on them */
            uint8_t mask = -top, carry = 0xe1 & -last;
            for (int i = 0; i < 16; i++) {
                uint8_t old = v[i];
                z[i] ^= old & mask;
                v[i] = old >> 1 ^ carry;
                carry = old << 7;
            }
        }
    }
    for (int i = 0; i < 16; i++)
        out[i] = z[i];
}

void gf128_setkey(gf128_key *key, const uint8_t h[16])
{
    for (int i = 0; i < 16; i++)
        key->h[i] = h[i];
}

void gf128_ghash(uint8_t y[16], const gf128_key *key, const uint8_t *data, size_t blocks)
{
    while (blocks--) {
        for (int i = 0; i < 16; i++)
            y[i] ^= *data++;
        gf128_mul(y, y, key->h);
    }
}
