/*
 * neighbours.c
 *		Scores from the neighbour forms.
 *
 * One item is scored from the votes on it.  A list goes the other way, from
 * each link to the items that it reaches.  Both add in the order of the links,
 * so they agree to the last bit.
 */
#include "core/score/neighbours.h"

#include "core/base/sort.h"

/* Searching beats merging when one row is this many times longer. */
#define LOPSIDED 8

/* Binary searches in flight at once. */
#define SEARCHES 32

/* What a history's rows are fetched ahead by, in rows and in cache lines. */
#define ROWS_AHEAD 2
#define LINES_AHEAD 4

/* With room for at least so many votes; NULL if the job failed. */
static NeighbourScratch *
neighbour_scratch(Scorer *scorer, uint32_t room)
{
	Job *job = scorer->job;
	NeighbourScratch *scratch = scorer->scratch[FORM_NEIGHBOURS];

	if (scratch == NULL)
		scratch = scorer->scratch[FORM_NEIGHBOURS] = NEW_ZERO(job, NeighbourScratch, 1);
	if (scratch != NULL && (scratch->votes == NULL || room > scratch->room))
	{
		job_free(job, scratch->votes);
		job_free(job, scratch->candidates);
		scratch->room = room;
		scratch->votes = NEW(job, Vote, room);
		scratch->candidates = NEW(job, Candidate, room);
	}
	return job_failed(job) ? NULL : scratch;
}

bool
links_create(Job *job, Folded *folded, uint32_t count, uint32_t **voters, float **values)
{
	Row *links = job_alloc(job, sizeof(Row) + count * (sizeof(**voters) + sizeof(**values)), 1);

	if (links == NULL)
		return false;
	*voters = (uint32_t *) (links + 1);
	*values = (float *) (*voters + count);
	*links = (Row){count, *voters, *values};
	folded->state = links;
	return true;
}

/* Under the textbook centerings, the prior is all that a rating is measured from. */
static void
link_own_items(Job *job, Profile *profile, Folded *folded)
{
	uint32_t *items;
	float *residuals;

	if (!links_create(job, folded, profile->count, &items, &residuals))
		return;
	if (folded->signal->neighbours.centering != CENTERING_BASELINE)
		profile->offset = 0;
	for (uint32_t i = 0; i < profile->count; i++)
	{
		items[i] = profile->items[i];
		residuals[i] = profile->values[i] - profile->offset - profile->estimator->prior[items[i]];
	}
}

static void
link_similar_users(Scorer *scorer, const Profile *profile, Folded *folded)
{
	const UserIndex *index = &folded->signal->neighbours.users;
	NeighbourScratch *scratch = neighbour_scratch(scorer, 2 * users_kept(index));
	Shortlist list =
		scratch != NULL ? find_similar_users(scorer, profile, index, scratch) : (Shortlist){0};
	uint64_t *words = NEW(scorer->job, uint64_t, 2 * (size_t) list.count);
	uint32_t *users;
	float *similarities;

	if (!links_create(scorer->job, folded, list.count, &users, &similarities))
		return;
	for (uint32_t i = 0; i < list.count; i++)
		words[i] = SORT_WORD(key_index(list.candidates[i].key), i);
	sort_words(words, words + list.count, list.count);
	for (uint32_t i = 0; i < list.count; i++)
	{
		users[i] = WORD_KEY(words[i]);
		similarities[i] = key_magnitude(list.candidates[WORD_INDEX(words[i])].key);
	}
	job_free(scorer->job, words);
}

static bool
fold_in(Scorer *scorer, Profile *profile, Folded *folded)
{
	const Neighbours *neighbours = &folded->signal->neighbours;

	if (neighbours->form == NEIGHBOURS_ITEM_MEAN)
		link_own_items(scorer->job, profile, folded);
	if (neighbours->form == NEIGHBOURS_USER_MEAN)
		profile->offset = user_offset(scorer->model, neighbours->centering, profile_pairs(profile));
	if (neighbours_are_users(neighbours))
		link_similar_users(scorer, profile, folded);
	return true;
}

