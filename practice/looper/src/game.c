#include "game.h"

enum { DEATH_DEPTH = 256 };

void start_game(Game *game)
{
    for (unsigned index = 0; index < sizeof *game; index++)
        ((uint8_t *)game)[index] = 0;
    Point start = {level.start.x, level.start.y - level.style.standing.half_height - 1};
    shift(&game->hero, start.x, start.y);
    game->hero.grounded = 1, game->hero.breath = BREATH_FRAMES;
    game->camera.x = clamp(start.x - level.style.camera_right, CHUNK, start.x);
    game->camera.y = start.y - level.style.camera_row;
}

/* He falls through everything, and the life is lost only well below the camera's lower limit. */
static void fall_dead(Game *game)
{
    Hero *hero = &game->hero;
    hero->y += (uint32_t)hero->vy << 8;
    hero->vy += 56;
    int16_t y = pixels(hero->y);
    if (level.style.wraps ? wrapped(y - game->camera.y) > SCREEN_HEIGHT + DEATH_DEPTH
                          : y > LEVEL_HEIGHT + DEATH_DEPTH)
        game->status = DEAD;
}

void step_game(Game *game, int pad)
{
    Hero *hero = &game->hero;
    if (game->status == DYING)
        fall_dead(game);
    if (game->status != PLAYING)
        return;
    steer(game, game->frame < level.style.card_frames ? 0 : pad);
    hero->held = pad;
    move(hero);
    if (hero->blinking)
        hero->blinking--;
    if (level.style.has_water)
        step_water(game);
    step_objects(game);
    if (game->scatter_count)
        step_scattered(game);
    step_camera(game);
    if (++game->frame == TIME_LIMIT || (!level.style.wraps && pixels(hero->y) > LEVEL_HEIGHT))
        kill(game);
    if (pixels(hero->x) >= level.goal_x)
        game->status = FINISHED;
}
