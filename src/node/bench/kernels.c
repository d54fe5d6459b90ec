#include "node/bench/kernels.h"

#include "base/text.h"

#include <string.h>

/*
 * The sums must stay in registers, so their count is fixed and the loop over them is unrolled. The
 * empty asm hides that `left` never changes, or a plain multiplication would be hoisted.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): its arguments are types and attributes */
#define DEFINE_KERNELS(set, target, vector, registers, constraint, splat, multiply_add, stream)  \
    target static void accumulate_##set(double *sums, double left, double right, size_t repeats) \
    {                                                                                            \
        vector held[registers];                                                                  \
        vector lefts = splat(left);                                                              \
        vector rights = splat(right);                                                            \
        memcpy(held, sums, sizeof held);                                                         \
        for (size_t repeat = 0; repeat < repeats; repeat++) {                                    \
            _Pragma("GCC unroll 24") for (int i = 0; i < (registers); i++)                       \
            {                                                                                    \
                __asm__ volatile("" : constraint(lefts));                                        \
                held[i] = multiply_add(lefts, rights, held[i]);                                  \
            }                                                                                    \
        }                                                                                        \
        memcpy(sums, held, sizeof held);                                                         \
    }                                                                                            \
    target static void triad_##set(double *out, const double *first, const double *second,       \
                                   double scale, size_t count)                                   \
    {                                                                                            \
        vector scales = splat(scale);                                                            \
        _Pragma("GCC unroll 4") for (size_t i = 0; i < count;                                    \
                                     i += sizeof(vector) / sizeof(double))                       \
        {                                                                                        \
            vector firsts = *(const vector *)(first + i);                                        \
            vector seconds = *(const vector *)(second + i);                                      \
            stream(out + i, multiply_add(scales, seconds, firsts));                              \
        }                                                                                        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define MULTIPLY_THEN_ADD(left, right, sum) ((left) * (right) + (sum))

static bool always(void)
{
    return true;
}

#if defined(__x86_64__)
#include <immintrin.h>

DEFINE_KERNELS(avx512, __attribute__((target("avx512f"))), __m512d, 24, "+v", _mm512_set1_pd,
               _mm512_fmadd_pd, _mm512_stream_pd)
DEFINE_KERNELS(avx2, __attribute__((target("avx2,fma"))), __m256d, 12, "+x", _mm256_set1_pd,
               _mm256_fmadd_pd, _mm256_stream_pd)
DEFINE_KERNELS(sse2, , __m128d, 12, "+x", _mm_set1_pd, MULTIPLY_THEN_ADD, _mm_stream_pd)

static bool has_avx512(void)
{
    return __builtin_cpu_supports("avx512f");
}

static bool has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

static const struct kernels WIDEST_FIRST[] = {
    {"avx512", has_avx512, 24 * sizeof(__m512d) / sizeof(double), accumulate_avx512, triad_avx512},
    {"avx2", has_avx2, 12 * sizeof(__m256d) / sizeof(double), accumulate_avx2, triad_avx2},
    {"sse2", always, 12 * sizeof(__m128d) / sizeof(double), accumulate_sse2, triad_sse2},
};

#elif defined(__aarch64__)
#include <arm_neon.h>

/* Server cores notice streaming stores by themselves. */
#define NEON_MULTIPLY_ADD(left, right, sum) vfmaq_f64(sum, left, right)
DEFINE_KERNELS(neon, , float64x2_t, 24, "+w", vdupq_n_f64, NEON_MULTIPLY_ADD, vst1q_f64)

static const struct kernels WIDEST_FIRST[] = {
    {"neon", always, 24 * sizeof(float64x2_t) / sizeof(double), accumulate_neon, triad_neon},
};

#else
#error "muster-node is written for x86-64 and aarch64"
#endif

const struct kernels *kernels_choose(const char *name, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(WIDEST_FIRST); i++) {
        const struct kernels *kernels = &WIDEST_FIRST[i];
        if ((!name || text_equal(name, kernels->name)) && kernels->supported())
            return kernels;
    }
    error_set(error, "this CPU has no instruction set '%s'", name);
    return NULL;
}
