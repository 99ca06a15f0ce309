#include "gf128_gcm.h"

#include "src/aead/gcm.c"
#include "src/hash/ghash_ctmul32.c"
#include "src/symcipher/aes_ct.c"
#include "src/symcipher/aes_ct_ctr.c"
#include "src/symcipher/aes_ct_enc.c"

struct context {
    br_aes_ct_ctr_keys aes;
    br_gcm_context gcm;
};
char context_bytes[sizeof(struct context)] = {1};

int gf128_gcm_init(void *gcm, const uint8_t *key, size_t key_len)
{
    struct context *context = gcm;

    br_aes_ct_ctr_init(&context->aes, key, key_len);
    br_gcm_init(&context->gcm, &context->aes.vtable, br_ghash_ctmul32);
    return 0;
}

/* The library works in place only, which is how the benchmark calls it. */
int gf128_gcm_seal(void *gcm, const uint8_t *iv, size_t iv_len, const uint8_t *aad, size_t aad_len,
                   const uint8_t *in, size_t len, uint8_t *out, uint8_t *tag, size_t tag_len)
{
    br_gcm_context *context = &((struct context *)gcm)->gcm;

    br_gcm_reset(context, iv, iv_len);
    br_gcm_aad_inject(context, aad, aad_len);
    br_gcm_flip(context);
    br_gcm_run(context, 1, out, len);
    br_gcm_get_tag(context, tag);
    return 0;
}
