/* The status display, and the title card. The card is the window plane, and rises like a blind. */
#include "video.h"

enum { WINDOW_REGISTER = 18, CARD_ROWS = 28, LOWERED_ROWS = 16, LOWERED_FRAMES = 60 };
enum {
    CARD = IN_FRONT | HERO_PALETTE | CARD_TILES,
    TITLE = 2,
    SUBTITLE = TITLE + 2 * TITLE_COLUMNS
};

static struct {
    int16_t score, berries, seconds, next_second;
} shown;

static void write_on_card(int first_tile, int column, int row, int columns)
{
    for (int line = 0; line < 2; line++) {
        seek(WINDOW + ((row + line) * 64 + column) * 2);
        for (int index = 0; index < columns; index++)
            DATA = CARD + first_tile + 2 * index + line;
    }
}

void start_status(int zone, uint32_t seed)
{
    seek(CARD_TILES * 32);
    /* A plain tile in the hero's main colour, and a striped one. */
    for (int line = 0; line < 16; line++)
        DATA_PAIR = line < 8 ? 0x44444444 : line < 12 ? 0xBBBBBBBB : 0x33333333;
    load_tiles(CARD_TILES + TITLE, title_tiles[zone], 2 * TITLE_COLUMNS);
    load_tiles(CARD_TILES + SUBTITLE,
               subtitle_tiles[seed < FIRST_ACT_SEED ? 0 : seed - FIRST_ACT_SEED + 1],
               2 * SUBTITLE_COLUMNS);
    seek(WINDOW);
    for (int row = 0; row < CARD_ROWS; row++)
        for (int pair = 0; pair < 32; pair++)
            DATA_PAIR = row == LOWERED_ROWS - 1 ? (CARD + 1) * 0x10001u : CARD * 0x10001u;
    write_on_card(TITLE, 16, 8, TITLE_COLUMNS);
    write_on_card(SUBTITLE, 16, 11, SUBTITLE_COLUMNS);
    shown.score = -1;
    shown.seconds = 0;
    shown.next_second = 60;
}

/* It covers everything at first, then still hides the hero as play begins, and then it is gone. */
void show_card(const Game *game)
{
    int late = game->frame - level.style.card_frames, rows = CARD_ROWS;
    if (late > LOWERED_FRAMES + LOWERED_ROWS)
        return;
    if (late > 0)
        rows = late < LOWERED_FRAMES ? clamp(rows - late, LOWERED_ROWS, rows)
                                     : LOWERED_ROWS + LOWERED_FRAMES - late;
    set_register(WINDOW_REGISTER, rows && level.style.card_frames ? rows : looks.bar);
}

/* Its last digit is at `x`. */
static void draw_number(uint16_t number, int digits, int16_t x, int16_t y)
{
    for (; number || digits > 0; digits--, x -= 8, number = over(number, 10))
        draw_sprite(PICTURE_DIGIT_0 + modulo(number, 10), x, y, IN_FRONT);
}

static void draw_lines(const Game *game, int lives)
{
    static const uint8_t labels[] = {PICTURE_PTS, PICTURE_TIME, PICTURE_BERRY_0};
    int16_t x = looks.status.x, y = looks.status.y;
    for (int line = 0; line < COUNT(labels); line++) {
        if (!(looks.status_lines >> line & 1))
            continue;
        draw_sprite(labels[line], x + pictures[labels[line]].half_width, y, IN_FRONT);
        if (labels[line] == PICTURE_TIME) {
            draw_number(over(shown.seconds, 60), 1, x + 44, y);
            draw_sprite(PICTURE_COLON, x + 52, y, IN_FRONT);
            draw_number(modulo(shown.seconds, 60), 2, x + 68, y);
        } else {
            draw_number(line ? game->hero.berries : game->score, 1, x + 68, y);
        }
        x += looks.status_step.x, y += looks.status_step.y;
    }
    draw_sprite(PICTURE_ICON, looks.icon.x, looks.icon.y, IN_FRONT);
    draw_number(lives, 1, looks.icon.x + 15, looks.icon.y + 1);
}

void draw_status(const Game *game, int lives)
{
    int ticks = (int16_t)game->frame == shown.next_second;
    int has_changed = ticks || shown.score != game->score || shown.berries != game->hero.berries;
    clear_sprites(has_changed);
    if (!has_changed)
        return;
    if (ticks)
        shown.seconds++, shown.next_second += 60;
    shown.score = game->score, shown.berries = game->hero.berries;
    draw_lines(game, lives);
    keep_sprites();
}
