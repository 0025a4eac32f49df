/*
 * estimator.h
 *		A list of signals, and the formula that adds them up for an item j:
 *
 *		link(offset + prior_weight * prior_j
 *			 + multiplier_j * max(p_j, 0) + min(p_j, 0)
 *			 + content_weight * content_j + repeat_weight * own_counts_j)
 *
 * p is the sum of the factor, neighbour and order signals, and the offset is the
 * user's.  A ranker's weights follow the length of the history: see evidence.h.
 */
#ifndef RECSYS_ESTIMATOR_H
#define RECSYS_ESTIMATOR_H

#include "core/model/factors.h"
#include "core/model/neighbours.h"
#include "core/model/order.h"

/*
 * The table of forms: the number, which is stored, the name, and the data of a
 * signal.  NAME_storage in model/NAME.c has a form's bytes, and NAME_scorer in
 * score/NAME.c its scores.  Content and repeats have no data or bytes:
 * they draw on the model and the history, and every estimator has them.
 */
#define FORMS(FORM) \
	FORM(FORM_FACTORS, factors, Factors) \
	FORM(FORM_NEIGHBOURS, neighbours, Neighbours) \
	FORM(FORM_CONTENT, content, char) \
	FORM(FORM_REPEATS, repeats, char) \
	FORM(FORM_ORDER, order, Order)

#define FORM_NUMBER(number, name, Data) number,
#define FORM_DATA(number, name, Data) Data name;

/* An estimator has room for a signal of each of the first four forms, and for some more. */
#define MAX_FURTHER_SIGNALS 4
#define MAX_SIGNALS (4 + MAX_FURTHER_SIGNALS)

typedef enum FormId
{
	FORMS(FORM_NUMBER) N_FORMS
} FormId;

typedef struct Signal
{
	uint32_t form; /* a FormId */
	union
	{
		FORMS(FORM_DATA)
	};
} Signal;

/* These numbers are stored in models. */
typedef enum LinkKind
{
	LINK_IDENTITY = 0,
	LINK_CLAMP = 1,	   /* into the scale of the ratings */
	LINK_LOGISTIC = 2, /* 1 / (1 + exp(-(slope * x + intercept))) */
	LINK_KINDS
} LinkKind;

typedef struct Link
{
	uint32_t kind; /* a LinkKind */
	float slope;   /* above 0 */
	float intercept;
} Link;

typedef struct Estimator
{
	float *prior;		  /* by item; NULL if the model lacks this estimator */
	float prior_weight;	  /* not negative, nor are the other weights */
	float *multipliers;	  /* by item, not negative; NULL when all are 1 */
	float content_weight; /* for items that are not cold */
	float cold_weight;	  /* the same for those that are */
	float repeat_weight;
	Link link;

	/* At most one has factors, since a list searches their index. */
	uint32_t n_signals;
	Signal signals[MAX_SIGNALS];

	/* Derived: the items by falling prior, and in tie order among equals. */
	uint32_t *by_prior;
} Estimator;

/* All NULL for a form without data.  archive returns false if the bytes say "no signal". */
typedef struct FormStorage
{
	bool (*archive)(Archive *archive, const Model *model, Signal *signal);
	Status (*prepare)(Job *job, const Model *model, const Estimator *estimator, Signal *signal);
	void (*free)(Job *job, Signal *signal);
} FormStorage;

#define DECLARE_STORAGE(number, name, Data) extern const FormStorage name##_storage;
FORMS(DECLARE_STORAGE)

/* One with only the signals that have no data, and weights of 0. */
extern Estimator estimator_create(float *prior);

/* Appends a signal whose data is zeroed. */
extern Signal *estimator_add(Estimator *estimator, FormId form);
extern void estimator_prepare(Job *job, const Model *model, Estimator *estimator);
extern void estimator_free_signals(Job *job, Estimator *estimator);

/* The first has a place for factors and one for neighbours; the second takes the rest. */
extern void archive_estimator(Archive *archive, Model *model, Estimator *estimator);
extern void archive_further_signals(Archive *archive, Model *model, Estimator *estimator);
extern uint32_t count_further_signals(const Estimator *estimator);

/* The first signal of a form, or NULL.  As with strchr, the caller answers for const. */
static inline Signal *
estimator_find(const Estimator *estimator, FormId form)
{
	for (uint32_t i = 0; i < estimator->n_signals; i++)
		if (estimator->signals[i].form == form)
			return (Signal *) &estimator->signals[i];
	return NULL;
}

static inline Neighbours *
estimator_add_neighbours(Estimator *estimator, NeighbourForm form)
{
	Neighbours *neighbours = &estimator_add(estimator, FORM_NEIGHBOURS)->neighbours;

	neighbours->form = form;
	return neighbours;
}

/* For an estimator that has them. */
static inline Factors *
estimator_factors(const Estimator *estimator)
{
	return &estimator_find(estimator, FORM_FACTORS)->factors;
}

#endif
