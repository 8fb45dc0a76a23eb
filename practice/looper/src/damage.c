/* Hits, the berries that they scatter, water and breath, and dying. */
#include "game.h"

enum { KNOCK_BACK = 2 * PIXEL, KNOCK_UP = 4 * PIXEL, DEATH_LEAP = 7 * PIXEL };
enum { BERRY_GRAVITY = 24, UNTOUCHABLE_FRAMES = 64, FASTEST_BERRY = 8 * PIXEL };

/* In rings of 16, the outer at 4 pixels a frame and the inner at 2, filled from the top down. */
static void scatter(Game *game)
{
    Hero *hero = &game->hero;
    game->scatter_origin = (Point){pixels(hero->x), pixels(hero->y)};
    game->scatter_count = clamp(hero->berries, 0, MAX_SCATTERED);
    game->scatter_age = hero->berries = 0;
    for (int index = 0; index < game->scatter_count; index++) {
        int16_t speed = index < 16 ? 4 * PIXEL : 2 * PIXEL;
        uint8_t angle = toward(-(index & 1), 8 + (index & 14) * 8);
        game->scattered[index] =
            (Scattered){0, 0, times_sine(speed, angle), -times_cosine(speed, angle)};
    }
}

void kill(Game *game)
{
    game->hero.pose = HURT;
    game->hero.blinking = game->scatter_count = 0;
    launch(&game->hero, 0, -DEATH_LEAP);
    game->status = DYING;
}

/* `away` has the sign of the side to which he is thrown. */
void hurt(Game *game, int16_t away)
{
    Hero *hero = &game->hero;
    if (hero->blinking || hero->pose == HURT)
        return;
    if (!hero->berries) {
        kill(game);
        return;
    }
    scatter(game);
    set_pose(hero, HURT);
    launch(hero, toward(away, KNOCK_BACK >> hero->is_wet), -(KNOCK_UP >> hero->is_wet));
}

NEVER_INLINE void step_scattered(Game *game)
{
    Hero *hero = &game->hero;
    if (++game->scatter_age >= SCATTER_FRAMES)
        game->scatter_count = 0;
    Point origin = game->scatter_origin;
    int16_t hero_x = pixels(hero->x) - origin.x, hero_y = wrapped(pixels(hero->y) - origin.y);
    for (int index = game->scatter_count; index--;) {
        Scattered *berry = &game->scattered[index];
        berry->x += berry->vx >> 4, berry->y += berry->vy >> 4;
        berry->vy = clamp(berry->vy + BERRY_GRAVITY, -FASTEST_BERRY, FASTEST_BERRY);
        int16_t x = berry->x >> 4, y = berry->y >> 4;
        int is_picked = game->scatter_age >= UNTOUCHABLE_FRAMES && magnitude(x - hero_x) < 16 &&
                        magnitude(y - hero_y) < 24;
        if (is_picked || y > CHUNK * 4 || origin.x + x < CHUNK || origin.x + x > level.right_edge) {
            hero->berries += is_picked;
            *berry = game->scattered[--game->scatter_count];
        } else if (berry->vy > 0 && !((game->scatter_age + index) & 3)) {
            int16_t distance = sense(origin.x + x, origin.y + y + 8, DOWNWARD, 0).distance;
            if (distance < 0 && distance > -24)
                berry->y += distance * 16, berry->vy = (berry->vy >> 2) - berry->vy;
        }
    }
}

void step_water(Game *game)
{
    Hero *hero = &game->hero;
    int is_wet = pixels(hero->y) > level.water_y;
    if (is_wet && !hero->is_wet) {
        hero->vx >>= 1;
        hero->ground_speed >>= 1;
        hero->vy >>= 2;
    }
    if (!is_wet && hero->is_wet)
        hero->vy = clamp(hero->vy * 2, -FASTEST, FASTEST);
    hero->is_wet = is_wet;
    hero->breath = is_wet ? hero->breath - 1 : BREATH_FRAMES;
    if (!hero->breath)
        kill(game);
}
