#include "builder.h"

enum { EXTRA_ROWS = (GRID_ROWS - ROWS) / 2 };

Builder builder;

void start_building(void)
{
    int wraps = level.style.wraps;
    level.row_mask = wraps ? ROWS - 1 : GRID_ROWS - 1;
    level.wrap_mask = wraps ? LEVEL_HEIGHT - 1 : -1;
    level.water_y = level.style.has_water ? WATER_ROW * CHUNK + 16 : INT16_MAX;
    level.object_count = level.mark_count = 0;
    for (int column = 0; column < MAX_COLUMNS; column++)
        for (int row = 0; row < GRID_ROWS; row++)
            level.grid[column][row] = SOLID;
    builder.column = 1;
    builder.headroom = HEADROOM;
    builder.door_count = builder.gallery_left = 0;
}

int16_t x_of(int right)
{
    return (builder.column + right) * CHUNK + CHUNK / 2;
}

int16_t y_of(int down)
{
    return ((builder.row + down) * CHUNK + FLOOR) & level.wrap_mask;
}

static uint8_t *cell(int right, int down)
{
    return &level.grid[builder.column + right][(builder.row + down) & level.row_mask];
}

/* With its entry's floor at (right, down). */
void put(int right, int down, int name)
{
    const Piece *piece = &pieces[name];
    const uint8_t *chunk = &piece_chunks[piece->first_chunk];
    for (int column = 0; column < piece->columns; column++)
        for (int row = 0; row < piece->rows; row++)
            *cell(right + column, down - piece->entry + row) = *chunk++;
}

void hollow(int right, int from_down, int to_down)
{
    while (from_down <= to_down)
        *cell(right, from_down++) = EMPTY;
}

static void open_above(int right, int down)
{
    hollow(right, level.style.is_roofed ? down - builder.headroom : -builder.row - EXTRA_ROWS,
           down);
}

void add(int kind, int16_t x, int16_t y, int option)
{
    if (level.object_count == MAX_OBJECTS)
        return;
    Object *place = &level.objects[level.object_count++];
    for (; place > level.objects && place[-1].x > x; place--) {
        place->x = place[-1].x;
        place->y = place[-1].y;
        place->kind = place[-1].kind;
        place->option = place[-1].option;
    }
    place->x = x;
    place->y = y;
    place->kind = kind;
    place->option = option;
}

void mark(int16_t x, int16_t y)
{
    Mark *next = &level.marks[level.mark_count++];
    next->x = x;
    next->y = y;
    next->doors = (1 << builder.door_count) - 1;
    next->layer = -1;
}

void add_berries(int right, int down)
{
    int count = 2 + pick(3);
    add(BERRIES, x_of(right), y_of(down) - (pick(3) ? 10 : 64), count);
}

void add_bubbles(int right, int down)
{
    if (is_under_water(down))
        add(BUBBLES, x_of(right), y_of(down), 0);
}

/* Perhaps berries, and perhaps a danger. */
void populate(int right, int down)
{
    int16_t x = x_of(right), y = y_of(down);
    int roll = pick(12 - 2 * builder.difficulty);
    if (roll == 0 || roll == 1)
        add(roll && pick(2) ? SPIKY : WALKER, x, y, 44);
    else if (roll == 2)
        add(FLYER, x, y - 44, 56);
    else if (roll == 3)
        add(SPIKES, x, y, pick(2));
    else if (roll < 7)
        add_berries(right, down);
}

/* A way up by two rows, through a ledge: rungs, or a spring. */
void put_way_up(int right, int down, int has_spring)
{
    put(right, down - 2, LEDGE);
    if (!has_spring) {
        put(right, down, FIRST_RUNG);
        put(right, down - 1, RUNGS);
    } else {
        put(right, down, FLAT);
        put(right, down - 1, EMPTY);
        add(SPRING, x_of(right), y_of(down), 1);
    }
}

/* It runs on over whatever lies below, until the ground rises to meet it. */
static void extend_gallery(int right, int piece_top)
{
    int down = builder.gallery_row - builder.row;
    if (down > -2 || down >= piece_top || down < -6)
        builder.gallery_left = 0;
    if (!builder.gallery_left)
        return;
    builder.gallery_left--;
    hollow(right, down - 1, piece_top);
    int has_gaps = !pick(4);
    put(right, down, has_gaps ? STONE : LEDGE);
    if (!has_gaps)
        pick(2) ? add_berries(right, down) : populate(right, down);
}

void lay(int name)
{
    const Piece *piece = &pieces[name];
    for (int column = 0; column < piece->columns; column++) {
        open_above(column, -piece->entry);
        extend_gallery(column, -piece->entry);
    }
    put(0, 0, name);
    builder.column += piece->columns, builder.row += piece->exit - piece->entry;
}

void lay_flats(int count)
{
    while (count--) {
        int roll = pick(8);
        lay(roll < 2 ? TREE : roll == 2 ? THICKET : FLAT);
    }
}

void lay_lively_flats(int count)
{
    while (count--) {
        populate(0, 0);
        lay_flats(1);
    }
}

/* The wall above it reaches the sky. */
void lay_tunnel(void)
{
    put(0, 0, FLAT);
    builder.column++, builder.gallery_left = 0;
}

/* A pit with no bottom, and `piece` across it. */
void lay_gap(int piece)
{
    hollow(0, 0, ROWS + EXTRA_ROWS - 1 - builder.row);
    lay(piece);
}
