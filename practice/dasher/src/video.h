/* Showing a level and a game on the Mega Drive's video chip. */
#ifndef VIDEO_H
#define VIDEO_H

#include "game.h"

void show_level(int zone, const Game *game);
void show_frame(const Game *game);

#endif
