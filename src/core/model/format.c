/*
 * format.c
 *		Models as bytes: a header, then tagged sections in a fixed order.
 *
 * docs/format.md is the specification.  A later release adds sections; an
 * earlier one skips those marked ignorable, and refuses the rest.
 */
#include "core/model/format.h"

#include <string.h>

#include "core/base/random.h"
#include "core/model/inputs.h"

#define MAGIC "\x89RECSYS\n"
#define SECTION_REQUIRED 1
#define MAX_SETTINGS_BYTES 65536

#define UPGRADE_HINT "Upgrade the extension, or train the model again."

typedef struct Header
{
	char magic[8];
	uint32_t version;
	uint32_t layout;
	uint64_t size;
	uint64_t checksum; /* of all that follows it */
	char reserved[32];
} Header;

static_assert(sizeof(Header) == FORMAT_HEADER_SIZE, "the header is packed");

/* Each starts at a multiple of its own size. */
typedef struct SectionHeader
{
	char tag[4];
	uint32_t flags;
	uint64_t length;
} SectionHeader;

static void
archive_summary(Archive *archive, Model *model)
{
	archive_count(archive, &model->feedback, FEEDBACK_KINDS - 1);
	archive_count(archive, &model->algorithm, N_ALGORITHMS - 1);
	archive_count(archive, &model->user_kind, ID_KINDS - 1);
	archive_count(archive, &model->n_users, MAX_IDS);
	archive_int64(archive, &model->n_pairs);
	archive_count(archive, &model->settings_length, MAX_SETTINGS_BYTES);
	archive_bytes(archive, &model->settings, model->settings_length);
}

static void
archive_items(Archive *archive, Model *model)
{
	uint32_t n_items;

	archive_ids(archive, &model->items);
	n_items = model->items.count;
	archive_require(archive, n_items > 0, "it has no items");
	archive_indexes(archive, &model->item_users, n_items, model->n_users + 1);
	archive_floats_within(archive, &model->popularity, n_items, 0, 1);
	if (archive->is_image)
	{
		archive_indexes(archive, &model->by_popularity, n_items, n_items);
		archive_indexes(archive, &model->ties, n_items, n_items);
		model_set_fallback(model);
	}
}

static void
archive_weighting(Archive *archive, Model *model)
{
	Weighting *weighting = &model->weighting;

	archive_float_within(archive, &weighting->unit, 0, FLT_MAX);
	archive_float_within(archive, &weighting->damping, 0, FLT_MAX);
	archive_float(archive, &weighting->threshold);
	archive_float_within(archive, &weighting->low_strength, 0, FLT_MAX);
	archive_float_within(archive, &weighting->half_life, 0, FLT_MAX);
	archive_float_within(archive, &weighting->decay_floor, 0, FLT_MAX);
	archive_float_within(archive, &weighting->repeat_half_life, 0, FLT_MAX);
	archive_int64(archive, &weighting->reference_time);
}

static void
archive_baseline(Archive *archive, Model *model)
{
	Baseline *baseline = &model->baseline;

	archive_float(archive, &baseline->low);
	archive_float_within(archive, &baseline->high, baseline->low, FLT_MAX);
	archive_float(archive, &baseline->mean);
	archive_float_within(archive, &baseline->deviation, FLT_TRUE_MIN, FLT_MAX);
	archive_float_within(archive, &baseline->user_shrinkage, 0, FLT_MAX);
	archive_floats(archive, &baseline->item_means, model->items.count);
	if (archive->is_image)
		baseline_set_scale(baseline);
}

static void
archive_history(Archive *archive, Model *model)
{
	archive_ids(archive, &model->users);
	archive_require(archive, model->users.kind == model->user_kind, "its users are of two kinds");
	archive_log(archive, &model->history, model->feedback, model->users.count, model->items.count);
	if (archive->is_image && archive_present(archive, model->owners.starts != NULL))
		archive_matrix(archive, &model->owners, model->items.count, model->users.count);
}

static void
archive_ranker(Archive *archive, Model *model)
{
	archive_estimator(archive, model, &model->ranker);
	archive_require(archive,
					model_factored(model) != &model->ranker ||
						estimator_factors(&model->ranker)->fold_in != FOLD_IN_REGRESSION,
					"its ranker predicts ratings");
}

static void
archive_predictor(Archive *archive, Model *model)
{
	archive_estimator(archive, model, &model->predictor);
}

static void
archive_signals(Archive *archive, Model *model)
{
	archive_further_signals(archive, model, &model->ranker);
	archive_further_signals(archive, model, &model->predictor);
}

