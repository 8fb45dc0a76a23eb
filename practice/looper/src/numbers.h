/* Arithmetic that a 68000 does in one instruction, and random numbers. */
#ifndef NUMBERS_H
#define NUMBERS_H

#include <stdint.h>

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

extern const int16_t sines[]; /* 256 is both a whole turn and 1.0. */

/* The empty asm keeps GCC from widening a factor, which would need a library call. */
static inline int32_t times(int16_t a, int16_t b)
{
    __asm__("" : "+r"(a), "+r"(b));
    return (int32_t)a * b;
}

static inline uint16_t over(uint16_t a, uint16_t b)
{
    __asm__("" : "+r"(a), "+r"(b));
    return a / b;
}

static inline uint16_t modulo(uint16_t a, uint16_t b)
{
    __asm__("" : "+r"(a), "+r"(b));
    return a % b;
}

static inline int16_t times_sine(int16_t value, uint8_t angle)
{
    return times(value, sines[angle]) >> 8;
}

static inline int16_t times_cosine(int16_t value, uint8_t angle)
{
    return times(value, sines[angle + 64]) >> 8;
}

static inline int16_t magnitude(int16_t value)
{
    return value < 0 ? -value : value;
}

/* `size`, with the sign of `value`. */
static inline int16_t toward(int16_t value, int16_t size)
{
    return value < 0 ? -size : size;
}

static inline int16_t clamp(int16_t value, int16_t low, int16_t high)
{
    return value < low ? low : value > high ? high : value;
}

typedef uint32_t Random;

/* From 0 to `count` - 1, by Marsaglia's xorshift. C leaves the order of a call's arguments open,
   so never draw twice in one expression: the console and the search would disagree. */
static inline int draw(Random *random, int count)
{
    *random ^= *random << 13;
    *random ^= *random >> 17;
    *random ^= *random << 5;
    return times(*random >> 17, count) >> 15;
}

static inline int between(Random *random, int low, int high)
{
    return low + draw(random, high - low + 1);
}

/* Xorshift alone is linear, so the additions keep the draws of nearby seeds unrelated. */
static inline Random seeded(uint32_t seed, int stream)
{
    Random random = seed;
    for (int round = 0; round < 6; round++) {
        random += 0x9E3779B9u + stream + (random << 9);
        draw(&random, 1);
    }
    return random ? random : 1;
}

#endif
