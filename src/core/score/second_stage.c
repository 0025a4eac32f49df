/*
 * second_stage.c
 *		The second stage's score, which is exp(logit), and its reasons.
 *
 * A network's score is no sum, so it is shared out.  Popularity gets what the item
 * would score if the history said nothing of it.  The rest goes to each kind of
 * evidence by what that adds to the logit, and within a kind to the items or terms
 * by what they add to the first stage's signals.
 */
#include "core/score/second_stage.h"

#include "core/kernels/basic.h"
#include "core/score/affinities.h"
#include "core/score/analogues.h"
#include "core/score/dislikes.h"
#include "core/score/resemblance.h"

/* Keeps a score positive and finite, whatever a crafted model holds. */
#define LOGIT_LIMIT 80.0F

/* What a cold item's logit gains at least, for each unit of its match with the profile. */
#define LEAST_CONTENT_GAIN 2

/* How much more of an explanation a unit of likeness takes than one of a cosine. */
#define LIKENESS_SHARE 4.0

typedef enum Evidence
{
	EVIDENCE_TASTE,
	EVIDENCE_ORDER,
	EVIDENCE_CONTENT,
	EVIDENCE_OWN,
	EVIDENCE_KINDS, /* the taste that events of each kind show */
	EVIDENCE_ATTRIBUTES,
	N_EVIDENCE
} Evidence;

#define ALL_EVIDENCE ((1U << N_EVIDENCE) - 1)

/* Where the features of each kind start and end. */
static const Feature bounds[N_EVIDENCE + 1] = {
	FEATURE_PERSONAL,	FEATURE_ORDER,	  FEATURE_CONTENT,	FEATURE_OWN_STEPS,
	FEATURE_KIND_TASTE, FEATURE_AFFINITY, FEATURE_KIND_ITEM};

static float
network_logit(const Network *network, const Features features)
{
	const NetworkKernels *kernels = network_kernels();
	float inputs[MAX_INPUTS];
	float logit;

	kernels->encode(network, features, inputs);
	logit = kernels->logit(network, inputs);
	return logit > -LOGIT_LIMIT ? MIN(logit, LOGIT_LIMIT) : -LOGIT_LIMIT;
}

static void
mute(Features features, Evidence kind)
{
	memset(features + bounds[kind], 0, (bounds[kind + 1] - bounds[kind]) * sizeof(float));
}

/*
 * The network learns mostly from items whose users say more than their descriptions, and may
 * make nothing of those.  Where an item has nothing else, they always count.
 */
static double
logit_by_description(const Network *network, const Features features)
{
	float match =
		features[FEATURE_CONTENT] + features[FEATURE_EMBEDDING] + features[FEATURE_LIKENESS];
	float logit = network_logit(network, features);
	Features plain;

	if (match == 0)
		return logit;
	memcpy(plain, features, sizeof(plain));
	mute(plain, EVIDENCE_CONTENT);
	return fmaxf(logit, network_logit(network, plain) + fminf(match, 1) * LEAST_CONTENT_GAIN);
}

/* An item scores as it is known, or as a new one times its share, if that is more. */
static double
logit_of(const Model *model, const Network *network, uint32_t item, const Features features)
{
	float novelty = item_novelty(model, item);
	Likeness likeness = {features[FEATURE_LIKENESS], features[FEATURE_KIN]};
	double logit = -LOGIT_LIMIT;
	Features view;

	if (novelty == 0)
		return item_is_cold(model, item) ? logit_by_description(network, features) :
										   network_logit(network, features);
	if (item_counts_as_known(model, item, features[FEATURE_OWN_STEPS] > 0))
	{
		features_as_known(memcpy(view, features, sizeof(view)));
		logit = network_logit(network, view);
	}
	features_as_new(memcpy(view, features, sizeof(view)));
	return fmax(logit, logit_by_description(network, view) + logf(novel_share(novelty, likeness)));
}

void
second_stage_scores(Scorer *scorer, const Profile *profile, const Network *network,
					const uint32_t *items, uint32_t count, double *scores)
{
	Features *rows = features_of_items(scorer, profile, items, count);

	for (uint32_t k = 0; k < count; k++)
		scores[k] = rows == NULL || item_is_unknown(scorer, items[k]) ?
						0 :
						exp(logit_of(scorer->model, network, items[k], rows[k]));
}

/* The logit under those kinds of evidence whose bits are set. */
static double
logit_under(const Model *model, uint32_t item, const Features features, uint32_t kinds)
{
	Features some;

	memcpy(some, features, sizeof(some));
	for (Evidence kind = 0; kind < N_EVIDENCE; kind++)
		if ((kinds & 1U << kind) == 0)
			mute(some, kind);
	return logit_of(model, &model->second_stage.network, item, some);
}

/* Where no weight leads to the item, the steps count by the cosines of their vectors. */
static void
explain_by_vectors(const Model *model, const Profile *profile, uint32_t item,
				   Explanation *explanation)
{
	const float *vectors = model_order(model)->vectors;
	Trail recent = trail_recent(profile->trail);

	for (const Step *step = recent.steps; step < recent.steps + recent.count; step++)
	{
		float cosine = basic_kernels()->dot(vectors + (size_t) step->item * ORDER_RANK,
											vectors + (size_t) item * ORDER_RANK, ORDER_RANK);

		if (step->item != item)
			explanation_add(explanation, REASON_ITEM, step->item,
							MAX(cosine, 0) * step->share / (step->age + 1.0));
	}
}

