/* Never run: the sizes of these symbols say what gf128.h declares. */
#include "gf128.h"

char key_bytes[sizeof(gf128_key)] = {0};
char key_alignment[__alignof__(gf128_key)] = {0};
