#include "terrain.h"

Level level;
struct Pen pen;

void start_pen(int zone, uint32_t seed)
{
    /* The 68000 has no 32-bit division, but 16 is 1 modulo 5, so the hex digits can be summed. */
    int digits = 0;
    for (uint32_t rest = seed; rest; rest >>= 4)
        digits += rest & 15;
    while (digits >= 5)
        digits -= 5;
    pen.difficulty = digits;

    uint32_t mixed = seed;
    for (int round = 0; round < 4; round++) {
        mixed += 0x9E3779B9u + zone;
        mixed += mixed << 10;
        mixed ^= mixed >> 6;
    }
    pen.random = mixed ? mixed : 1;
    pen.column = 0;
    pen.ground = 22;
    level.object_count = 0;
}

int between(int low, int high)
{
    pen.random ^= pen.random << 13;
    pen.random ^= pen.random >> 17;
    pen.random ^= pen.random << 5;
    /* Two narrow factors: the 68000 has no 32-bit product either. */
    uint8_t share = pen.random >> 24, choices = high - low + 1;
    return low + ((uint16_t)(share * choices) >> 8);
}

void paint(int column, int row, int width, int height, int cell)
{
    for (int x = column; x < column + width; x++)
        for (int y = row; y < row + height; y++)
            level.cells[x][y] = cell;
}

static void lay(int surface, int under)
{
    uint8_t *cells = level.cells[pen.column++];
    for (int row = 0; row < ROWS; row++)
        cells[row] = row < pen.ground ? EMPTY : FILL;
    cells[pen.ground] = surface;
    cells[pen.ground + 1] = under;
}

void flat(int length)
{
    while (length--)
        lay(TOP, FILL);
}

void scenery(int length)
{
    while (length--) {
        flat(1);
        uint8_t *above = &level.cells[pen.column - 1][pen.ground - 1];
        int pick = between(0, 13);
        if (pick < 2) {
            above[0] = pick ? PLANT : STONE;
        } else if (pick == 2) {
            above[0] = above[-1] = STEM;
            above[-2] = CROWN;
        }
    }
}

void climb(int rows, int slope)
{
    while (rows--) {
        pen.ground--;
        if (slope == STEEP) {
            lay(UP, UNDER_UP);
        } else {
            lay(UP_LOW, UNDER_UP_LOW);
            lay(UP_HIGH, FILL);
        }
    }
}

void descend(int rows, int slope)
{
    while (rows--) {
        if (slope == STEEP) {
            lay(DOWN, UNDER_DOWN);
        } else {
            lay(DOWN_HIGH, FILL);
            lay(DOWN_LOW, UNDER_DOWN_LOW);
        }
        pen.ground++;
    }
}

void pool(int length)
{
    pen.ground += 2;
    while (length--) {
        lay(POOL_TOP, POOL);
        paint(pen.column - 1, pen.ground + 1, 1, ROWS - pen.ground - 1, POOL);
    }
    pen.ground -= 2;
}

void reach_rows(int highest, int lowest)
{
    if (pen.ground < highest)
        descend(highest - pen.ground, highest - pen.ground > 4 ? STEEP : GENTLE);
    else if (pen.ground > lowest)
        climb(pen.ground - lowest, GENTLE);
    else
        return;
    scenery(4);
}

void place(int kind, int x, int range)
{
    int phase = between(0, 15) << 4;
    if (level.object_count < MAX_OBJECTS)
        level.objects[level.object_count++] = (Object){x, pen.ground * CELL, range, kind, phase};
}
