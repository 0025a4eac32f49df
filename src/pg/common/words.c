/*
 * words.c
 *		Lists of C strings, for messages and queries.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/varlena.h"

#include "pg/common/words.h"

/* What other libraries call our options and algorithms. */
static const char *const synonyms[][2] = {
	{"rank", "factors"},		  {"n_factors", "factors"},	  {"no_components", "factors"},
	{"epochs", "iterations"},	  {"n_epochs", "iterations"}, {"max_iter", "iterations"},
	{"lambda", "regularization"}, {"reg", "regularization"},  {"k", "neighbors"},
	{"random_state", "seed"},	  {"metric", "similarity"},	  {"implicit", "events"},
	{"explicit", "rating"},		  {"weight", "events"},		  {"knn", "item_knn"},
	{"svd", "pure_svd"},
};

/* The candidate that looks most like a misspelt word, or NULL if none does. */
static const char *
closest_word(const char *word, const List *candidates)
{
	int length = (int) strlen(word);
	char *lower;
	const char *closest = NULL;
	int least = Max(length / 3, 1) + 1;
	ListCell *cell;

	if (length >= NAMEDATALEN)
		return NULL;
	lower = asc_tolower(word, length);
	foreach(cell, candidates)
	{
		const char *candidate = lfirst(cell);
		int distance =
			varstr_levenshtein(lower, length, candidate, (int) strlen(candidate), 1, 1, 1, true);

		/* An abbreviation is a near miss, however much it leaves out. */
		if (length >= 3 && strncmp(candidate, lower, length) == 0)
			distance = Min(distance, 1);
		for (size_t i = 0; i < lengthof(synonyms); i++)
			if (strcmp(lower, synonyms[i][0]) == 0 && strcmp(candidate, synonyms[i][1]) == 0)
				return candidate;
		if (distance <= least && (closest == NULL || distance < least))
		{
			closest = candidate;
			least = distance;
		}
	}
	return closest;
}

bool
has_word(const List *words, const char *word)
{
	ListCell *cell;

	foreach(cell, words)
		if (strcmp(lfirst(cell), word) == 0)
			return true;
	return false;
}

char *
join_words(const List *words, const char *separator)
{
	StringInfoData joined;
	ListCell *cell;

	initStringInfo(&joined);
	foreach(cell, words)
		appendStringInfo(&joined, "%s%s", foreach_current_index(cell) > 0 ? separator : "",
						 (const char *) lfirst(cell));
	return joined.data;
}

char *
join_identifiers(const List *names, const char *separator)
{
	List *quoted = NIL;
	ListCell *cell;

	foreach(cell, names)
		quoted = lappend(quoted, unconstify(char *, quote_identifier(lfirst(cell))));
	return join_words(quoted, separator);
}

int
hint_at_word(const char *word, const List *words)
{
	const char *closest = word != NULL ? closest_word(word, words) : NULL;

	if (closest != NULL)
		return errhint("Perhaps you meant \"%s\".", closest);
	return errhint("Choose from: %s.", join_words(words, ", "));
}
