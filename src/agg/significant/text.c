/* `significant_text`: the same for the words of a text field, found by analyzing the sources of a
 * bucket's documents again. */
#include "agg/replay/late.h"
#include "agg/replay/log.h"
#include "agg/significant/significant.h"
#include "agg/values/weights.h"
#include "base/cpu.h"
#include "fetch/source_picker.h"
#include "mapping/source.h"
#include <stdlib.h>

typedef struct TextAgg {
    SignificantAgg base;
    Str field;
    StrList source_fields;
} TextAgg;

typedef struct BoundText {
    BoundSignificant base;
    const Field *field; /* NULL if unmapped. */
    SourcePicker picker;
    BoundTermFilter filter;
} BoundText;

static bool parse_option(TextAgg *agg, const Json *member, Arena *arena, Error *err)
{
    bool filters_duplicates;
    if (json_key_is(member, "field"))
        return json_read_string(member, &agg->field, err);
    if (json_key_is(member, "source_fields"))
        return json_read_strings(member, arena, &agg->source_fields, err);
    if (json_key_is(member, "filter_duplicate_text"))
        return json_read_bool(member, &filters_duplicates, err) &&
               (!filters_duplicates ||
                agg_option_unsupported("significant_text", "[filter_duplicate_text]", err));
    return significant_takes_option(member) || agg_option_unknown("significant_text", member, err);
}

static bool text_parse(Agg *base, Arena *arena, const Json *body, Error *err)
{
    TextAgg *agg = (TextAgg *)base;
    JSON_FOR_EACH(member, body) {
        if (!parse_option(agg, member, arena, err))
            return false;
    }
    if (base->children.len > 0)
        return agg_option_unsupported("significant_text", "sub-aggregations", err);
    if (agg->field.len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[significant_text] requires a [field]");
    return significant_parse_options(&agg->base, arena, body, err);
}

static bool text_bind(BoundAgg *base, const ShardContext *shard, Error *err)
{
    BoundText *bound = (BoundText *)base;
    const TextAgg *agg = (const TextAgg *)base->agg;
    if (shard->level.len > 0)
        return agg_option_unsupported("significant_text", "nested documents", err);
    const Field *field = bound->field = mapping_resolve(shard->mapping, agg->field, shard->arena);
    base->shape.format = base->source.format = value_format_of(VALUE_STRING);
    if (!field)
        return true;
    if (field->format.kind != VALUE_STRING || !field->indexed || field->term_prefix.len > 0 ||
        field->is_constant || !background_has_postings(shard->view, field))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Field [%.*s] has no analyzer, but SignificantText requires an analyzed "
                         "field",
                         STR_ARG(agg->field));
    base->shape.knowledge = SHAPE_MAPPED;
    bound->picker = (SourcePicker){.arena = shard->arena, .mapping = shard->mapping};
    VEC_FOR_EACH(path, &agg->source_fields)
        source_picker_add(&bound->picker, *path, 0);
    if (agg->source_fields.len == 0)
        source_picker_add_field(&bound->picker, field, 0);
    return term_filter_bind(&bound->filter, &agg->base.base.filter, base, shard->arena, err) &&
           significant_bind(base, shard, err);
}

static bool text_collect(Collector *collector, const AggBatch *batch, Error *err)
{
    return doc_log_add_batch((LoggingCollector *)collector, batch, err);
}

typedef struct Word {
    Str text;
    uint32_t docs, last_doc; /* The latter counts from 1. */
} Word;

/* The words of one run's documents. */
typedef struct WordTally {
    const BoundText *bound;
    const DocSet *set;
    Arena *arena, *scratch;
    AggRun run; /* For the weights of documents, and the deadline. */
    StrMap words;
    uint32_t docs;
    uint32_t weight; /* Of the present document. */
} WordTally;

static void count_word(WordTally *tally, Str text)
{
    Word *word = str_map_get(&tally->words, text);
    if (!word) {
        word = arena_new(tally->arena, Word);
        word->text = arena_copy_str(tally->arena, text);
        str_map_put(tally->arena, &tally->words, word->text, word);
    }
    word->docs += word->last_doc != tally->docs ? tally->weight : 0;
    word->last_doc = tally->docs;
}

static bool count_value(WordTally *tally, const Json *value, Error *err)
{
    const Field *field = tally->bound->field;
    for (const Json *end = value + value->span; value < end;
         value += value->type == JSON_OBJECT ? value->span : 1) {
        if (json_is_container(value) || value->type == JSON_NULL)
            continue;
        Str text = value->text;
        TokenList tokens = {0};
        if (field->analyzer ? !analyzer_run(field->analyzer, tally->scratch, text, &tokens, err)
                            : !field_normalize(field, tally->scratch, &text, err))
            return false;
        if (!field->analyzer)
            count_word(tally, text);
        VEC_FOR_EACH(token, &tokens)
            count_word(tally, token->term);
    }
    return true;
}