/* By its terms, by its analogues in the history, and by the embeddings of the latest items. */
static void
explain_description(Scorer *scorer, const Profile *profile, uint32_t item, Explanation *explanation)
{
	Description description = item_description(scorer, item);
	Trail recent = trail_recent(profile->trail);

	content_explain_item(scorer, profile, item, 1, explanation);
	for (uint32_t e = 0; e < description.analogues.count && item_novelty(scorer->model, item) > 0;
		 e++)
	{
		int64_t pair = profile_find(profile, description.analogues.columns[e]);

		if (pair >= 0)
			explanation_add(explanation, REASON_ITEM, profile->items[pair],
							LIKENESS_SHARE * profile->strengths[pair] *
								description.analogues.values[e]);
	}

	for (const Step *step = recent.steps; step < recent.steps + recent.count; step++)
	{
		float cosine = 0;

		embedding_add_cosines(scorer, description.embedding, 1, &step->item, 1, &cosine, 1);
		if (step->item != item && cosine > 0)
			explanation_add(explanation, REASON_ITEM, step->item,
							cosine * cosine / sqrt(recent.count));
	}
}

static bool
gives_evidence(const FormScorer *form, Evidence kind)
{
	if (kind == EVIDENCE_TASTE || kind == EVIDENCE_KINDS)
		return form == &factors_scorer || form == &neighbours_scorer;
	return (kind == EVIDENCE_ORDER && form == &order_scorer) ||
		   (kind == EVIDENCE_ATTRIBUTES && form == &affinities_scorer);
}

/* Appends the reasons of one kind, on a scale of their own. */
static void
explain_evidence(Scorer *scorer, const Profile *profile, uint32_t item, Evidence kind,
				 Explanation *explanation)
{
	uint32_t first = explanation->count;

	if (kind == EVIDENCE_CONTENT)
		explain_description(scorer, profile, item, explanation);
	if (kind == EVIDENCE_OWN)
		explanation_add(explanation, REASON_REPEAT, item, 1);
	for (const Folded *folded = profile->folded; folded->form != NULL; folded++)
		if (model_has_item(scorer->model, item) && gives_evidence(folded->form, kind))
			folded->form->explain(scorer, profile, folded, item, explanation);
	if (kind == EVIDENCE_ORDER && explanation->count == first)
		explain_by_vectors(scorer->model, profile, item, explanation);
}

/* Scales the reasons from first on to add up to total, or drops them if none has its sign. */
static bool
scale_reasons(Explanation *explanation, uint32_t first, double total)
{
	double with = 0;
	double against = 0;

	for (uint32_t k = first; k < explanation->count; k++)
	{
		double contribution = explanation->reasons[k].contribution;

		*((contribution > 0) == (total > 0) ? &with : &against) += fabs(contribution);
	}
	if (with == 0)
		explanation->count = first;
	for (uint32_t k = first; k < explanation->count; k++)
	{
		double *contribution = &explanation->reasons[k].contribution;
		double most = MAX(with, against);

		*contribution *=
			fabs(total) / most * ((*contribution > 0) == (total > 0) ? (most + against) / with : 1);
	}
	return with > 0;
}

/* Adds the reasons for the item's score, and returns that. */
static double
share_out(Scorer *scorer, const Profile *profile, uint32_t item, Explanation *explanation)
{
	const Model *model = scorer->model;
	Features *rows = features_of_items(scorer, profile, &item, 1);

	double credit = 0;
	double personal;
	double all;
	double none;

	if (rows == NULL)
		return 0;
	all = logit_under(model, item, rows[0], ALL_EVIDENCE);
	none = logit_under(model, item, rows[0], 0);

	/* A kind is credited with what it adds both to no other and to all the others. */
	for (Evidence kind = 0; kind < N_EVIDENCE; kind++)
	{
		double gain = (logit_under(model, item, rows[0], 1U << kind) - none) +
					  (all - logit_under(model, item, rows[0], ALL_EVIDENCE ^ 1U << kind));
		uint32_t first = explanation->count;

		if (gain * (all - none) <= 0)
			continue;
		explain_evidence(scorer, profile, item, kind, explanation);
		credit += scale_reasons(explanation, first, gain) ? gain : 0;
	}
	personal = credit != 0 ? exp(all) - exp(none) : 0;
	for (uint32_t k = 0; k < explanation->count; k++)
		explanation->reasons[k].contribution *= personal / credit;
	explanation_add(explanation, REASON_POPULARITY, NO_INDEX, exp(all) - personal);
	return exp(all);
}

Status
second_stage_explain(Scorer *scorer, const Profile *profile, uint32_t item,
					 Explanation *explanation)
{
	uint32_t disliked = disliked_twin(profile, item);
	Profile forgiving = *profile;
	double score;
	double forgiven;

	if (item_is_unknown(scorer, item))
		return scorer->job->status;

	/* A disliked item takes back what its twin would have gained. */
	forgiving.twins = NULL;
	score = forgiven = share_out(scorer, &forgiving, item, explanation);
	if (disliked != NO_INDEX)
		second_stage_scores(scorer, profile, &scorer->model->second_stage.network, &item, 1,
							&score);
	explanation_add(explanation, REASON_ITEM, disliked, score - forgiven);
	return explanation_finish(explanation, score);
}
