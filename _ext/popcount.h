/* Popcounts of a few masks ANDed with many columns, in one body per instruction set.
 *
 * Masks and columns are bit vectors of n_words words. Columns are stored in panels of 32, word by
 * word, so that a SIMD lane belongs to one column and no horizontal sum is needed. The layout of
 * a panel depends on the body: fill it with bism_fill_panel and read it with bism_count.
 */
#ifndef BISM_POPCOUNT_H
#define BISM_POPCOUNT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { BISM_PORTABLE, BISM_NEON, BISM_POPCNT, BISM_AVX2, BISM_AVX512, BISM_N_BODIES };
enum { BISM_PANEL = 32 };

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define BISM_X86
#include <immintrin.h>
#ifdef _MSC_VER
#include <intrin.h>
#else
#include <cpuid.h>
#endif
#elif defined(__aarch64__) || defined(_M_ARM64)
#define BISM_ARM
#include <arm_neon.h>
#endif

#if defined(__GNUC__) || defined(__clang__)
#define BISM_INLINE static inline __attribute__((always_inline))
#define BISM_TARGET(features) __attribute__((target(features)))
#define BISM_FLATTEN __attribute__((flatten))
#define BISM_PIN(vector) __asm__("" : "+x"(vector)) /* or gcc copies it in every round */
#else
#define BISM_INLINE static __forceinline
#define BISM_TARGET(features)
#define BISM_FLATTEN
#define BISM_PIN(vector)
#endif
#define BISM_ON_POPCNT BISM_TARGET("popcnt")
#define BISM_ON_AVX2 BISM_TARGET("popcnt,bmi,avx2")
#define BISM_ON_AVX512 BISM_TARGET("popcnt,bmi,avx2,avx512f,avx512dq,avx512bw,avx512vl,avx512vpopcntdq")
#define BISM_MIN(a, b) ((a) < (b) ? (a) : (b))

/* Defines name_wide(body, job), which runs the plain function `void name(void *job)` as compiled
 * for the body's vectors. This lets loops written once in Cython use AVX2.
 * BISM_WIDEN_512 adds AVX-512, which pays only for long loops. */
#ifdef BISM_X86
#define BISM_WIDEN(name)                                                             \
    static void name(void *);                                                        \
    static BISM_ON_AVX2 BISM_FLATTEN void name##_avx2(void *job) { name(job); }      \
    static void name##_wide(int body, void *job) { (body >= BISM_AVX2 ? name##_avx2 : name)(job); }
#define BISM_WIDEN_512(name)                                                         \
    static void name(void *);                                                        \
    static BISM_ON_AVX2 BISM_FLATTEN void name##_avx2(void *job) { name(job); }      \
    static BISM_ON_AVX512 BISM_FLATTEN void name##_avx512(void *job) { name(job); }  \
    static void name##_wide(int body, void *job) {                                   \
        (body == BISM_AVX512 ? name##_avx512 : body == BISM_AVX2 ? name##_avx2 : name)(job); \
    }
#else
#define BISM_WIDEN_512 BISM_WIDEN
#define BISM_WIDEN(name)      \
    static void name(void *); \
    static void name##_wide(int body, void *job) { (void)body, name(job); }
#endif

/* counts[m * stride + c] becomes the number of ones that mask m shares with column c. */
typedef struct {
    const uint64_t *masks, *panels;
    ptrdiff_t n_masks, n_panels, n_words, stride;
    uint32_t *counts;
} bism_job;

BISM_INLINE uint64_t bism_ones(uint64_t x) {
    x -= (x >> 1) & 0x5555555555555555u;
    x = (x & 0x3333333333333333u) + ((x >> 2) & 0x3333333333333333u);
    return (((x + (x >> 4)) & 0x0F0F0F0F0F0F0F0Fu) * 0x0101010101010101u) >> 56;
}

#define BISM_SCALAR_COUNT(ones)                                                           \
    for (ptrdiff_t c = 0; c < job.n_panels * BISM_PANEL; c += 8)                          \
        for (ptrdiff_t m = 0; m < job.n_masks; m++) {                                     \
            const uint64_t *column = job.panels + (c & -32) * job.n_words + (c & 31);     \
            uint64_t sums[8] = {0};                                                       \
            for (ptrdiff_t w = 0; w < job.n_words; w++)                                   \
                for (int k = 0; k < 8; k++)                                               \
                    sums[k] += ones(job.masks[m * job.n_words + w] & column[w * 32 + k]); \
            for (int k = 0; k < 8; k++) job.counts[m * job.stride + c + k] = (uint32_t)sums[k]; \
        }