static void
archive_rises(Archive *archive, Model *model)
{
	uint32_t n_items = model->items.count;

	archive_floats_within(archive, &model->rises.prior, n_items, 0, FLT_MAX);
	model->rises.prior_weight = 1;
	if (archive->is_image)
		archive_indexes(archive, &model->rises.by_prior, n_items, n_items);
}

static bool
has_further_signals(const Model *model)
{
	return count_further_signals(&model->ranker) + count_further_signals(&model->predictor) > 0;
}

static bool
always(const Model *model)
{
	return true;
}

static bool
has_ratings(const Model *model)
{
	return model->feedback != FEEDBACK_EVENTS;
}

static bool
has_history(const Model *model)
{
	return model->history.starts != NULL;
}

static bool
has_ranker(const Model *model)
{
	return model->ranker.prior != NULL || !has_ratings(model);
}

static bool
has_content(const Model *model)
{
	return content_present(&model->content);
}

static bool
has_embeddings(const Model *model)
{
	return model->content.embedding_size > 0;
}

static bool
has_analogues(const Model *model)
{
	return analogues_present(&model->analogues);
}

static bool
has_short_history(const Model *model)
{
	return model->short_history.half_length > 0;
}

static bool
has_dislikes(const Model *model)
{
	return model->dislikes.span > 0;
}

static bool
has_kinds(const Model *model)
{
	return model->kinds.names.count > 0;
}

static bool
has_conversions(const Model *model)
{
	return model->conversions.present;
}

static bool
has_attributes(const Model *model)
{
	return model->attributes.n_columns > 0;
}

static bool
has_affinities(const Model *model)
{
	return model->affinities.weights.starts != NULL;
}

/*
 * A section is written if the model has it.  When reading, the same test on
 * what has been read so far says whether the section may be missing, and
 * unless it is optional, whether it may be there.
 */
typedef struct Section
{
	char tag[5];
	void (*visit)(Archive *archive, Model *model);
	bool (*present)(const Model *model);
	bool optional;
} Section;

static const Section sections[] = {
	{"SUMM", archive_summary, always, false},
	{"ITEM", archive_items, always, false},
	{"WGHT", archive_weighting, always, false},
	{"BASE", archive_baseline, has_ratings, false},
	{"KIND", archive_kinds, has_kinds, true},
	{"HIST", archive_history, has_history, true},
	{"RANK", archive_ranker, has_ranker, true},
	{"PRED", archive_predictor, has_ratings, false},
	{"CONT", archive_content, has_content, true},
	{"EMBD", archive_embeddings, has_embeddings, true},
	{"ANLG", archive_analogues, has_analogues, true},
	{"EVID", archive_item_evidence, model_links_items, true},
	{"SHRT", archive_short_history, has_short_history, true},
	{"DISL", archive_dislikes, has_dislikes, true},
	{"SGNL", archive_signals, has_further_signals, true},
	{"RERK", archive_second_stage, model_has_second_stage, true},
	{"CONV", archive_conversions, has_conversions, true},
	{"ATTR", archive_attributes, has_attributes, true},
	{"AFFN", archive_affinities, has_affinities, true},
	{"RISE", archive_rises, model_has_rises, true},
};

/* Fletcher's four running sums over 32-bit words, mixed into one. */
static uint64_t
checksum(const char *buffer, size_t size)
{
	uint64_t sums[4] = {0};
	uint64_t result = 0;

	for (size_t i = offsetof(Header, reserved); i + 4 <= size; i += 4)
	{
		uint32_t word;

		memcpy(&word, buffer + i, sizeof(word));
		sums[0] += word;
		sums[1] += sums[0];
		sums[2] += sums[1];
		sums[3] += sums[2];
	}
	for (size_t i = 0; i < LENGTH_OF(sums); i++)
		result = mix_bits(result + sums[i]);
	return result;
}

void
model_seal(char *buffer, size_t size)
{
	Header *header = (Header *) buffer;

	header->size = size;
	header->checksum = checksum(buffer, size);
}

/* Visitors take a model that they could change, so they are given a copy. */
static void
write_sections(Archive *archive, Model model)
{
	archive->position = sizeof(Header);
	for (size_t i = 0; i < LENGTH_OF(sections); i++)
	{
		SectionHeader header = {.flags = SECTION_REQUIRED};
		size_t start = archive->position;

		if (!sections[i].present(&model))
			continue;
		archive->position += sizeof(header);
		sections[i].visit(archive, &model);
		archive->position = ROUND_UP(archive->position, sizeof(header));

		memcpy(header.tag, sections[i].tag, sizeof(header.tag));
		header.length = archive->position - start - sizeof(header);
		if (archive->mode == ARCHIVE_WRITE && archive_ok(archive))
			memcpy(archive->buffer + start, &header, sizeof(header));
	}
}

