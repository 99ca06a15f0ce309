/* Each adapter gives a library's GHASH the interface of gf128_setkey and gf128_ghash. It includes the
 * library's source, so that it reaches static functions and the compiler may inline them. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The benchmark reads these symbols' sizes: of the key's type, and of the part of it that GHASH reads. */
#define KEY_SIZES(context, used) char context_bytes[context] = {1}, key_bytes[used] = {1}
