/*
 * guards.c
 *		What a new version owes to the served one: whether it may keep that
 *		one's settings, and whether it is fit to take its place.
 *
 * A version from release 1.0.0 lacks the facts "listed" and "tuned_on", so each
 * has a stand-in.  Any other fact that a version lacks counts as 0.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "core/eval/decline.h"
#include "core/model/format.h"
#include "core/tune/auto.h"
#include "pg/api/facts.h"
#include "pg/api/guards.h"
#include "pg/source/catalogue.h"
#include "pg/common/backend.h"
#include "pg/common/json_options.h"
#include "pg/store/loader.h"

/* Data has collapsed when a count falls below this share of the served version's. */
#define COLLAPSE_SHARE 0.5

/* The share of its items that a version's catalogue is taken to have had, if nothing tells. */
#define PRESUMED_LISTED 0.2

#define FORCE_HINT "To publish all the same, give force => true."

int64
items_with_users(const Model *model)
{
	int64 count = 0;

	for (uint32 item = 0; item < model->items.count; item++)
		count += model->item_users[item] > 0;
	return count;
}

int64
items_listed(const Run *run)
{
	const Catalogue *catalogue = run->dataset.catalogue;

	return catalogue == NULL ?
			   0 :
			   catalogue->n_listed + items_with_users(&run->model) - run->model.items.count;
}

int64
attributes_known(const Run *run)
{
	const Matrix *rows = &run->dataset.user_attributes;
	double sum = 0;

	for (uint64 k = 0; rows->starts != NULL && k < matrix_entries(rows); k++)
		sum += rows->values[k];
	return llround(sum);
}

static int64
items_described(const Model *model)
{
	int64 count = 0;

	for (uint32 item = 0; content_present(&model->content) && item < model->items.count; item++)
		count += matrix_row(&model->content.vectors, item).count > 0;
	return count;
}

static int64
count_pairs(const Log *log)
{
	int64 count = 0;

	for (uint32 user = 0; user < log->n_users; user++)
	{
		Events events = log_events(log, user);
		Pair pair = {0};

		CHECK_FOR_INTERRUPTS();
		while (events_next_pair(log->feedback, &events, &pair))
			count++;
	}
	return count;
}

void
guards_review_settings(Run *run, const Jsonb *facts)
{
	StoredVersion served = store_latest(run->managed->table);
	int64 earlier = facts_tuned_on(facts, facts_of_versions(run->managed->table, &served));
	Options given;

	options_from_jsonb(run->given, ANY_ALGORITHM, NULL, &given);
	if (count_pairs(&run->dataset.log) < SEVERALFOLD * earlier &&
		!(run->algorithm == ALGORITHM_AUTO && auto_fell_back(&given, &run->options)))
	{
		run->tuned_on = earlier;
		return;
	}

	/* One bad load of times must not cost a model its order for good. */
	if (run->options.horizon == HORIZON_NEXT)
		given.horizon = HORIZON_NEXT;

	/* The catalogue has been read in this language. */
	memcpy(given.language, run->options.language, sizeof(given.language));
	run->options = given;
}

static const char *
remedy(int level)
{
	return level == ERROR ? FORCE_HINT : "recsys.rollback brings that version back.";
}

static bool
ignores_a_kind(const Kinds *kinds)
{
	for (uint32 kind = 0; kind < kinds->names.count; kind++)
		if (kinds->scales[kind] == 0)
			return true;
	return false;
}

