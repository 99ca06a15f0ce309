/* Each gcm_ adapter gives a library's AES-GCM the interface of gf128_gcm_init and gf128_gcm_seal. It includes
 * the library's sources, and the benchmark reads the size of its symbol context_bytes. */
#include <stddef.h>
#include <stdint.h>

int gf128_gcm_init(void *gcm, const uint8_t *key, size_t key_len);
int gf128_gcm_seal(void *gcm, const uint8_t *iv, size_t iv_len, const uint8_t *aad, size_t aad_len,
                   const uint8_t *in, size_t len, uint8_t *out, uint8_t *tag, size_t tag_len);