static bool count_source(WordTally *tally, Str source, Error *err)
{
    tally->docs++;
    if (source.len == 0)
        return true;
    arena_reset(tally->scratch);
    const Json *json = json_parse_padded(tally->scratch, source, err);
    if (!json)
        return false;
    PickedList picked = source_pick(&tally->bound->picker, json, STR_NONE, tally->scratch);
    VEC_FOR_EACH(item, &picked) {
        if (!count_value(tally, item->value, err))
            return false;
    }
    return true;
}

static bool count_set(void *tallies, size_t number, Error *err)
{
    WordTally *tally = (WordTally *)tallies + number;
    const ShardContext *shard = tally->bound->base.base.plan->shard;
    SourceLoader *loader = source_loader_create(tally->arena);
    DocSetWalk walk = {.set = tally->set, .segment = shard->view->items};
    AggRun *run = &tally->run;
    while (doc_set_next(&walk) && late_run_has_time(run)) {
        if (run->segment != walk.segment) {
            run->segment = walk.segment;
            weights_enter(run);
        }
        const uint32_t *weights = weights_of_window(run, walk.docs.window);
        for (uint32_t i = 0; i < walk.docs.count; i++) {
            tally->weight = weights ? weights[walk.offsets[i]] : 1;
            Str source;
            if (!source_load(loader, shard->mapping, walk.segment->segment,
                             window_base(walk.docs.window) + walk.offsets[i], &source, err) ||
                !count_source(tally, source, err) || !task_check(shard->task, err))
                return false;
        }
    }
    return true;
}

/* The distinct words of the slots' documents, in order. */
static Word *list_words(SignificantChoice *choice, AggFinish *finish, AggSlots slots, size_t *len,
                        Error *err)
{
    const DocSet *sets =
        doc_sets_of_slots(choice->bound->base.agg, finish, slots, choice->arena, err);
    if (!sets)
        return NULL;
    WordTally *tallies = arena_array(choice->arena, WordTally, finish->run_count);
    for (size_t run = 0; run < finish->run_count; run++) {
        tallies[run] = (WordTally){.bound = (const BoundText *)choice->bound,
                                   .set = &sets[run],
                                   .arena = arena_create_child(choice->arena),
                                   .scratch = arena_create_child(choice->arena)};
        tallies[run].run.arena = tallies[run].arena;
        late_run_begin(&tallies[run].run, finish);
    }
    if (!cpu_parallel_if_slow(finish->run_count, count_set, tallies, err))
        return NULL;
    size_t total = 0;
    for (size_t run = 0; run < finish->run_count; run++) {
        late_run_end(&tallies[run].run, finish);
        total += tallies[run].words.len;
    }
    Word *words = agg_raw_array(choice->arena, Word, total, err), *end = words;
    if (!words)
        return NULL;
    for (size_t run = 0; run < finish->run_count; run++) {
        choice->foreground_size += tallies[run].docs;
        VEC_FOR_EACH(entry, &tallies[run].words)
            *end++ = *(const Word *)entry->value;
    }
    qsort(words, total, sizeof *words, str_compare_indirect);
    *len = 0;
    for (const Word *word = words; word < end; word++) {
        if (*len > 0 && str_equals(word->text, words[*len - 1].text))
            words[*len - 1].docs += word->docs;
        else
            words[(*len)++] = *word;
    }
    return words;
}

static bool text_finish(const BoundAgg *base, AggFinish *finish, AggSlots slots, void **result,
                        Error *err)
{
    const BoundText *bound = (const BoundText *)base;
    *result = NULL;
    if (!bound->field)
        return true;
    SignificantChoice choice = {.bound = &bound->base, .arena = arena_create_child(finish->arena)};
    size_t len;
    const Word *words = list_words(&choice, finish, slots, &len, err);
    if (!words)
        return false;
    Postings *postings = postings_create(choice.arena);
    for (uint32_t i = 0; i < len; i++) {
        if (words[i].docs < ((const TermsAgg *)base->agg)->shard_min_doc_count ||
            !term_filter_accepts_term(&bound->filter, words[i].text))
            continue;
        int64_t in_background =
            background_count(bound->base.background, bound->field, words[i].text, postings);
        if (!significant_offer(&choice, i, words[i].docs, in_background, err) ||
            !task_check(base->plan->shard->task, err))
            return false;
    }
    SignificantList *list = significant_choose(&choice, finish, err);
    if (!list)
        return false;
    list->base.keys = BUCKET_KEYS_TERM;
    VEC_FOR_EACH(offer, &choice.offers) {
        const Word *word = &words[offer->key];
        list->base.items[list->base.len++] =
            (Bucket){.term = arena_copy_str(finish->arena, word->text),
                     .doc_count = word->docs,
                     .background_count = (int64_t)offer->item};
    }
    arena_free(choice.arena);
    *result = list;
    return true;
}

const AggType significant_text_agg_type = {
    .name = "significant_text",
    .family = AGG_MULTI_BUCKET,
    .agg_size = sizeof(TextAgg),
    .bound_size = sizeof(BoundText),
    .collector_size = sizeof(LoggingCollector),
    .parse = text_parse,
    .bind = text_bind,
    .collect = text_collect,
    .finish = text_finish,
    .merge = significant_merge,
    .transfer = significant_transfer,
    .render = significant_render,
    .typed_name = significant_typed_name,
};