/* Returns false if there is none. */
static bool
report_collapse(int level, const Run *run, const Jsonb *facts)
{
	const Model *model = &run->model;
	long long pairs = json_get_count(facts, "interactions");
	long long users = json_get_count(facts, "users");
	long long items = json_get_count(facts, "items_with_users");
	long long items_now = items_with_users(model);

	if (model->n_pairs >= COLLAPSE_SHARE * pairs && model->n_users >= COLLAPSE_SHARE * users &&
		items_now >= COLLAPSE_SHARE * items)
		return false;

	/* The events of a kind that is found to be worth nothing are not counted, but are not lost. */
	if (ignores_a_kind(&model->kinds) &&
		run->rows.read - run->rows.skipped >= COLLAPSE_SHARE * json_get_count(facts, "rows"))
		return false;
	ereport(level, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("the data of model \"%s\" has collapsed", run->managed->schema),
			errdetail("It has %lld interactions between %u users and %lld items, where "
					  "version %s had %lld between %lld and %lld.",
					  (long long) model->n_pairs, model->n_users, items_now,
					  json_get_text(facts, "version"), pairs, users, items),
			errhint("Check the source. %s", remedy(level)));
	return true;
}

/* Views may flow on while purchases are lost.  Returns false if there is no collapse. */
static bool
report_target_collapse(int level, const Run *run, const Jsonb *facts)
{
	long long hits = json_get_count(facts, "hits");
	long long hits_now = hits > 0 ? (long long) log_count_hits(run->job, &run->dataset.log) : 0;

	backend_check(run->job);
	if (hits_now >= COLLAPSE_SHARE * hits)
		return false;
	ereport(level, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("the target events of model \"%s\" have collapsed", run->managed->schema),
			errdetail("%lld interactions have one, where version %s had %lld.", hits_now,
					  json_get_text(facts, "version"), hits),
			errhint("Check the source. %s", remedy(level)));
	return true;
}

static void
report_users_collapse(int level, const Run *run, const Jsonb *facts)
{
	long long known = json_get_count(facts, "attributes");
	long long known_now = attributes_known(run);

	if (OidIsValid(run->views.inputs.users.view) && known_now < COLLAPSE_SHARE * known)
		ereport(
			level, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("the users' attributes of model \"%s\" have collapsed", run->managed->schema),
			errdetail("The source's users have %lld in all, where version %s had %lld.", known_now,
					  json_get_text(facts, "version"), known),
			errhint("Check users. %s", remedy(level)));
}

static bool
has_descriptions(const Run *run)
{
	return catalogue_describes(source_of_relation("items", run->views.inputs.items.view));
}

/* served is NULL if its bytes are damaged. */
static void
report_catalogue_collapse(int level, const Run *run, const Jsonb *facts, bool had_catalogue,
						  const Model *served)
{
	long long cold = json_get_count(facts, "items") - json_get_count(facts, "items_with_users");
	long long described = served != NULL ? items_described(served) : 0;
	long long listed = json_get_count(facts, "listed");
	char *detail;

	if (run->dataset.catalogue == NULL)
		return;
	if (had_catalogue && json_get_text(facts, "listed") == NULL)
		listed = described > 0 ?
					 described - cold :
					 (long long) (PRESUMED_LISTED * json_get_count(facts, "items_with_users"));

	if (run->dataset.catalogue->n_listed == 0)
		detail = "It is empty, so every list would be.";
	else if (items_listed(run) < COLLAPSE_SHARE * listed)
		detail =
			psprintf("It has %lld of the source's items, where version %s had %s%lld.",
					 (long long) items_listed(run), json_get_text(facts, "version"),
					 json_get_text(facts, "listed") == NULL ? "presumably at least " : "", listed);
	else if (items_described(&run->model) < COLLAPSE_SHARE * (described - cold) &&
			 has_descriptions(run))
		detail = psprintf("It describes %lld items, where version %s had %lld.",
						  (long long) items_described(&run->model), json_get_text(facts, "version"),
						  described);
	else
		return;
	ereport(level, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("the catalogue of model \"%s\" has collapsed", run->managed->schema),
			errdetail_internal("%s", detail), errhint("Check items. %s", remedy(level)));
}

/* The served version's nDCG, if it was validated as the run's model was. */
static Contest
served_ndcg(const Run *run, const Jsonb *facts)
{
	const Jsonb *metrics = json_get_object(facts, "metrics");
	const char *split = json_get_text(metrics, "split");

	if (split == NULL || run->validation.ndcg.count == 0 ||
		strcmp(split, run->validation.split) != 0)
		return (Contest){0};
	return facts_validation(facts).ndcg;
}