#define BISM_DISTANCES_OF(ones, width)                                              \
    for (ptrdiff_t k = 0; k < count; k++) {                                         \
        const uint64_t *row = rows + (chosen ? chosen[k] : k) * (width);            \
        uint64_t sum = 0;                                                           \
        for (ptrdiff_t w = 0; w < (width); w++) sum += ones(string[w] ^ row[w]);    \
        distances[k] = (uint32_t)sum;                                               \
    }
/* Short rows get unrolled loops, so that many of their cache misses overlap. */
#define BISM_CASE(ones, width) case width: BISM_DISTANCES_OF(ones, width) break;
#define BISM_SCALAR_DISTANCES(ones)                                                 \
    switch (n_words) {                                                              \
        BISM_CASE(ones, 1) BISM_CASE(ones, 2) BISM_CASE(ones, 3) BISM_CASE(ones, 4) \
        BISM_CASE(ones, 5) BISM_CASE(ones, 6) BISM_CASE(ones, 7) BISM_CASE(ones, 8) \
    default: BISM_DISTANCES_OF(ones, n_words)                                       \
    }
#define BISM_DISTANCE_ARGUMENTS                                                         \
    const uint64_t *string, const uint64_t *rows, ptrdiff_t n_words, const int *chosen, \
        ptrdiff_t count, uint32_t *distances

#ifdef BISM_X86
static inline BISM_TARGET("xsave") int bism_x86_bodies(void) {
    unsigned basic[4] = {0}, extended[4] = {0}; /* eax to edx of leaves 1 and 7 */
#ifdef _MSC_VER
    __cpuid((int *)basic, 0);
    if (basic[0] >= 7) __cpuidex((int *)extended, 7, 0);
    __cpuid((int *)basic, 1);
#else
    __get_cpuid(1, basic, basic + 1, basic + 2, basic + 3);
    __get_cpuid_count(7, 0, extended, extended + 1, extended + 2, extended + 3);
#endif
    uint64_t saved = basic[2] >> 27 & 1 ? _xgetbv(0) : 0; /* the registers that the system saves */
    int popcnt = basic[2] >> 23 & 1, avx = basic[2] >> 28 & 1, bmi = extended[1] >> 3 & 1;
    int avx2 = popcnt && avx && bmi && (saved & 0x06) == 0x06 && extended[1] >> 5 & 1;
    int avx512 = avx2 && (saved & 0xE0) == 0xE0 && extended[2] >> 14 & 1 &&
                 (extended[1] & 0xC0030000) == 0xC0030000; /* F, DQ, BW and VL */
    return popcnt << BISM_POPCNT | avx2 << BISM_AVX2 | avx512 << BISM_AVX512;
}

static inline BISM_ON_POPCNT void bism_count_popcnt(bism_job job) {
    BISM_SCALAR_COUNT(_mm_popcnt_u64)
}

static inline BISM_ON_POPCNT void bism_distances_popcnt(BISM_DISTANCE_ARGUMENTS) {
    BISM_SCALAR_DISTANCES(_mm_popcnt_u64)
}

/* 4 masks by 32 columns of sums stay in registers. Past the last mask, it is counted again. */
static inline BISM_ON_AVX512 void bism_count_avx512(bism_job job) {
    for (ptrdiff_t c = 0; c < job.n_panels * BISM_PANEL; c += BISM_PANEL)
        for (ptrdiff_t m = 0; m < job.n_masks; m += 4) {
            const uint64_t *panel = job.panels + c * job.n_words;
            ptrdiff_t rows[4];
            __m512i sums[4][4];
            for (int i = 0; i < 4; i++) rows[i] = BISM_MIN(m + i, job.n_masks - 1);
            for (int i = 0; i < 16; i++) sums[i / 4][i % 4] = _mm512_setzero_si512();
            for (ptrdiff_t w = 0; w < job.n_words; w++)
                for (int i = 0; i < 4; i++) {
                    __m512i mask = _mm512_set1_epi64(job.masks[rows[i] * job.n_words + w]);
                    for (int k = 0; k < 4; k++) {
                        __m512i column = _mm512_loadu_si512(panel + w * 32 + 8 * k);
                        __m512i ones = _mm512_popcnt_epi64(_mm512_and_si512(mask, column));
                        sums[i][k] = _mm512_add_epi64(sums[i][k], ones);
                    }
                }
            for (int i = 0; i < 4; i++)
                for (int k = 0; k < 4; k++)
                    _mm256_storeu_si256((__m256i *)(job.counts + rows[i] * job.stride + c + 8 * k),
                                        _mm512_cvtepi64_epi32(sums[i][k]));
        }
}

