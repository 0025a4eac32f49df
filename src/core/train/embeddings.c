/*
 * embeddings.c
 *		Centres and rounds the catalogue's embeddings, and sorts them into cells.
 *
 * The cells come from spherical k-means on an even sample.
 */
#include "core/base/parallel.h"
#include "core/kernels/basic.h"
#include "core/train/trainers.h"

/* So few items are searched whole. */
#define ITEMS_IN_ONE_CELL 1024
#define SAMPLE_PER_CELL 48
#define ROUNDS 5
#define PRODUCTS_PER_CHUNK 20000000

typedef struct Clustering
{
	const Catalogue *catalogue;
	Embeddings *embeddings;
	const uint32_t *items; /* those that have a vector */
	size_t n_items;
	size_t count; /* of the sample */
} Clustering;

static uint32_t
sampled_item(const Clustering *work, size_t k)
{
	return work->items[k * work->n_items / work->count];
}

/* The mean of n unit vectors has a square length of 1 / n by chance, and that much is left in. */
static void
fit_mean(Job *job, const Clustering *work)
{
	size_t width = PADDED(work->catalogue->embedding_size);
	double sums[MAX_EMBEDDING_SIZE] = {0};
	double n = (double) work->n_items;
	double squares = 0;

	for (size_t k = 0; k < work->n_items && !job_stops_at(job, k * 64); k++)
		for (size_t i = 0; i < width; i++)
			sums[i] += work->catalogue->embeddings[work->items[k] * width + i];
	for (size_t i = 0; i < width; i++)
		squares += sums[i] * sums[i];
	for (size_t i = 0; i < width; i++)
		work->embeddings->mean[i] = squares > n ? (float) (sums[i] / n * (1 - n / squares)) : 0;
}

static void
encode_items(void *argument, size_t begin, size_t end, int thread)
{
	const Clustering *work = argument;
	const CodeTable *table = &work->embeddings->items;
	uint32_t size = work->catalogue->embedding_size;

	for (size_t item = begin; item < end; item++)
		table->steps[item] =
			embedding_encode(work->embeddings, work->catalogue->embeddings + item * PADDED(size),
							 size, (int8_t *) table->codes + item * table->width);
}

static void
assign_items(void *argument, size_t begin, size_t end, int thread)
{
	const Clustering *work = argument;
	const Embeddings *embeddings = work->embeddings;
	float cosines[MAX_CELLS];

	for (size_t k = begin; k < end; k++)
	{
		uint32_t item = sampled_item(work, k);
		uint32_t best = 0;

		centroid_cosines(embeddings, table_row(&embeddings->items, item), cosines);
		for (uint32_t cell = 1; cell < embeddings->n_cells; cell++)
			best = cosines[cell] > cosines[best] ? cell : best;
		embeddings->cells[item] = best;
	}
}

static void
assign_sample(Job *job, Clustering *work, size_t count)
{
	size_t products = (work->embeddings->n_cells + 1UL) * (work->embeddings->items.width + 1UL);

	work->count = MIN(count, work->n_items);
	parallel_for(job, work->count, PRODUCTS_PER_CHUNK / products + 1, assign_items, work);
}

/* Moves each centroid to the mean of its part of the sample. */
static void
move_centroids(Job *job, const Clustering *work)
{
	const Embeddings *embeddings = work->embeddings;
	const CodeTable *centroids = &embeddings->centroids;
	size_t width = centroids->width;
	float *sums = NEW_ZERO_ROWS(job, float, embeddings->n_cells, width);

	for (size_t k = 0; k < work->count && job_poll(job) == JOB_OK; k++)
	{
		uint32_t item = sampled_item(work, k);

		add_coded(sums + embeddings->cells[item] * width, table_row(&embeddings->items, item),
				  width, 1);
	}
	for (size_t cell = 0; cell < embeddings->n_cells && !job_failed(job); cell++)
		centroids->steps[cell] =
			round_direction(sums + cell * width, width, (int8_t *) centroids->codes + cell * width)
				.step;
	job_free(job, sums);
}

static void
fit_cells(Job *job, Clustering *work)
{
	const Embeddings *embeddings = work->embeddings;

	work->count = embeddings->n_cells;
	for (uint32_t cell = 0; cell < embeddings->n_cells; cell++)
		embeddings->cells[sampled_item(work, cell)] = cell;
	move_centroids(job, work);
	for (int round = 0; round < ROUNDS; round++)
	{
		assign_sample(job, work, (size_t) embeddings->n_cells * SAMPLE_PER_CELL);
		move_centroids(job, work);
	}
	assign_sample(job, work, work->n_items);
}

static CodeTable
table_create(Job *job, uint32_t n_rows, uint32_t width)
{
	return (CodeTable){width, NEW_ROWS(job, char, n_rows, width), NEW(job, float, n_rows)};
}

Status
fit_embeddings(Job *job, const Catalogue *catalogue, Content *content)
{
	uint32_t n_items = catalogue->counts.n_rows;
	uint32_t padded = PADDED(catalogue->embedding_size);
	uint32_t width = ROUND_UP(padded, CODES_ALIGNMENT);
	uint32_t *items = width > 0 ? NEW(job, uint32_t, n_items) : NULL;
	Clustering work = {catalogue, &content->embeddings, items};
	uint32_t n_cells;

	for (size_t item = 0; items != NULL && item < n_items && !job_stops_at(job, item * 64); item++)
	{
		const float *given = catalogue->embeddings + item * padded;

		items[work.n_items] = (uint32_t) item;
		work.n_items += basic_kernels()->dot(given, given, padded) > 0;
	}
	if (work.n_items == 0)
		return job->status;

	n_cells = work.n_items <= ITEMS_IN_ONE_CELL ?
				  1 :
				  (uint32_t) MIN(sqrt((double) work.n_items), MAX_CELLS);
	content->embedding_size = catalogue->embedding_size;
	content->embeddings =
		(Embeddings){NEW_ZERO(job, float, width), table_create(job, n_items, width), n_cells,
					 table_create(job, n_cells, width), NEW_ZERO(job, uint32_t, n_items)};
	if (job_failed(job))
		return job->status;
	fit_mean(job, &work);
	if (parallel_for(job, n_items, PRODUCTS_PER_CHUNK / 16 / width, encode_items, &work) == JOB_OK)
		fit_cells(job, &work);
	job_free(job, items);
	return job->status;
}
