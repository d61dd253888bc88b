// Releases of libsodium do not use the processor's SHA instructions, so large files are hashed with
// CommonCrypto or libcrypto. A second thread reads ahead, so that the hashing thread spends no time copying
// data from the kernel.
#include "base/sha256.h"

#include "base/stop.h"

#include <errno.h>
#include <pthread.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

#if defined(__APPLE__)
#include <CommonCrypto/CommonDigest.h>
typedef CC_SHA256_CTX Hasher;
#define HASH_START(h) CC_SHA256_Init(h)
#define HASH_ADD(h, bytes, size) CC_SHA256_Update(h, bytes, (CC_LONG)(size))
#define HASH_FINISH(h, digest) CC_SHA256_Final(digest, h)
#elif defined(HAVE_LIBCRYPTO)
// The EVP interface would load providers, which costs megabytes and milliseconds.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>
typedef SHA256_CTX Hasher;
#define HASH_START(h) SHA256_Init(h)
#define HASH_ADD(h, bytes, size) SHA256_Update(h, bytes, size)
#define HASH_FINISH(h, digest) SHA256_Final(digest, h)
#else
typedef crypto_hash_sha256_state Hasher;
#define HASH_START(h) crypto_hash_sha256_init(h)
#define HASH_ADD(h, bytes, size) crypto_hash_sha256_update(h, bytes, size)
#define HASH_FINISH(h, digest) crypto_hash_sha256_final(h, digest)
#endif

enum { DIGEST_SIZE = 32, HEX_SIZE = 64, CHUNKS = 4, CHUNK_SIZE = 1 << 19 };

typedef struct {
    int fd;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    unsigned char *chunks[CHUNKS];
    ssize_t sizes[CHUNKS]; // 0 at the end of the file, -errno after an error
    size_t filled, hashed;
} ReadAhead;

static const char *hex(Arena *a, const unsigned char *bytes, size_t size) {
    return sodium_bin2hex(NEW(a, char, 2 * size + 1), 2 * size + 1, bytes, size);
}

const char *sha256(Arena *a, Bytes bytes) {
    unsigned char digest[DIGEST_SIZE];
    crypto_hash_sha256(digest, (const unsigned char *)bytes.data, bytes.size);
    return hex(a, digest, sizeof digest);
}

static void wait_while_ahead_by(ReadAhead *ring, size_t lead) {
    pthread_mutex_lock(&ring->lock);
    while (ring->filled - ring->hashed == lead)
        pthread_cond_wait(&ring->changed, &ring->lock);
    pthread_mutex_unlock(&ring->lock);
}

static void advance(ReadAhead *ring, size_t *counter) {
    pthread_mutex_lock(&ring->lock);
    ++*counter;
    pthread_cond_signal(&ring->changed);
    pthread_mutex_unlock(&ring->lock);
}

static void *read_ahead(void *argument) {
    ReadAhead *ring = argument;
    Error stopped;
    ssize_t got = 1;
    for (size_t slot = 0; got > 0; slot = (slot + 1) % CHUNKS) {
        wait_while_ahead_by(ring, CHUNKS);
        got = keep_going(&stopped) ? read(ring->fd, ring->chunks[slot], CHUNK_SIZE) : 0;
        ring->sizes[slot] = got < 0 ? -errno : got;
        advance(ring, &ring->filled);
    }
    return NULL;
}

bool sha256_descriptor(Arena *a, int fd, const char *name, const char **hash, Error *err) {
    Arena scratch = {0};
    ReadAhead ring = {.fd = fd, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    for (size_t i = 0; i < CHUNKS; i++)
        ring.chunks[i] = NEW(&scratch, unsigned char, CHUNK_SIZE);
    Hasher hasher;
    HASH_START(&hasher);

    pthread_t reader;
    int problem = pthread_create(&reader, NULL, read_ahead, &ring);
    for (size_t slot = 0; !problem; slot = (slot + 1) % CHUNKS) {
        wait_while_ahead_by(&ring, 0);
        if (ring.sizes[slot] <= 0) {
            problem = (int)-ring.sizes[slot];
            pthread_join(reader, NULL);
            break;
        }
        HASH_ADD(&hasher, ring.chunks[slot], (size_t)ring.sizes[slot]);
        advance(&ring, &ring.hashed);
    }
    arena_free(&scratch);

    unsigned char digest[DIGEST_SIZE];
    HASH_FINISH(&hasher, digest);
    *hash = hex(a, digest, sizeof digest);
    if (problem)
        return fail_on_path(err, STATUS_SYSTEM, "read", name, problem);
    return keep_going(err);
}

const char *sha256_parse(Arena *a, const char *text) {
    if (!text || strspn(text, "0123456789abcdefABCDEF") != HEX_SIZE || text[HEX_SIZE])
        return NULL;
    char *hash = copy_n(a, text, HEX_SIZE);
    for (size_t i = 0; i < HEX_SIZE; i++)
        hash[i] |= 0x20;
    return hash;
}

const char *random_token(Arena *a) {
    unsigned char bytes[6];
    randombytes_buf(bytes, sizeof bytes);
    return hex(a, bytes, sizeof bytes);
}
