/* The camera is one of the rules, because an object's timer starts when the camera nears it. */
#include "game.h"

enum { SLOW_PAN = 6, FAST_PAN = 16, FAST_HERO = 8 * PIXEL };
enum { CROUCH_WAIT = 120, CROUCH_PAN = 2, HIGHEST_ROW = 8 };

/* How far `value` lies outside a range. */
static int16_t excess(int16_t value, int16_t low, int16_t high)
{
    return value - clamp(value, low, high);
}

void step_camera(Game *game)
{
    const Style *style = &level.style;
    Hero *hero = &game->hero;
    int16_t limit = FAST_PAN, column = pixels(hero->x) - game->camera.x;
    if (game->camera_lag)
        game->camera_lag--, limit = SLOW_PAN;
    int16_t pan = clamp(excess(column, style->camera_left, style->camera_right), -limit, limit);
    game->camera.x = clamp(game->camera.x + pan, CHUNK, level.right_edge - SCREEN_WIDTH);

    /* Where crouching may be the start of a spin dash, the camera waits before it looks down. */
    hero->crouching =
        hero->pose == CROUCHING ? hero->crouching + (hero->crouching <= CROUCH_WAIT) : 0;
    int looks_down = hero->crouching > (style->has_spin_dash ? CROUCH_WAIT : 0);
    game->camera_drop = clamp(game->camera_drop + (looks_down ? CROUCH_PAN : -CROUCH_PAN), 0,
                              style->camera_row - HIGHEST_ROW);

    int16_t y = pixels(hero->y) + size_of(hero)->half_height - style->standing.half_height;
    int16_t row = wrapped(y - game->camera.y) + game->camera_drop - style->camera_row;
    int16_t slack = hero->grounded ? 0 : style->camera_slack;
    limit = hero->grounded && magnitude(hero->ground_speed) < FAST_HERO ? SLOW_PAN : FAST_PAN;
    y = game->camera.y + clamp(excess(row, -slack, slack), -limit, limit);
    game->camera.y =
        style->wraps ? y & (LEVEL_HEIGHT - 1) : clamp(y, 0, LEVEL_HEIGHT - SCREEN_HEIGHT);
}
