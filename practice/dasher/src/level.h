/* A level: a grid of 16-pixel cells and a few moving objects, made from a zone and a seed. */
#ifndef LEVEL_H
#define LEVEL_H

#include <stdint.h>

enum { CELL = 16, ROWS = 32, MAX_COLUMNS = 832, MAX_OBJECTS = 64 };
enum { MEADOW, DUNE, CAVERN, FOUNDRY, GLACIER, SKYLINE, ZONES };

/* The order matters: from LEDGE on a cell is a floor, and from TOP on it is a wall too. */
enum {
    EMPTY, PLANT, STONE, STEM, CROWN, POLE, FLAG, SPRING, SPIKES, POOL_TOP, POOL,
    LEDGE, /* Solid from above only. */
    UP, DOWN, UP_LOW, UP_HIGH, DOWN_HIGH, DOWN_LOW, /* 45 degrees, then half as steep. */
    TOP, FILL, BLOCK, UNDER_UP, UNDER_DOWN, UNDER_UP_LOW, UNDER_DOWN_LOW,
    CELL_KINDS
};

enum { WALKER, SPIKY, FERRY, LIFT };

/* It shuttles over `range` pixels, a power of two: upward from (x, y) for a lift, else right. */
typedef struct {
    int16_t x, y, range;
    uint8_t kind, phase;
} Object;

typedef struct {
    int16_t x, y;
} Point;

typedef struct {
    uint8_t cells[MAX_COLUMNS][ROWS];
    Object objects[MAX_OBJECTS];
    int16_t object_count, columns, goal_x;
    Point start;
} Level;

extern Level level;

/* The difficulty, from 0 to 4, is the seed modulo 5. */
void generate_level(int zone, uint32_t seed);

/* The top and bottom rows go on for ever, so that a wall to the sky cannot be jumped. */
static inline int cell_at(int x, int y)
{
    return level.cells[x >> 4][y < 0 ? 0 : y >= ROWS * CELL ? ROWS - 1 : y >> 4];
}

/* The middle of an enemy's feet, or of a platform's top. It depends on the time alone. */
static inline Point object_at(const Object *object, int frame)
{
    int along = ((object->kind < FERRY ? frame >> 1 : frame) + object->phase) & (2 * object->range - 1);
    if (along > object->range)
        along = 2 * object->range - along;
    if (object->kind == LIFT)
        return (Point){object->x, object->y - along};
    return (Point){object->x + along, object->y};
}

#endif
