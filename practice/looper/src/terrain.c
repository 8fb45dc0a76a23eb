#include "terrain.h"

#include "shape_tables.h" /* Written by shapes.py. */

Level level;

static ALWAYS_INLINE const Block *block_at(int16_t x, int16_t y, int16_t layer)
{
    int16_t chunk =
        (&level.grid[0][0])[(int16_t)((x >> 2 & -GRID_ROWS) | (y >> 7 & level.row_mask))];
    if (chunk == EMPTY)
        return blocks;
    int16_t index = chunk << 7 | (y & 0x70) | (x >> 3 & 14) | layer;
    return (const Block *)((const uint8_t *)blocks +
                           (int16_t)((&chunk_blocks[0][0][0])[index] << 7));
}

/* It looks in its own block, and then one further if that is empty, or one back if it is full. */
static ALWAYS_INLINE Reading sense_one_way(int16_t x, int16_t y, int way, int16_t layer)
{
    int16_t line = (way & 1 ? y : x) & 15, depth = (way & 1 ? x : y) & 15, step = 16;
    if (way >= UPWARD)
        depth = 15 - depth, step = -16;
    const Block *block = block_at(x, y, layer);
    int16_t gap = block->gaps[way][line];
    if (gap == 0 || gap == 16) {
        if (gap == 0)
            step = -step;
        const Block *next = way & 1 ? block_at(x + step, y, layer) : block_at(x, y + step, layer);
        int16_t next_gap = next->gaps[way][line];
        if (next_gap < 16)
            block = next, gap = gap ? next_gap + 16 : next_gap - 16;
        else if (gap)
            gap = 32;
    }
    return (Reading){gap - depth - 1, block->angles[way], block->is_ledge};
}

/* In a copy for each way, the tests of `way` are compiled out. */
ALWAYS_INLINE Reading sense(int16_t x, int16_t y, int way, int layer)
{
    return way == DOWNWARD    ? sense_one_way(x, y, DOWNWARD, layer)
           : way == RIGHTWARD ? sense_one_way(x, y, RIGHTWARD, layer)
           : way == UPWARD    ? sense_one_way(x, y, UPWARD, layer)
                              : sense_one_way(x, y, LEFTWARD, layer);
}
