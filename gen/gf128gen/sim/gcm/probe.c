/* Never run: the sizes of these symbols say what gf128_gcm.h declares. */
#include "gf128_gcm.h"

char context_bytes[sizeof(gf128_gcm)] = {0};
char stream_bytes[sizeof(gf128_gcm_stream)] = {0};
char lengths_at[offsetof(gf128_gcm_stream, lengths)] = {0};