/* AVX2 has no popcount, but a byte shuffle is 32 look-ups in a table of 16. Its panels hold one
 * nibble a byte, and a nibble from each of two masks picks the table whose entry x has the ones
 * that x shares with each mask in one half. So one shuffle does 256 ANDs and counts them. */
#define BISM_O(x) (0x4332322132212110u >> 4 * (x) & 15)
#define BISM_E(m, x) (BISM_O((m) & (x)) | BISM_O((m) >> 4 & (x)) << 4)
#define BISM_E4(m, x) BISM_E(m, x), BISM_E(m, x + 1), BISM_E(m, x + 2), BISM_E(m, x + 3)
#define BISM_T(m) BISM_E4(m, 0), BISM_E4(m, 4), BISM_E4(m, 8), BISM_E4(m, 12)
#define BISM_T4(m) BISM_T(m), BISM_T(m + 1), BISM_T(m + 2), BISM_T(m + 3)
#define BISM_T16(m) BISM_T4(m), BISM_T4(m + 4), BISM_T4(m + 8), BISM_T4(m + 12)
#define BISM_T64(m) BISM_T16(m), BISM_T16(m + 16), BISM_T16(m + 32), BISM_T16(m + 48)
static const union { uint8_t bytes[256 * 16]; __m128i tables[256]; } bism_shared = {
    {BISM_T64(0), BISM_T64(64), BISM_T64(128), BISM_T64(192)}};

enum {
    BISM_RUN = 63,   /* nibbles whose ones fit a byte */
    BISM_DEPTH = 63, /* words of the masks whose tables are picked at once */
    BISM_PAIRS = 16  /* pairs of masks that share a run of columns while it is in the L1 cache */
};

/* A word becomes its 8 low nibbles, then its 8 high ones. Columns c and c + 16 share 16 bits. */
static inline BISM_ON_AVX2 void bism_fill_avx2(const uint64_t *const *columns, int n_columns,
                                               ptrdiff_t n_words, uint8_t *panel) {
    uint64_t words[BISM_PANEL] = {0};
    for (ptrdiff_t w = 0; w < n_words; w++, panel += 16 * BISM_PANEL) {
        for (int c = 0; c < n_columns; c++) words[c % 16 * 2 + c / 16] = columns[c][w];
        for (int c = 0; c < BISM_PANEL; c++)
            for (int b = 0; b < 8; b++) {
                uint8_t byte = ((uint8_t *)words)[8 * c + b];
                panel[b * BISM_PANEL + c] = byte & 15;
                panel[(b + 8) * BISM_PANEL + c] = byte >> 4;
            }
    }
}

/* Adds one run of nibbles, for two masks and `width` panels, to sums[panel][mask][2]: the 16-bit
 * lanes as they are, and their high bytes alone. */
BISM_INLINE BISM_ON_AVX2 void bism_run_avx2(const uint8_t *picks, ptrdiff_t length,
                                            const __m256i *nibbles, ptrdiff_t panel_size,
                                            int width, __m256i *sums) {
    __m256i plain[4], shifted[4];
    for (int p = 0; p < 4; p++) plain[p] = shifted[p] = _mm256_setzero_si256();
    for (const uint8_t *end = picks + length; picks < end; picks += 3, nibbles += 3) {
        __m256i tables[3];
        for (int k = 0; k < 3; k++)
            tables[k] = _mm256_broadcastsi128_si256(bism_shared.tables[picks[k]]);
        for (int p = 0; p < width; p++) {
            const __m256i *x = nibbles + p * panel_size;
            __m256i three = _mm256_shuffle_epi8(tables[0], _mm256_loadu_si256(x));
            for (int k = 1; k < 3; k++) /* three counts of up to 4 fit half a byte */
                three = _mm256_add_epi8(three,
                                        _mm256_shuffle_epi8(tables[k], _mm256_loadu_si256(x + k)));
            plain[p] = _mm256_add_epi8(plain[p], three);
            shifted[p] = _mm256_add_epi8(shifted[p], _mm256_srli_epi16(three, 4));
            BISM_PIN(plain[p]);
            BISM_PIN(shifted[p]);
        }
    }
    /* Modulo 256, the bytes of a lane hold (a + 16 b, c + 16 d) and (b + 16 c, d). */
    for (int p = 0; p < width; p++, sums += 4) {
        __m256i ac = _mm256_sub_epi8(plain[p],
            _mm256_and_si256(_mm256_slli_epi16(shifted[p], 4), _mm256_set1_epi8(-16)));
        __m256i c = _mm256_srli_epi16(ac, 8);
        sums[0] = _mm256_add_epi16(sums[0], ac);
        sums[1] = _mm256_add_epi16(sums[1], c);
        __m256i bd = _mm256_sub_epi8(shifted[p],
            _mm256_and_si256(_mm256_slli_epi16(c, 4), _mm256_set1_epi16(0xF0)));
        sums[2] = _mm256_add_epi16(sums[2], bd);
        sums[3] = _mm256_add_epi16(sums[3], _mm256_srli_epi16(bd, 8));
    }
}