static Row
links_of(const Profile *profile, const Folded *folded)
{
	if (folded->signal->neighbours.form == NEIGHBOURS_ITEM_SUM)
		return (Row){profile->count, profile->items, profile->strengths};
	return *(const Row *) folded->state;
}

/* A vote for each column of both rows. */
static uint32_t
match_rows(Row weights, Row values, Vote *votes)
{
	bool few_weights = weights.count < values.count;
	Row shorter = few_weights ? weights : values;
	Row longer = few_weights ? values : weights;
	uint32_t count = 0;

	if (longer.count / LOPSIDED > shorter.count)
	{
		for (uint32_t i = 0; i < shorter.count; i++)
		{
			int64_t found = row_find(longer, shorter.columns[i]);

			if (found >= 0)
				votes[count++] = (Vote){shorter.columns[i], weights.values[few_weights ? i : found],
										values.values[few_weights ? found : i]};
		}
		return count;
	}

	for (size_t i = 0, j = 0; i < weights.count && j < values.count;)
	{
		uint32_t left = weights.columns[i];
		uint32_t right = values.columns[j];

		votes[count] = (Vote){left, weights.values[i], values.values[j]};
		count += left == right;
		i += left <= right;
		j += right <= left;
	}
	return count;
}

/*
 * Looks for the item in the rows of a few of the history's items.  The searches
 * take their steps in turn, so that they wait for memory together.
 */
static uint32_t
search_rows(const Matrix *weights, Row history, uint32_t item, Vote *votes)
{
	uint64_t places[SEARCHES];
	uint32_t lengths[SEARCHES];
	uint32_t longest = 0;
	uint32_t count = 0;

	for (uint32_t i = 0; i < history.count; i++)
	{
		lengths[i] = matrix_row(weights, history.columns[i]).count;
		places[i] = lengths[i] > 0 ? weights->starts[history.columns[i]] : 0;
		longest = MAX(longest, lengths[i]);
	}
	for (; longest > 1; longest -= longest / 2)
		for (uint32_t i = 0; i < history.count; i++)
		{
			uint32_t half = lengths[i] / 2;

			places[i] += half & -(uint32_t) (weights->columns[places[i] + half] <= item);
			lengths[i] -= half;
		}
	for (uint32_t i = 0; i < history.count; i++)
		if (lengths[i] > 0 && weights->columns[places[i]] == item)
			votes[count++] =
				(Vote){history.columns[i], weights->values[places[i]], history.values[i]};
	return count;
}

uint32_t
find_votes(Scorer *scorer, const Matrix *targets, Row links, uint32_t item, const Vote **votes)
{
	NeighbourScratch *scratch = neighbour_scratch(scorer, links.count);
	uint32_t count = 0;

	if (scratch == NULL)
		return 0;
	*votes = scratch->votes;
	for (uint32_t first = 0; first < links.count; first += SEARCHES)
	{
		Row some = {MIN(links.count - first, SEARCHES), links.columns + first,
					links.values + first};

		count += search_rows(targets, some, item, scratch->votes + count);
	}
	return count;
}

/* Keeps the weightiest votes, in their order. */
static void
keep_nearest(NeighbourScratch *scratch, uint32_t count, uint32_t nearest)
{
	Shortlist list = shortlist_in(scratch->candidates, nearest, count);
	uint32_t kept = 0;

	for (uint32_t i = 0; i < count; i++)
		list.candidates[list.count++] = candidate_of(scratch->votes[i].weight, i, 0);
	shortlist_cut(&list);
	for (uint32_t i = 0; i < count; i++)
	{
		Vote vote = scratch->votes[i];

		scratch->votes[kept] = vote;
		kept += candidate_of(vote.weight, i, 0).key >= list.floor;
	}
}

static bool
too_many_votes(const Neighbours *neighbours, uint32_t count)
{
	return neighbours->nearest > 0 && count > neighbours->nearest;
}

