/* The rules as a shared library, so that the search can step many saved games at once. */
#include "game.h"

const int game_size = sizeof(Game);

/* A step is four frames, of which the first may still hold the previous step's pad. */
void step_games(Game *games, const uint8_t *pads, int count, int sticky)
{
    for (int index = 0; index < count; index++)
        for (int frame = 0; frame < 4; frame++)
            step_game(&games[index], frame == 0 && sticky ? games[index].held : pads[index]);
}
