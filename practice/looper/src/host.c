/* The rules as a shared library, so that the search can step many saved games at once. */
#include "game.h"

enum { SHORT_OF_BREATH = 900 }; /* From here on, a bubble is worth more than a lead. */

/* search.py reads the fields before `game`. */
typedef struct {
    uint64_t place, key; /* Roughly where the hero is and how fast, and that in more detail. */
    int32_t progress;   /* Along the level's marks. */
    uint16_t frame, status, grounded, mark;
    Game game;
} Saved;

const int saved_size = sizeof(Saved);

void start_saved(Saved *saved)
{
    start_game(&saved->game);
    step_game(&saved->game, 0); /* A reset runs one frame. */
}

static void follow_marks(Saved *saved)
{
    const Hero *hero = &saved->game.hero;
    const Mark *mark = &level.marks[saved->mark];
    int across = magnitude(pixels(hero->x) - mark->x), down = wrapped(pixels(hero->y) - mark->y);
    int speed = magnitude(hero->grounded ? hero->ground_speed : hero->vx);
    int is_there = mark->layer >= 0 ? hero->layer == mark->layer : down < 0 && down > -160;
    if (across < 32 && is_there && !(mark->doors & ~saved->game.doors))
        saved->mark++;
    else
        saved->progress = (saved->mark << 16) - across - magnitude(down + 16) / 2 + speed / 32 -
                          2 * clamp(SHORT_OF_BREATH - hero->breath, 0, SHORT_OF_BREATH);
}

/* A step is four frames, of which the first may still hold the previous step's pad. */
void step_games(Saved *saved, const uint8_t *pads, int count, int sticky)
{
    for (; count--; saved++, pads++) {
        Game *game = &saved->game;
        const Hero *hero = &game->hero;
        for (int frame = 0; frame < 4; frame++) {
            step_game(game, frame == 0 && sticky ? hero->held : *pads);
            follow_marks(saved);
        }
        saved->frame = game->frame;
        saved->status = game->status;
        saved->grounded = hero->grounded;
        int speed = hero->grounded ? hero->ground_speed : hero->vx;
        saved->place = ((saved->mark * 512 + (hero->x >> 21)) * 64 + (hero->y >> 21 & 63)) * 8 +
                       clamp(speed / (2 * PIXEL), -3, 3) + 3;
        const int details[] = {
            speed >> 7,      hero->vy >> 9,     hero->pose,    hero->charge >> 9,
            hero->held >> 4, hero->faces_left,  hero->layer,   !hero->berries,
            !hero->riding,   hero->breath >> 9, hero->x >> 20, hero->y >> 20,
        };
        saved->key = saved->place;
        for (int index = 0; index < COUNT(details); index++)
            saved->key = saved->key * 1000003 + details[index];
    }
}