/* Points to the votes that count, by rising voter, and returns their number. */
static uint32_t
gather_votes(Scorer *scorer, const Profile *profile, const Folded *folded, uint32_t item,
			 const Vote **votes)
{
	const Neighbours *neighbours = &folded->signal->neighbours;
	const UserIndex *index = &neighbours->users;
	Row links = links_of(profile, folded);
	NeighbourScratch *scratch = neighbour_scratch(scorer, links.count);
	uint32_t count;

	if (scratch == NULL)
		return 0;
	*votes = scratch->votes;
	if (neighbours->form == NEIGHBOURS_ITEM_SUM)
		return find_votes(scorer, &neighbours->items.weights, links, item, votes);
	if (neighbours->form == NEIGHBOURS_ITEM_MEAN)
		count = match_rows(matrix_row(&neighbours->items.weights, item), links, scratch->votes);
	else
	{
		Row users = matrix_row(&index->compared, item);

		users.values = index->votes + index->compared.starts[item];
		count = match_rows(links, users, scratch->votes);
	}

	if (!too_many_votes(neighbours, count))
		return count;
	keep_nearest(scratch, count, neighbours->nearest);
	return neighbours->nearest;
}

static inline void
tally_vote(VoteTally *tally, float weight, float value)
{
	tally->sum += (double) weight * value;
	tally->weight += weight;
	tally->count++;
}

static VoteTally
tally_votes(const Vote *votes, uint32_t count)
{
	VoteTally tally = {0};

	for (uint32_t i = 0; i < count; i++)
		tally_vote(&tally, votes[i].weight, votes[i].value);
	return tally;
}

static double
divisor(const Neighbours *neighbours, const VoteTally *tally)
{
	return neighbours_take_mean(neighbours) && tally->count > 0 ?
			   tally->weight + neighbours->regularization :
			   1;
}

/* Adds the item's score to a sum, as the accumulator would. */
static float
add_votes(Scorer *scorer, const Profile *profile, const Folded *folded, uint32_t item, float sum)
{
	const Neighbours *neighbours = &folded->signal->neighbours;
	const Vote *votes = NULL;
	uint32_t count = gather_votes(scorer, profile, folded, item, &votes);

	if (neighbours_take_mean(neighbours))
	{
		VoteTally tally = tally_votes(votes, count);

		return sum + (float) (tally.sum / divisor(neighbours, &tally));
	}
	for (uint32_t i = 0; i < count; i++)
		sum += votes[i].weight * votes[i].value;
	return sum;
}

static void
score(Scorer *scorer, const Profile *profile, const Folded *folded, uint32_t item, Addends *addends)
{
	addends->neighbours = add_votes(scorer, profile, folded, item, addends->neighbours);
}

static inline void
prefetch_row(Row row)
{
	for (size_t line = 0; line < LINES_AHEAD; line++)
	{
		__builtin_prefetch(row.columns + line * ROW_ALIGNMENT);
		__builtin_prefetch(row.values + line * ROW_ALIGNMENT);
	}
}

void
accumulate_sums(const Matrix *targets, Row links, const Accumulator *accumulator)
{
	Accumulator arrays = *accumulator; /* a copy, which the stores cannot alias */

	for (uint32_t link = 0; link < links.count; link++)
	{
		Row row = matrix_row(targets, links.columns[link]);
		float factor = links.values[link];

		if (link + ROWS_AHEAD < links.count)
			prefetch_row(matrix_row(targets, links.columns[link + ROWS_AHEAD]));
		if (factor == 0)
			continue;
#pragma GCC unroll 4
		for (uint32_t i = 0; i < row.count; i++)
			accumulate_neighbour(&arrays, row.columns[i], factor * row.values[i]);
	}
}

/* Returns how many items were tallied. */
static uint32_t
tally_links(const Neighbours *neighbours, Row links, const NeighbourScratch *scratch)
{
	bool links_weigh = neighbours_are_users(neighbours);
	uint32_t count = 0;

	for (uint32_t link = 0; link < links.count; link++)
	{
		Row row = matrix_row(&neighbours->targets, links.columns[link]);
		float own = links.values[link];

		for (uint32_t i = 0; i < row.count; i++)
		{
			VoteTally *tally = &scratch->tallies[row.columns[i]];

			scratch->tallied[count] = row.columns[i];
			count += tally->count == 0;
			tally_vote(tally, links_weigh ? own : row.values[i], links_weigh ? row.values[i] : own);
		}
	}
	return count;
}

