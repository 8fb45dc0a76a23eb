/* A frame of play: platforms, enemies, springs, hazards, the clock and the goal. */
#include "game.h"

enum { PLATFORM_REACH = 28, ENEMY_REACH = 15, ENEMY_HEIGHT = 18, HERO_HEIGHT = 24 }; /* pixels */
enum { SPRING_SPEED = 10 * PIXEL, BOUNCE = 4 * PIXEL };

void start_game(Game *game)
{
    for (unsigned byte = 0; byte < sizeof *game; byte++)
        ((uint8_t *)game)[byte] = 0;
    game->x = level.start.x * PIXEL;
    game->y = level.start.y * PIXEL;
    game->grounded = 1;
}

static void ride(Game *game)
{
    const Object *platform = &level.objects[game->riding - 1];
    Point now = object_at(platform, game->frame), before = object_at(platform, game->frame - 1);
    game->x += (now.x - before.x) * PIXEL;
    game->y = now.y * PIXEL;
    if (magnitude(pixels(game->x) - now.x) > PLATFORM_REACH)
        game->riding = 0;
}

static void touch_object(Game *game, int index)
{
    const Object *object = &level.objects[index];
    Point at = object_at(object, game->frame);
    int across = magnitude(pixels(game->x) - at.x), below = pixels(game->y) - at.y;
    if (object->kind >= FERRY) {
        if (game->riding || game->vy < 0 || across > PLATFORM_REACH || below < 0 || below > 10)
            return;
        game->pose = game->grounded ? game->pose : RUNNING;
        game->riding = index + 1;
        game->grounded = 1;
        game->floor = LEDGE;
        game->y = at.y * PIXEL;
        game->vy = 0;
    } else if (across < ENEMY_REACH && below > -ENEMY_HEIGHT && below < HERO_HEIGHT) {
        if (object->kind == SPIKY || game->pose < ROLLING) {
            game->status = DEAD;
            return;
        }
        game->beaten[index >> 3] |= 1 << (index & 7);
        game->popped = index;
        game->popped_at = game->frame;
        game->vy = game->vy > 0 ? -BOUNCE : game->vy;
    }
}

static void touch_cell(Game *game)
{
    int cell = cell_at(pixels(game->x), pixels(game->y) - 4);
    if (cell == SPIKES || cell == POOL_TOP || cell == POOL) {
        game->status = DEAD;
    } else if (cell == SPRING) {
        game->vy = -SPRING_SPEED;
        game->grounded = 0;
        game->pose = RUNNING;
    }
}

void step_game(Game *game, int pad)
{
    if (game->status != PLAYING)
        return;
    game->frame++;
    if (game->riding)
        ride(game);
    steer(game, pad);
    move(game);
    int x = pixels(game->x);
    for (int index = 0; index < level.object_count && level.objects[index].x < x + 32; index++)
        if (level.objects[index].x > x - 160 && !is_beaten(game, index))
            touch_object(game, index);
    touch_cell(game);
    if (x >= level.goal_x)
        game->status = FINISHED;
    else if (game->frame >= TIME_LIMIT)
        game->status = DEAD;
}