/* Right orders less wrong ones, from -1 to 1, are shown as the share that is right. */
static double
percentage(Task task, double score)
{
	return task == TASK_LISTS ? 100 * score : 50 * (1 + score);
}

static int
detail_decline(const Decline *decline)
{
	double before = percentage(decline->task, decline->before);
	const char *finding =
		psprintf(decline->task == TASK_LISTS ? "its lists find %.1f%% of the users' items" :
											   "it puts %.1f%% of the users' ratings in order",
				 percentage(decline->task, decline->after));

	if (decline->kind == DECLINE_VALIDATION)
		return errdetail("Its nDCG@10 on held-out rows is %.3f, where that version's was %.3f.",
						 decline->after, decline->before);
	if (decline->kind == DECLINE_LATEST_ROWS)
		return errdetail("In the latest rows %s, and %.1f%% before the last %.0f%% of the rows.",
						 finding, before, ceil(100 * decline->share));
	if (decline->kind == DECLINE_ALL_ROWS)
		return errdetail("The rows are unlike that version's. In held-out ones %s, and "
						 "chance %.1f%%.",
						 finding, before);
	return errdetail("Even in its own rows %s, and that version %.1f%%.", finding, before);
}

static void
refuse_if_declined(const Run *run, const Jsonb *facts, const Model *served)
{
	bool used_to_win = json_has(json_get_object(facts, "metrics"), "beats_popularity", "true");
	Succession succession = {&run->dataset,
							 &run->settings.used,
							 &run->model,
							 served,
							 run->validation.ndcg,
							 served_ndcg(run, facts),
							 used_to_win && validation_loses(&run->validation)};
	Decline decline = find_decline(run->job, &succession);
	char summary[SUMMARY_SIZE];

	backend_check(run->job);
	if (decline.kind == DECLINE_POPULARITY)
		ereport(
			ERROR, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("model \"%s\" now loses to popularity, which version %s beat",
				   run->managed->schema, json_get_text(facts, "version")),
			errdetail("The new validation says: %s", validation_summary(&run->validation, summary)),
			errhint("Check the source, or choose new settings with retune => true. " FORCE_HINT));
	if (decline.kind != DECLINE_NONE)
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("model \"%s\" would be clearly worse than version %s", run->managed->schema,
					   json_get_text(facts, "version")),
				detail_decline(&decline), errhint("Check the source and the options. " FORCE_HINT));
}

/* Returns NULL for damaged bytes, which a new version is the way to mend. */
static const Model *
load_served(const Run *run, const StoredVersion *version, MemoryContext context)
{
	Job *job = backend_job(context);
	Model *model = MemoryContextAlloc(context, sizeof(Model));
	size_t size;
	const char *bytes;

	if (loader_attach(context, run->managed->table, version, model) != NULL)
		return model;
	bytes = store_load(job, run->managed->table, version, &size);
	if (model_decode(job, bytes, size, LAYOUT_STORED, model) == JOB_CORRUPT)
		return NULL;
	model_prepare(job, model);
	backend_check(job);
	return model;
}

void
guards_check(const Run *run, const Jsonb *facts, int level)
{
	StoredVersion version = store_latest(run->managed->table);
	MemoryContext context;
	const Model *served;

	if (report_collapse(level, run, facts))
		return;
	context = AllocSetContextCreate(run->context, "recsys served version", ALLOCSET_SMALL_SIZES);
	served = load_served(run, &version, context);
	report_catalogue_collapse(level, run, facts, version.has_catalogue, served);
	report_users_collapse(level, run, facts);

	/* A model with another target has another task. */
	if (served != NULL && served->feedback == run->model.feedback &&
		kinds_aim_alike(&served->kinds, &run->model.kinds) &&
		!report_target_collapse(level, run, facts) && level == ERROR)
		refuse_if_declined(run, facts, served);
	MemoryContextDelete(context);
}
