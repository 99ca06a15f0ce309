/* Integer multiplies with holes of three bits. Two products may be added, but four would overflow a hole. */
#include <stdint.h>

static uint32_t carry_less(uint32_t a, uint32_t b)
{
    uint32_t product = 0;
    for (int lane = 0; lane < 4; lane++) {
        uint32_t part[4];
        for (int i = 0; i < 4; i++)
            part[i] = (a & 0x1111u << i) * (b & 0x1111u << (lane - i & 3));
        product |= ((part[0] + part[1]) ^ (part[2] + part[3])) & (uint32_t)0x11111111 << lane;
    }
    return product;
}

static uint32_t limb(const uint8_t *block, int i)
{
    return (uint32_t)block[2 * i] << 8 | block[2 * i + 1];
}

void gf128_mul(uint8_t out[16], const uint8_t a[16], const uint8_t b[16])
{
    uint16_t wide[16] = {0};
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8; j++) {
            uint32_t product = carry_less(limb(a, i), limb(b, j)) << 1;
            wide[i + j] ^= product >> 16;
            wide[i + j + 1] ^= product;
        }
    for (int i = 15; i >= 8; i--) {
        uint32_t high = (uint32_t)wide[i] << 16, folded = high ^ high >> 1 ^ high >> 2 ^ high >> 7;
        wide[i - 8] ^= folded >> 16;
        wide[i - 7] ^= folded;
    }
    for (int i = 0; i < 16; i++)
        out[i] = wide[i / 2] >> (i % 2 ? 0 : 8);
}
