/* A pen that lays a level down from left to right, and the generator's random numbers. */
#ifndef TERRAIN_H
#define TERRAIN_H

#include "level.h"

enum { HIGHEST = 8, LOWEST = 26 }; /* The rows that the ground stays between. */
enum { GENTLE, STEEP };

extern struct Pen {
    int column; /* The next to be laid. */
    int ground; /* The row of its top cell. */
    int difficulty;
    uint32_t random;
} pen;

void start_pen(int zone, uint32_t seed);

/* From `low` to `high`, both included. C leaves the order of two calls in one expression open,
   and the ROM and the search are built by different compilers: make one call a statement. */
int between(int low, int high);

void flat(int length);
void scenery(int length); /* Flat, with plants and stones. */
void climb(int rows, int slope);
void descend(int rows, int slope);
void pool(int length);
void reach_rows(int highest, int lowest); /* Slopes until the ground is between these. */
void paint(int column, int row, int width, int height, int cell);
void place(int kind, int x, int range); /* An object at the ground's height. */

#endif