BISM_INLINE BISM_ON_AVX2 void bism_store_avx2(const __m256i *sums, int add, uint32_t *counts) {
    __m256i halves[2] = {_mm256_sub_epi16(sums[0], _mm256_slli_epi16(sums[1], 8)), sums[1]};
    for (int k = 0; k < 4; k++) {
        __m256i *to = (__m256i *)counts + k;
        __m256i wide = _mm256_cvtepu16_epi32(k % 2 ? _mm256_extracti128_si256(halves[k / 2], 1)
                                                   : _mm256_castsi256_si128(halves[k / 2]));
        _mm256_storeu_si256(to, add ? _mm256_add_epi32(wide, _mm256_loadu_si256(to)) : wide);
    }
}

/* Words [start, start + BISM_DEPTH) of at most 2 * BISM_PAIRS masks. */
static inline BISM_ON_AVX2 void bism_tile_avx2(bism_job job, ptrdiff_t start) {
    const uint64_t low = 0x0F0F0F0F0F0F0F0Fu;
    ptrdiff_t depth = BISM_MIN(BISM_DEPTH, job.n_words - start), size = 16 * job.n_words;
    ptrdiff_t n_pairs = (job.n_masks + 1) / 2;
    uint64_t picks[BISM_PAIRS][2 * BISM_DEPTH + 1];
    __m256i sums[BISM_PAIRS][16];
    for (ptrdiff_t pair = 0; pair < n_pairs; pair++) {
        const uint64_t *a = job.masks + 2 * pair * job.n_words + start;
        const uint64_t *b = 2 * pair + 1 < job.n_masks ? a + job.n_words : a;
        for (ptrdiff_t w = 0; w < depth; w++) {
            picks[pair][2 * w] = (a[w] & low) | (b[w] & low) << 4;
            picks[pair][2 * w + 1] = (a[w] >> 4 & low) | (b[w] & ~low);
        }
        picks[pair][2 * depth] = 0; /* the last three nibbles may reach past the end */
    }
    for (ptrdiff_t panel = 0, width; panel < job.n_panels; panel += width) {
        width = BISM_MIN(4, job.n_panels - panel);
        memset(sums, 0, n_pairs * sizeof sums[0]);
        for (ptrdiff_t at = 0; at < 16 * depth; at += BISM_RUN)
            for (ptrdiff_t pair = 0; pair < n_pairs; pair++) {
                const uint8_t *run = (const uint8_t *)picks[pair] + at;
                const __m256i *x = (const __m256i *)job.panels + panel * size + 16 * start + at;
                ptrdiff_t length = BISM_MIN(BISM_RUN, 16 * depth - at);
                /* A constant width keeps the sums in registers. */
                if (width == 4) bism_run_avx2(run, length, x, size, 4, sums[pair]);
                else if (width == 3) bism_run_avx2(run, length, x, size, 3, sums[pair]);
                else if (width == 2) bism_run_avx2(run, length, x, size, 2, sums[pair]);
                else bism_run_avx2(run, length, x, size, 1, sums[pair]);
            }
        for (ptrdiff_t m = 0; m < job.n_masks; m++)
            for (ptrdiff_t p = 0; p < width; p++)
                bism_store_avx2(sums[m / 2] + 4 * p + m % 2 * 2, start > 0,
                                job.counts + m * job.stride + (panel + p) * BISM_PANEL);
    }
}

static inline void bism_count_avx2(bism_job job) {
    for (ptrdiff_t m = 0; m < job.n_masks; m += 2 * BISM_PAIRS) {
        bism_job tile = job;
        tile.masks += m * job.n_words;
        tile.counts += m * job.stride;
        tile.n_masks = BISM_MIN(2 * BISM_PAIRS, job.n_masks - m);
        for (ptrdiff_t w = 0; w < job.n_words; w += BISM_DEPTH) bism_tile_avx2(tile, w);
    }
}
#endif

