/*
 * order_counts.c
 *		Counts which items are met soon after, and soon before, each item.
 *
 * An item's row comes from walking both ways from each moment that has it.  What is
 * met counts by its distance, in moments.  The rest of the same moment is as much
 * before as after.
 */
#include "core/train/order.h"

/* A walk ends after so many moments, or with the moment that brings it to so many items. */
#define WINDOW_MOMENTS 16
#define WINDOW_ITEMS 48
#define WINDOW_DECAY 0.85F

static const float next_weights[WINDOW_MOMENTS + 1] = {0, 1, 0.35F, 0.15F};

/* What each direction adds to the weight by which the first stage proposes an item. */
static const float direction_shares[N_DIRECTIONS] = {1, 0.5F, 0.5F, 0.3F};

typedef struct Cell
{
	float counts[N_DIRECTIONS];
	uint32_t support;
	uint32_t last_user;
} Cell;

typedef struct Counting
{
	const Model *model;
	const Moments *moments;
	uint32_t min_support;
	Cell *cells; /* by thread and item; zero between rows */
} Counting;

static inline void
meet(Cell *cells, RowDraft *draft, Row items, uint32_t user, const float gains[N_DIRECTIONS])
{
	uint32_t n_met = draft->n_met;

	for (uint32_t k = 0; k < items.count; k++)
	{
		Cell *cell = &cells[items.columns[k]];

		draft->met[n_met] = items.columns[k];
		n_met += cell->support == 0;
		cell->support += cell->support == 0 || cell->last_user != user;
		cell->last_user = user;
		for (Direction direction = 0; direction < N_DIRECTIONS; direction++)
			cell->counts[direction] += gains[direction] * items.values[k];
	}
	draft->n_met = n_met;
}

/* A stride of -1 goes forwards in time. */
static inline void
walk(Cell *cells, RowDraft *draft, const Moments *moments, uint32_t from, float share, int stride)
{
	uint32_t user = moments->users[from];
	uint32_t walked = 0;
	float decay = 1;

	for (int distance = 1; distance <= WINDOW_MOMENTS && walked < WINDOW_ITEMS; distance++)
	{
		uint32_t moment = from + (uint32_t) (stride * distance);
		float gains[N_DIRECTIONS] = {0};
		Row items;

		if (moment >= moments->items.n_rows || moments->users[moment] != user)
			return;
		items = matrix_row(&moments->items, moment);
		gains[stride < 0 ? DIRECTION_NEXT : DIRECTION_PREVIOUS] = share * next_weights[distance];
		gains[stride < 0 ? DIRECTION_AFTER : DIRECTION_BEFORE] = share * decay;
		meet(cells, draft, items, user, gains);
		walked += items.count;
		decay *= WINDOW_DECAY;
	}
}

/* Empties the cells into a list of weights. */
static Shortlist
weigh_cells(const Counting *work, Cell *cells, RowDraft *draft, uint32_t item)
{
	const Model *model = work->model;
	Shortlist list = shortlist_in(draft->candidates, ORDER_KEPT, 2 * ORDER_KEPT);
	float scale = order_source_scale(model->item_users[item]);

	while (draft->n_met > 0)
	{
		uint32_t other = draft->met[--draft->n_met];
		Cell cell = cells[other];
		float weight = 0;

		cells[other] = (Cell){0};
		if (other == item || item_is_cold(model, other) || cell.support < work->min_support)
			continue;
		for (Direction direction = 0; direction < N_DIRECTIONS; direction++)
		{
			weight += direction_shares[direction] * cell.counts[direction];
			draft->counts[other][direction] = count_encode(cell.counts[direction]);
		}
		weight *= scale * order_target_scale(model->item_users[other]);
		shortlist_offer(&list, candidate_of(weight, other, 0));
	}
	return list;
}

static Shortlist
count_row(void *argument, RowDraft *draft, uint32_t item, int thread)
{
	const Counting *work = argument;
	const Moments *moments = work->moments;
	Cell *cells = work->cells + (size_t) thread * work->moments->places.n_rows;
	Row places = matrix_row(&work->moments->places, item);

	for (uint32_t k = 0; k < places.count && !item_is_cold(work->model, item); k++)
	{
		uint32_t moment = places.columns[k];
		float share = places.values[k];

		meet(cells, draft, matrix_row(&moments->items, moment), moments->users[moment],
			 (float[N_DIRECTIONS]){[DIRECTION_AFTER] = share, [DIRECTION_BEFORE] = share});
		walk(cells, draft, moments, moment, share, -1);
		walk(cells, draft, moments, moment, share, 1);
	}
	return weigh_cells(work, cells, draft, item);
}

/* A row has no more entries than its item's walks can meet. */
static uint32_t *
find_rooms(Job *job, const Counting *work)
{
	const uint64_t *starts = work->moments->items.starts;
	uint32_t n_moments = work->moments->items.n_rows;
	uint32_t *rooms = NEW(job, uint32_t, work->moments->places.n_rows);

	for (uint32_t item = 0; item < work->moments->places.n_rows && job_poll(job) == JOB_OK; item++)
	{
		Row places = matrix_row(&work->moments->places, item);
		uint64_t room = 0;

		for (uint32_t k = 0; k < places.count && room < ORDER_KEPT; k++)
			room += starts[MIN(places.columns[k] + (WINDOW_MOMENTS + 1UL), n_moments)] -
					starts[places.columns[k] - MIN(places.columns[k], WINDOW_MOMENTS)];
		rooms[item] = item_is_cold(work->model, item) ? 0 : (uint32_t) MIN(room, ORDER_KEPT);
	}
	return rooms;
}

Status
count_order(Job *job, const Model *model, const Moments *moments, uint32_t min_support,
			Order *order)
{
	uint32_t n_items = model->items.count;
	Counting work = {model, moments, min_support, NEW_ZERO_ROWS(job, Cell, job->threads, n_items)};
	uint32_t *rooms = find_rooms(job, &work);

	order_make_rows(job, n_items, rooms, moments->places.starts, count_row, &work, order);
	job_free(job, rooms);
	job_free(job, work.cells);
	return job->status;
}
