/* The ground's shape, and the sensors that measure the way to it. */
#ifndef TERRAIN_H
#define TERRAIN_H

#include "level.h"

/* A way times 64 is the angle of level ground that lies that way. */
enum { DOWNWARD, RIGHTWARD, UPWARD, LEFTWARD };

typedef struct {
    uint8_t columns, rows, entry, exit;
    uint16_t first_chunk;
} Piece;

/* 16 pixels square. For each way, the empty pixels before the ground on each of 16 lines. */
typedef struct __attribute__((aligned(128))) { /* So that finding one takes a shift. */
    uint8_t gaps[4][16], angles[4], is_ledge;
} Block;

extern const Piece pieces[];
extern const uint8_t piece_chunks[];
extern const Size body_sizes[], creature_sizes[];

typedef struct {
    int16_t distance; /* Negative inside the ground. It is 16 or more if there is none near. */
    uint8_t angle, is_ledge;
} Reading;

Reading sense(int16_t x, int16_t y, int way, int layer);

#endif