static void
accumulate_means(Scorer *scorer, const Profile *profile, const Folded *folded,
				 Accumulator *accumulator)
{
	const Neighbours *neighbours = &folded->signal->neighbours;
	NeighbourScratch *scratch = neighbour_scratch(scorer, 0);
	uint32_t count;

	if (scratch != NULL && scratch->tallies == NULL)
	{
		scratch->tallies = NEW_ZERO(scorer->job, VoteTally, scorer->model->items.count);
		scratch->tallied = NEW(scorer->job, uint32_t, scorer->model->items.count + 1UL);
	}
	if (scratch == NULL || job_failed(scorer->job))
		return;

	count = tally_links(neighbours, links_of(profile, folded), scratch);
	for (uint32_t i = 0; i < count; i++)
	{
		uint32_t item = scratch->tallied[i];
		VoteTally *tally = &scratch->tallies[item];

		accumulate_neighbour(accumulator, item,
							 too_many_votes(neighbours, tally->count) ?
								 add_votes(scorer, profile, folded, item, 0) :
								 (float) (tally->sum / divisor(neighbours, tally)));
		*tally = (VoteTally){0};
	}
}

static void
propose(Scorer *scorer, const Profile *profile, const Folded *folded, Accumulator *accumulator)
{
	const Neighbours *neighbours = &folded->signal->neighbours;

	accumulator->has_neighbours = true;
	if (neighbours_take_mean(neighbours))
		accumulate_means(scorer, profile, folded, accumulator);
	else
		accumulate_sums(neighbours_are_users(neighbours) ? &neighbours->targets :
														   &neighbours->items.weights,
						links_of(profile, folded), accumulator);
}

/*
 * An explanation names no other user.  A user's vote is split evenly between
 * the items in common, which are what made that user a neighbour.
 */
static void
explain_user_votes(Scorer *scorer, const Profile *profile, const Matrix *targets, const Vote *votes,
				   uint32_t count, double scale, Explanation *explanation)
{
	Row history = profile_pairs(profile);
	Vote *common = NEW(scorer->job, Vote, profile->count);
	double *shares = NEW_ZERO(scorer->job, double, profile->count);

	for (uint32_t i = 0; i < count && shares != NULL; i++)
	{
		uint32_t n_matches = match_rows(history, matrix_row(targets, votes[i].voter), common);
		uint32_t n_common = 0;

		for (uint32_t j = 0; j < n_matches; j++)
			if (!item_is_withheld(scorer->model, common[j].voter))
				common[n_common++] = common[j];
		for (uint32_t j = 0; j < n_common; j++)
			shares[profile_find(profile, common[j].voter)] +=
				scale * votes[i].weight * votes[i].value / n_common;
	}
	for (uint32_t i = 0; i < profile->count && shares != NULL; i++)
		explanation_add(explanation, REASON_ITEM, profile->items[i], shares[i]);
	job_free(scorer->job, shares);
	job_free(scorer->job, common);
}

static void
explain(Scorer *scorer, const Profile *profile, const Folded *folded, uint32_t item,
		Explanation *explanation)
{
	const Neighbours *neighbours = &folded->signal->neighbours;
	const Vote *votes = NULL;
	uint32_t count = gather_votes(scorer, profile, folded, item, &votes);
	VoteTally tally = tally_votes(votes, count);
	double scale = 1 / divisor(neighbours, &tally);

	if (neighbours_are_users(neighbours))
		explain_user_votes(scorer, profile, &neighbours->targets, votes, count, scale, explanation);
	else
		for (uint32_t i = 0; i < count; i++)
			explanation_add(explanation, REASON_ITEM, votes[i].voter,
							scale * votes[i].weight * votes[i].value);
}

const FormScorer neighbours_scorer = {fold_in, propose, score, explain, .accumulates = true};