#ifdef BISM_ARM
/* 4 masks by 8 columns of byte sums stay in registers. A byte holds the ones of 31 words. */
static inline void bism_count_neon(bism_job job) {
    for (ptrdiff_t c = 0; c < job.n_panels * BISM_PANEL; c += 8)
        for (ptrdiff_t m = 0; m < job.n_masks; m += 4) {
            const uint64_t *column = job.panels + (c & -32) * job.n_words + (c & 31);
            ptrdiff_t rows[4];
            uint32x4_t totals[4][2];
            for (int i = 0; i < 4; i++) {
                rows[i] = BISM_MIN(m + i, job.n_masks - 1);
                totals[i][0] = totals[i][1] = vdupq_n_u32(0);
            }
            for (ptrdiff_t start = 0; start < job.n_words; start += 31) {
                uint8x16_t sums[4][4];
                for (int i = 0; i < 16; i++) sums[i / 4][i % 4] = vdupq_n_u8(0);
                for (ptrdiff_t w = start; w < BISM_MIN(start + 31, job.n_words); w++)
                    for (int i = 0; i < 4; i++) {
                        uint64x2_t mask = vld1q_dup_u64(job.masks + rows[i] * job.n_words + w);
                        for (int k = 0; k < 4; k++) {
                            uint64x2_t both = vandq_u64(mask, vld1q_u64(column + w * 32 + 2 * k));
                            sums[i][k] = vaddq_u8(sums[i][k], vcntq_u8(vreinterpretq_u8_u64(both)));
                        }
                    }
                for (int i = 0; i < 4; i++)
                    for (int k = 0; k < 2; k++)
                        totals[i][k] = vpadalq_u16(totals[i][k],
                            vpaddq_u16(vpaddlq_u8(sums[i][2 * k]), vpaddlq_u8(sums[i][2 * k + 1])));
            }
            for (int i = 0; i < 4; i++)
                for (int k = 0; k < 2; k++)
                    vst1q_u32(job.counts + rows[i] * job.stride + c + 4 * k, totals[i][k]);
        }
}

BISM_INLINE uint64_t bism_ones_neon(uint64_t x) { return vaddv_u8(vcnt_u8(vcreate_u8(x))); }
#endif

/* Bit b is set if this CPU and its operating system can run body b. */
static inline int bism_supported_bodies(void) {
#if defined(BISM_X86)
    return 1 << BISM_PORTABLE | bism_x86_bodies();
#elif defined(BISM_ARM)
    return 1 << BISM_PORTABLE | 1 << BISM_NEON;
#else
    return 1 << BISM_PORTABLE;
#endif
}

/* The words in one panel. Keep 8 readable words after the last: the AVX2 body reads ahead. */
static inline ptrdiff_t bism_panel_words(int body, ptrdiff_t n_words) {
    return (body == BISM_AVX2 ? 2 : 1) * BISM_PANEL * n_words;
}

/* Stores up to 32 columns in a panel, and zeros in the remaining places. */
static inline void bism_fill_panel(int body, const uint64_t *const *columns, int n_columns,
                                   ptrdiff_t n_words, uint64_t *panel) {
#ifdef BISM_X86
    if (body == BISM_AVX2) {
        bism_fill_avx2(columns, n_columns, n_words, (uint8_t *)panel);
        return;
    }
#endif
    for (ptrdiff_t w = 0; w < n_words; w++)
        for (int c = 0; c < BISM_PANEL; c++) *panel++ = c < n_columns ? columns[c][w] : 0;
}

static inline void bism_count(int body, bism_job job) {
    switch (body) {
#if defined(BISM_X86)
    case BISM_AVX512: bism_count_avx512(job); break;
    case BISM_AVX2: bism_count_avx2(job); break;
    case BISM_POPCNT: bism_count_popcnt(job); break;
#elif defined(BISM_ARM)
    case BISM_NEON: bism_count_neon(job); break;
#endif
    default: BISM_SCALAR_COUNT(bism_ones)
    }
}

/* Hamming distances from one string to the chosen rows, or to the first `count` if that is NULL. */
static inline void bism_distances(int body, BISM_DISTANCE_ARGUMENTS) {
    if (body == BISM_PORTABLE) {
        BISM_SCALAR_DISTANCES(bism_ones)
        return;
    }
#if defined(BISM_X86)
    bism_distances_popcnt(string, rows, n_words, chosen, count, distances);
#elif defined(BISM_ARM)
    BISM_SCALAR_DISTANCES(bism_ones_neon)
#endif
}

#endif
