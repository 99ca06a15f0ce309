/* wolfSSL reads this file: AES-GCM alone, with no operating system. */
#define WOLFCRYPT_ONLY
#define HAVE_AESGCM
#define NO_AES_CBC
#define NO_AES_DECRYPT
#define NO_ASN_TIME
#define NO_FILESYSTEM
#define NO_WOLFSSL_MEMORY
#define SINGLE_THREADED
#define WC_NO_HARDEN /* concerns public-key code only */
#define WC_NO_RNG
#define WOLFSSL_NO_MALLOC
#define WOLFSSL_USE_ALIGN

#ifdef WOLFSSL_ARMASM
#define WOLFSSL_ARMASM_INLINE /* the same assembly, with a section for each function */
#define WOLFSSL_ARMASM_NO_HW_CRYPTO
#define WOLFSSL_ARMASM_NO_NEON
#define WOLFSSL_ARM_ARCH 7
#endif

/* Its own types assume a 32-bit int, which would keep its wider code from the 16-bit compilers. */
#define WOLFSSL_TYPES
#define SIZEOF_LONG 4
#define SIZEOF_LONG_LONG 8
typedef uint8_t byte, word8, word24[3];
typedef int8_t sword8;
typedef uint16_t word16;
typedef int16_t sword16;
typedef uint32_t word32;
typedef int32_t sword32;