char *
model_encode(Job *job, const Model *model, Layout layout, size_t *size)
{
	Archive archive = {job, ARCHIVE_MEASURE, layout == LAYOUT_IMAGE, .end = SIZE_MAX / 2};
	Header header = {.version = FORMAT_VERSION, .layout = layout};
	Model check;

	*size = 0;
	if (job_failed(job))
		return NULL;
	write_sections(&archive, *model);
	archive.mode = ARCHIVE_WRITE;
	archive.end = archive.position;
	archive.buffer = NEW_ZERO(job, char, archive.end);
	if (job_failed(job))
		return NULL;

	memcpy(header.magic, MAGIC, sizeof(header.magic));
	header.size = *size = archive.end;
	memcpy(archive.buffer, &header, sizeof(header));
	write_sections(&archive, *model);

	/* Nothing is stored that could not be opened again. */
	if (layout == LAYOUT_STORED)
	{
		model_seal(archive.buffer, *size);
		model_decode(job, archive.buffer, *size, layout, &check);
	}
	return job_failed(job) ? NULL : archive.buffer;
}

static bool
read_header(Archive *archive, size_t size, Layout layout)
{
	const Header *header = (const Header *) archive->buffer;

	if (size < sizeof(Header) || memcmp(header->magic, MAGIC, sizeof(header->magic)) != 0)
		job_fail(archive->job, JOB_CORRUPT,
				 "Pass the result of recsys.fit or recsys.item_similarity. A model from "
				 "recsys.train has functions in its own schema, such as shop.recommend.",
				 "the value is not a recsys model");
	else if (header->version > FORMAT_VERSION)
		job_fail(archive->job, JOB_CORRUPT, UPGRADE_HINT,
				 "the model has format %u, but this release reads up to %d", header->version,
				 FORMAT_VERSION);
	else if (archive_require(archive, header->version > 0 && header->layout == layout,
							 "its header is wrong") &&
			 archive_require(archive, header->size == size && size % sizeof(SectionHeader) == 0,
							 "its length is wrong") &&
			 layout == LAYOUT_STORED)
		archive_require(archive, header->checksum == checksum(archive->buffer, size),
						"its checksum is wrong");
	return archive_ok(archive);
}

/* Passes over the sections from next up to end, which the bytes lack. */
static void
skip_sections(Archive *archive, const Model *model, size_t next, size_t end)
{
	for (; next < end; next++)
		archive_require(archive, !sections[next].present(model), "a section is missing");
}

/* Reads one section, and returns the first in the table that may follow. */
static size_t
read_section(Archive *archive, Model *model, const SectionHeader *header, size_t next)
{
	size_t found = 0;

	while (found < LENGTH_OF(sections) &&
		   memcmp(sections[found].tag, header->tag, sizeof(header->tag)) != 0)
		found++;
	if (found == LENGTH_OF(sections))
	{
		if (header->flags & SECTION_REQUIRED)
			job_fail(archive->job, JOB_CORRUPT, UPGRADE_HINT,
					 "the model has a section that this release cannot read");
		return next;
	}

	skip_sections(archive, model, next, found);
	if (archive_require(
			archive, found >= next && (sections[found].optional || sections[found].present(model)),
			"a section is out of place"))
		sections[found].visit(archive, model);
	return found + 1;
}

Status
model_decode(Job *job, const char *buffer, size_t size, Layout layout, Model *model)
{
	Archive archive = {job, ARCHIVE_READ, layout == LAYOUT_IMAGE, (char *) buffer,
					   .end = sizeof(Header)};
	size_t next = 0;

	*model = (Model){0};
	if (!read_header(&archive, size, layout))
		return job->status;

	while (archive.end < size && job_poll(job) == JOB_OK)
	{
		const SectionHeader *header = (const SectionHeader *) (buffer + archive.end);

		archive.position = archive.end + sizeof(*header);
		if (!archive_require(&archive,
							 header->length <= size - archive.position &&
								 header->length % sizeof(*header) == 0,
							 "a section is too long"))
			break;
		archive.end = archive.position + header->length;
		next = read_section(&archive, model, header, next);
	}
	skip_sections(&archive, model, next, LENGTH_OF(sections));
	return job->status;
}
