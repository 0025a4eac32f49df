/*
 * description.h
 *		From what a catalogue says of items to their content vectors.
 *
 * Training and items that were added afterwards take the same steps.
 */
#ifndef RECSYS_DESCRIPTION_H
#define RECSYS_DESCRIPTION_H

#include "core/model/content.h"

/* A unit row, or an empty one, for each item of a catalogue over the content's terms. */
extern Status describe_items(Job *job, const Content *content, const Catalogue *catalogue,
							 Matrix *descriptions);

/* Their vectors under latent semantic analysis. */
extern Status project_descriptions(Job *job, const Content *content, const Matrix *descriptions,
								   Matrix *vectors);

/* Fills latent, and returns the factor that makes it the item's vector. */
extern float project_description(const Content *content, Row description, float *latent);

/* What a model makes of an item's rows in the catalogue. */
typedef struct Description
{
	Row vector;
	Coded embedding;
	Row analogues;
} Description;

/*
 * The descriptions of newcomers, which are items that the model has never seen.  They
 * are numbered after the model's items.  A number beyond the count has none.
 */
typedef struct Newcomers
{
	uint32_t count;
	const Description **descriptions; /* NULL for one that has none */
} Newcomers;

/* Both steps, as far as the content asks for them. */
extern Status vectorise_items(Job *job, const Content *content, const Catalogue *catalogue,
							  Matrix *vectors);

#endif
