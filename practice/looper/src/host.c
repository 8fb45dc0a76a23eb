/* The rules as a shared library, so that the search can step many saved games at once. */
#include "game.h"

/* search.py reads the fields before `game`. */
typedef struct {
    int64_t place, key; /* Where the hero is, and that with how he moves. */
    int32_t progress;   /* Along the level's marks. */
    uint16_t frame, status, mark;
    Game game;
} Saved;

const int saved_size = sizeof(Saved), game_offset = __builtin_offsetof(Saved, game);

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
    if (across < 32 && down < 0 && down > -160 && saved->game.doors == mark->doors)
        saved->mark++;
    else
        saved->progress = (saved->mark << 16) - across - magnitude(down + 16) / 2;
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
        saved->frame = game->frame, saved->status = game->status;
        saved->place = saved->mark << 20 | (hero->x >> 21) << 10 | (hero->y >> 21 & 1023);
        int motion = (hero->vx >> 7 & 127) << 20 | (hero->vy >> 9 & 31) << 15 | hero->pose << 12 |
                     (hero->charge >> 9) << 8 | (hero->held >> 4) << 7 | hero->faces_left << 6 |
                     hero->layer << 5 | !!hero->berries << 4 | !!hero->riding << 3 | hero->breath >> 9;
        saved->key = saved->place << 27 | motion;
    }
}
