/* Loops that touch no memory: the ceilings for the popcount kernel. Each returns the pairs of bits
 * that it counted. Empty asm statements keep the compiler from hoisting the work, so these need gcc
 * or clang. */
#include "popcount.h"

#define REGISTER_LOOP(type, place, pairs, step)                            \
    type a = {0}, b = a, c = a, x = a, sums[4] = {a}, more[4] = {a};       \
    for (long round = 0; round < rounds; round++)                          \
        for (int k = 0; k < 4; k++) {                                      \
            __asm__ volatile("" : place(a), place(b), place(c), place(x)); \
            step;                                                          \
            __asm__ volatile("" : place(sums[k]), place(more[k]));         \
        }                                                                  \
    return 4.0 * (pairs) * rounds;

static double portable_loop(long rounds) {
    REGISTER_LOOP(uint64_t, "+r", 64, sums[k] += bism_ones(a & x))
}

#ifdef BISM_X86
static BISM_ON_POPCNT double popcnt_loop(long rounds) {
    REGISTER_LOOP(uint64_t, "+r", 64, sums[k] += _mm_popcnt_u64(a & x))
}

static BISM_ON_AVX512 double avx512_loop(long rounds) {
    REGISTER_LOOP(__m512i, "+v", 1024,
        sums[k] = _mm512_add_epi64(sums[k], _mm512_popcnt_epi64(a & x));
        more[k] = _mm512_add_epi64(more[k], _mm512_popcnt_epi64(b & x)))
}

/* AND, the usual popcount by two nibble look-ups, and add. */
static BISM_ON_AVX2 double avx2_loop(long rounds) {
    REGISTER_LOOP(__m256i, "+x", 256,
        sums[k] = _mm256_add_epi8(sums[k], _mm256_shuffle_epi8(b, a & x & c));
        more[k] = _mm256_add_epi8(more[k], _mm256_shuffle_epi8(b, _mm256_srli_epi16(a & x, 4) & c)))
}

/* The AVX2 body's own inner loop, less its loads and the widening of its sums. */
static BISM_ON_AVX2 double avx2_table_loop(long rounds) {
    REGISTER_LOOP(__m256i, "+x", 768,
        __m256i two = _mm256_add_epi8(_mm256_shuffle_epi8(a, x), _mm256_shuffle_epi8(b, x));
        __m256i three = _mm256_add_epi8(two, _mm256_shuffle_epi8(c, x));
        sums[k] = _mm256_add_epi8(sums[k], three);
        more[k] = _mm256_add_epi8(more[k], _mm256_srli_epi16(three, 4)))
}
#endif

#ifdef BISM_ARM
static double neon_loop(long rounds) {
    REGISTER_LOOP(uint8x16_t, "+w", 256,
        sums[k] = vaddq_u8(sums[k], vcntq_u8(a & x));
        more[k] = vaddq_u8(more[k], vcntq_u8(b & x)))
}
#endif

static double register_loop(int body, int own_method, long rounds) {
#if defined(BISM_X86)
    if (body == BISM_AVX512) return avx512_loop(rounds);
    if (body == BISM_AVX2) return own_method ? avx2_table_loop(rounds) : avx2_loop(rounds);
    if (body == BISM_POPCNT) return popcnt_loop(rounds);
#elif defined(BISM_ARM)
    if (body == BISM_NEON) return neon_loop(rounds);
#endif
    return portable_loop(rounds);
}
