/* Uses the kernel as firmware would. It is valid C and C++, and is built as both. */
#include "gf128.h"

struct exchange {
    uint8_t h[16], data[32];
    uint8_t product[2][16], state[2][16]; /* called directly, and by pointer */
};

static gf128_key static_key;

#ifdef __cplusplus
extern "C"
#endif
__attribute__((used)) void caller(struct exchange *io)
{
    void (*volatile mul)(uint8_t *, const uint8_t *, const uint8_t *) = gf128_mul;
    void (*volatile setkey)(gf128_key *, const uint8_t *) = gf128_setkey;
    void (*volatile ghash)(uint8_t *, const gf128_key *, const uint8_t *, size_t) = gf128_ghash;
    struct {
        char misaligner;
        gf128_key key;
    } on_stack;

    gf128_mul(io->product[0], io->data, io->h);
    gf128_setkey(&static_key, io->h);
    __builtin_memcpy(&on_stack.key, &static_key, sizeof static_key);
    __builtin_memset(&static_key, 0, sizeof static_key);
    gf128_ghash(io->state[0], &on_stack.key, io->data, 2);

    mul(io->product[1], io->data, io->h);
    setkey(&static_key, io->h);
    ghash(io->state[1], &static_key, io->data, 2);
}
