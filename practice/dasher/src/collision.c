/* Moving the hero through the cells. Distances here are whole pixels. */
#include "game.h"

enum {
    HALF_WIDTH = 7, KNEE = 13, SHOULDER = 24, HEAD = 27,
    STEP_UP = 17,  /* How far into a floor the feet can be, and still be lifted onto it. */
    STEP_DOWN = 7, /* How far a floor can drop away under a grounded hero, who stays on it. */
};

static int is_wall(int x, int y)
{
    return cell_at(x, y) >= TOP;
}

/* From the top of the cell down to its surface, `x` pixels in. */
static int depth(int cell, int x)
{
    switch (cell) {
    case UP: return 15 - x;
    case DOWN: return x;
    case UP_LOW: return 15 - (x >> 1);
    case UP_HIGH: return 7 - (x >> 1);
    case DOWN_HIGH: return x >> 1;
    case DOWN_LOW: return 8 + (x >> 1);
    default: return 0;
    }
}

static void meet_walls(Game *game)
{
    int x = pixels(game->x), y = pixels(game->y), right = x + HALF_WIDTH, left = x - HALF_WIDTH;
    if (is_wall(right, y - KNEE) || is_wall(right, y - SHOULDER)) {
        game->x = ((right & ~15) - HALF_WIDTH) * PIXEL - 1;
        game->vx = game->vx > 0 ? 0 : game->vx;
    } else if (is_wall(left, y - KNEE) || is_wall(left, y - SHOULDER)) {
        game->x = ((left & ~15) + CELL + HALF_WIDTH) * PIXEL;
        game->vx = game->vx < 0 ? 0 : game->vx;
    }
}

static void land(Game *game, int cell, int surface)
{
    if (!game->grounded) {
        if ((cell == UP && game->vx > 0) || (cell == DOWN && game->vx < 0))
            game->vx >>= 2;
        game->pose = RUNNING;
    }
    game->y = surface * PIXEL;
    game->vy = 0;
    game->grounded = 1;
    game->floor = cell;
}

static void meet_floor(Game *game, int y_before)
{
    int x = pixels(game->x), y = pixels(game->y), lowest = game->grounded ? y + STEP_DOWN : y;
    for (int top = (y - STEP_UP) & ~15; top <= lowest; top += CELL) {
        int cell = cell_at(x, top), surface = top + depth(cell, x & 15);
        if (cell < LEDGE || surface > lowest || surface < (cell == LEDGE ? y_before : y - STEP_UP))
            continue;
        if (game->vy >= 0 || (cell > LEDGE && cell < TOP && surface < y))
            land(game, cell, surface);
        return;
    }
    game->grounded = 0;
    game->floor = EMPTY;
}

/* In two halves: neither is as long as HALF_WIDTH, so the hero's middle never enters a wall. */
void move(Game *game)
{
    for (int half = 0; half < 2; half++) {
        game->x += game->vx >> 1;
        meet_walls(game);
        if (game->riding)
            continue;
        int y_before = pixels(game->y);
        game->y += game->vy >> 1;
        int head = pixels(game->y) - HEAD;
        if (game->vy < 0 && is_wall(pixels(game->x), head)) {
            game->y = ((head & ~15) + CELL + HEAD) * PIXEL;
            game->vy = 0;
        }
        meet_floor(game, y_before);
    }
}
