#include "support/query_model.h"
#include "base/memory.h"
#include "segment/norm.h"
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>

enum { DOCS = 9000, VOCABULARY = 400, MAX_VALUES = 60, WORD_MAX = 8 };
enum { BODY, TITLE, TAG, CODE, TIME, NUMBER, FIELDS };
static const char *const field_names[FIELDS] = {"body", "title", "tag", "code", "time", "number"};
#define MISS (-1.0)

/* Of text and keywords, indexes into the vocabulary. */
typedef struct Values {
    int count;
    int items[MAX_VALUES];
} Values;

struct QueryModel {
    Values values[FIELDS][DOCS];
    bool deleted[DOCS];
    char words[VOCABULARY][WORD_MAX];
    Rng *rng;
    Arena *arena;
    Buf json;
    bool scores_known;
};

static int below(QueryModel *model, int limit)
{
    return (int)rng_below(model->rng, (uint32_t)limit);
}

/* A few words are everywhere and most are rare. */
static int pick_word(QueryModel *model)
{
    return (int)pow(VOCABULARY, below(model, 10000) / 10000.0) - 1;
}

static int pick_value(QueryModel *model, int field)
{
    return field == TIME     ? below(model, DOCS)
           : field == NUMBER ? below(model, 3000) - 500
                             : pick_word(model);
}

static void put_value(QueryModel *model, int field, int value)
{
    if (field >= TIME)
        buf_format(&model->json, "%d", value);
    else
        buf_format(&model->json, "\"%s\"", model->words[value]);
}

static int count_of(const Values *values, int value)
{
    int count = 0;
    for (int i = 0; i < values->count; i++)
        count += values->items[i] == value;
    return count;
}

static void make_field(QueryModel *model, int field, int doc)
{
    /* Lengths change along the shard, so that the bounds of blocks differ. */
    const int most[FIELDS] = {doc / 700 % 3 ? 14 : MAX_VALUES, doc / 1500 % 2 ? 5 : 1, 3, 2, 0, 3};
    Values *values = &model->values[field][doc];
    for (int left = field == TIME ? 1 : below(model, most[field]); left > 0; left--) {
        int value = field == TIME ? doc + below(model, 5) : pick_value(model, field);
        if (field <= TITLE || !count_of(values, value))
            values->items[values->count++] = value;
    }
    bool text = field <= TITLE && values->count;
    buf_format(&model->json, "%c\"%s\":%c", field ? ',' : '{', field_names[field],
               text ? '"' : '[');
    for (int i = 0; i < values->count; i++) {
        buf_format(&model->json, "%s", i && !text ? "," : " ");
        if (text)
            buf_format(&model->json, "%s", model->words[values->items[i]]);
        else
            put_value(model, field, values->items[i]);
    }
    buf_append_char(&model->json, text ? '"' : ']');
}

QueryModel *query_model_create(Rng *rng, TestShard **shard)
{
    QueryModel *model = memory_new(QueryModel);
    model->rng = rng;
    model->arena = arena_create(NULL);
    for (int word = 0; word < VOCABULARY; word++)
        for (int rest = word + 1, at = 0; rest > 0; rest = (rest - 1) / 4)
            model->words[word][at++] = (char)('a' + (rest - 1) % 4);
    *shard = test_shard_create(
        "{\"properties\":{\"body\":{\"type\":\"text\"},\"title\":{\"type\":\"text\"},"
        "\"tag\":{\"type\":\"keyword\"},\"code\":{\"type\":\"keyword\",\"index\":false},"
        "\"time\":{\"type\":\"long\"},\"number\":{\"type\":\"long\"}}}");
    static const int segment_ends[] = {6200, 6203, 8248, DOCS};
    for (int i = 0, doc = 0; i < (int)COUNT_OF(segment_ends); i++) {
        for (; doc < segment_ends[i]; doc++) {
            model->json.len = 0;
            for (int field = 0; field < FIELDS; field++)
                make_field(model, field, doc);
            buf_append_char(&model->json, '}');
            test_shard_add(*shard, buf_str(&model->json));
        }
        ViewSegment *segment = test_shard_refresh(*shard, i == 0);
        for (uint32_t local = 0; i == 2 && local < segment->doc_count; local++)
            if ((model->deleted[segment->base + local] = below(model, 4) == 0))
                test_shard_delete(*shard, segment, local);
    }
    return model;
}

void query_model_free(QueryModel *model)
{
    arena_free(model->arena);
    buf_free(&model->json);
    free(model);
}

static double *new_scores(QueryModel *model, double initial)
{
    double *scores = arena_alloc_raw(model->arena, DOCS * sizeof *scores);
    for (int doc = 0; doc < DOCS; doc++)
        scores[doc] = initial;
    return scores;
}

static double idf(QueryModel *model, int field, int word)
{
    double with_field = 0, with_word = 0;
    for (int doc = 0; doc < DOCS; doc++) {
        with_field += model->values[field][doc].count > 0;
        with_word += count_of(&model->values[field][doc], word) > 0;
    }
    return log(1 + (with_field - with_word + 0.5) / (with_word + 0.5));
}

/* Turns frequencies into scores. */
static double *bm25(QueryModel *model, int field, double idf_sum, double *freqs)
{
    double with_field = 0, tokens = 0;
    for (int doc = 0; doc < DOCS; doc++) {
        with_field += model->values[field][doc].count > 0;
        tokens += model->values[field][doc].count;
    }
    for (int doc = 0; doc < DOCS; doc++) {
        double freq = freqs[doc];
        uint32_t count = (uint32_t)model->values[field][doc].count;
        double length = field == TAG || !freq ? 1 : norm_decode(norm_encode(count));
        freqs[doc] = freq ? 2.2 * idf_sum * freq /
                                (freq + 1.2 * (0.25 + 0.75 * length * with_field / tokens))
                          : MISS;
    }
    return freqs;
}

static double *term_scores(QueryModel *model, int field, int value)
{
    double *scores = new_scores(model, 0);
    for (int doc = 0; doc < DOCS; doc++) {
        int freq = count_of(&model->values[field][doc], value);
        scores[doc] = field <= TAG ? freq : freq ? 1 : MISS;
    }
    return field <= TAG ? bm25(model, field, idf(model, field, value), scores) : scores;
}

static double *make_term(QueryModel *model)
{
    int field = below(model, 2) ? BODY : below(model, FIELDS), value = pick_value(model, field);
    buf_format(&model->json, "{\"term\":{\"%s\":", field_names[field]);
    put_value(model, field, value);
    buf_format(&model->json, "}}");
    return term_scores(model, field, value);
}

/* `wanted` is indexed by value, from LEAST_VALUE. */
enum { LEAST_VALUE = -500, VALUE_SPAN = DOCS + 600 };

static double *any_wanted(QueryModel *model, int field, const bool *wanted)
{
    double *scores = new_scores(model, MISS);
    for (int doc = 0; doc < DOCS; doc++)
        for (int i = 0; i < model->values[field][doc].count; i++)
            if (wanted[model->values[field][doc].items[i] - LEAST_VALUE])
                scores[doc] = 1;
    return scores;
}

static void make_terms(QueryModel *model, int field, bool *wanted)
{
    buf_format(&model->json, "{\"terms\":{\"%s\":[", field_names[field]);
    for (int i = 0, count = below(model, 1 << below(model, 10)); i < count; i++) {
        int value = pick_value(model, field);
        wanted[value - LEAST_VALUE] = true;
        buf_format(&model->json, "%s", i ? "," : "");
        put_value(model, field, value);
    }
    buf_format(&model->json, "]}}");
}

static int compare_values(QueryModel *model, int field, int a, int b)
{
    return field >= TIME ? COMPARE(a, b) : COMPARE(strcmp(model->words[a], model->words[b]), 0);
}

static void make_range(QueryModel *model, int field, bool *wanted)
{
    int lower = pick_value(model, field), with_lower = below(model, 2),
        with_upper = below(model, 2);
    int upper = field >= TIME ? lower + below(model, 1 << below(model, 14)) : pick_word(model);
    buf_format(&model->json, "{\"range\":{\"%s\":{\"gt%s\":", field_names[field],
               with_lower ? "e" : "");
    put_value(model, field, lower);
    buf_format(&model->json, ",\"lt%s\":", with_upper ? "e" : "");
    put_value(model, field, upper);
    buf_format(&model->json, "}}}");
    int end = field >= TIME ? VALUE_SPAN + LEAST_VALUE : VOCABULARY;
    for (int value = field >= TIME ? LEAST_VALUE : 0; value < end; value++)
        wanted[value - LEAST_VALUE] = compare_values(model, field, lower, value) < with_lower &&
                                      compare_values(model, field, value, upper) < with_upper;
}

static void make_pattern(QueryModel *model, int field, bool *wanted)
{
    bool prefix = below(model, 2), ignore_case = below(model, 3) == 0;
    char pattern[WORD_MAX] = {0};
    int len = below(model, 6);
    for (int i = 0; i < len; i++)
        pattern[i] = "abcdA*?*"[below(model, prefix ? 5 : 8)];
    buf_format(&model->json, "{\"%s\":{\"%s\":{\"value\":\"%s\",\"case_insensitive\":%s}}}",
               prefix ? "prefix" : "wildcard", field_names[field], pattern,
               ignore_case ? "true" : "false");
    pattern[len] = prefix ? '*' : 0;
    for (int word = 0; word < VOCABULARY; word++)
        wanted[word - LEAST_VALUE] =
            !fnmatch(pattern, model->words[word], ignore_case ? FNM_CASEFOLD : 0);
}

static double *make_filter(QueryModel *model)
{
    bool *wanted = arena_array(model->arena, bool, VALUE_SPAN);
    int field = below(model, FIELDS), kind = below(model, 7);
    if (kind == 0) {
        buf_format(&model->json, "{\"exists\":{\"field\":\"%s\"}}", field_names[field]);
        memset(wanted, true, VALUE_SPAN);
    } else {
        (kind < 3                    ? make_terms
         : kind < 5 || field >= TIME ? make_range
                                     : make_pattern)(model, field, wanted);
    }
    return any_wanted(model, field, wanted);
}

/* The ways to place the words so that their displacements lie within `slop` of each other. */
static int placements(const Values *text, const int *words, int count, int at, int low, int high,
                      int slop)
{
    int ways = at == count;
    for (int position = 0; at < count && position < text->count; position++) {
        int new_low = MIN(low, position - at), new_high = MAX(high, position - at);
        if (text->items[position] == words[at] && new_high - new_low <= slop)
            ways += placements(text, words, count, at + 1, new_low, new_high, slop);
    }
    return ways;
}

static double *make_phrase(QueryModel *model)
{
    Values phrase = {0};
    int slop = below(model, 3) ? 0 : below(model, 5);
    double idf_sum = 0;
    buf_format(&model->json, "{\"match_phrase\":{\"body\":{\"slop\":%d,\"query\":\"", slop);
    for (int count = 2 + below(model, 2); phrase.count < count;) {
        int word = below(model, 2) ? below(model, 3) : pick_word(model);
        if (slop && count_of(&phrase, word))
            continue;
        phrase.items[phrase.count++] = word;
        idf_sum += idf(model, BODY, word);
        buf_format(&model->json, "%s ", model->words[word]);
    }
    buf_format(&model->json, "\"}}}");
    model->scores_known &= slop == 0;
    double *freqs = new_scores(model, 0);
    for (int doc = 0; doc < DOCS; doc++)
        freqs[doc] = placements(&model->values[BODY][doc], phrase.items, phrase.count, 0,
                                MAX_VALUES, -MAX_VALUES, slop);
    return bm25(model, BODY, idf_sum, freqs);
}

/* The clauses of one kind: by document, their sum, their best and how many match. */
typedef struct Group {
    int size;
    double *sum, *best, *matches;
} Group;

static Group new_group(QueryModel *model, int size)
{
    return (Group){size, new_scores(model, 0), new_scores(model, 0), new_scores(model, 0)};
}

static void group_add(Group *group, const double *scores)
{
    for (int doc = 0; doc < DOCS; doc++) {
        group->sum[doc] += MAX(scores[doc], 0);
        group->best[doc] = MAX(group->best[doc], scores[doc]);
        group->matches[doc] += scores[doc] >= 0;
    }
}

static double *make_match(QueryModel *model)
{
    int field = below(model, 3) ? BODY : TITLE;
    Group words = new_group(model, 2 + below(model, below(model, 8) ? 4 : 24));
    int required = below(model, 2) ? 1 : 1 + below(model, MIN(words.size, 5));
    buf_format(&model->json, "{\"match\":{\"%s\":{\"minimum_should_match\":%d,\"query\":\"",
               field_names[field], required);
    for (int i = 0; i < words.size; i++) {
        int word = pick_word(model);
        buf_format(&model->json, "%s ", model->words[word]);
        group_add(&words, term_scores(model, field, word));
    }
    buf_format(&model->json, "\"}}}");
    for (int doc = 0; doc < DOCS; doc++)
        words.sum[doc] = words.matches[doc] >= required ? words.sum[doc] : MISS;
    return words.sum;
}

static double *make_query(QueryModel *model, int depth);

static Group make_group(QueryModel *model, const char *name, int size, int depth)
{
    Group group = new_group(model, size);
    buf_format(&model->json, "\"%s\":[", name);
    for (int i = 0; i < size; i++) {
        buf_format(&model->json, "%s", i ? "," : "");
        group_add(&group, make_query(model, depth - 1));
    }
    buf_format(&model->json, "],");
    return group;
}

/* Also closes the query. */
static double put_boost(QueryModel *model)
{
    static const double boosts[] = {1, 1, 1, 1, 1, 0, 0.3, 2, 7.5};
    double boost = boosts[below(model, COUNT_OF(boosts))];
    buf_format(&model->json, "\"boost\":%g}}", boost);
    return boost;
}

static double *make_bool(QueryModel *model, int depth)
{
    buf_format(&model->json, "{\"bool\":{");
    Group must = make_group(model, "must", below(model, 2) * below(model, 4), depth);
    Group filter = make_group(model, "filter", below(model, 3) == 0, depth);
    Group must_not = make_group(model, "must_not", below(model, 4) == 0, depth);
    Group should = make_group(model, "should", below(model, 4), depth);
    int required = below(model, 3) ? 0 : below(model, 3);
    buf_format(&model->json, "\"minimum_should_match\":%d,", required);
    double boost = put_boost(model);
    if (must.size + filter.size + must_not.size + should.size == 0)
        return new_scores(model, boost);
    if (must.size + filter.size == 0)
        required = should.size ? MAX(required, 1) : 0;
    for (int doc = 0; doc < DOCS; doc++) {
        bool matches = must.matches[doc] == must.size && filter.matches[doc] == filter.size &&
                       !must_not.matches[doc] && should.matches[doc] >= required;
        must.sum[doc] = matches ? boost * (must.sum[doc] + should.sum[doc]) : MISS;
    }
    return must.sum;
}

static double *make_dis_max(QueryModel *model, int depth)
{
    double tie = (const double[]){0, 0, 0.3, 1}[below(model, 4)];
    buf_format(&model->json, "{\"dis_max\":{\"tie_breaker\":%g,", tie);
    Group any = make_group(model, "queries", 1 + below(model, 3), depth);
    double boost = put_boost(model);
    for (int doc = 0; doc < DOCS; doc++)
        any.sum[doc] = any.matches[doc]
                           ? boost * (any.best[doc] + tie * (any.sum[doc] - any.best[doc]))
                           : MISS;
    return any.sum;
}

static double *make_constant(QueryModel *model, int depth)
{
    buf_format(&model->json, "{\"constant_score\":{\"filter\":");
    double *scores = make_query(model, depth - 1);
    buf_append_char(&model->json, ',');
    double boost = put_boost(model);
    for (int doc = 0; doc < DOCS; doc++)
        scores[doc] = scores[doc] >= 0 ? boost : MISS;
    return scores;
}

static double *make_query(QueryModel *model, int depth)
{
    static double *(*const leaves[])(QueryModel *) = {
        make_term, make_term, make_filter, make_filter, make_match, make_match, make_phrase};
    static double *(*const compounds[])(QueryModel *, int) = {
        make_bool, make_bool, make_bool, make_bool, make_dis_max, make_constant};
    if (depth > 0 && below(model, 3))
        return compounds[below(model, COUNT_OF(compounds))](model, depth);
    return leaves[below(model, COUNT_OF(leaves))](model);
}

ModelQuery query_model_next(QueryModel *model, Rng *rng)
{
    arena_reset(model->arena);
    model->rng = rng;
    model->json.len = 0;
    model->scores_known = true;
    double *scores = make_query(model, below(model, 4));
    for (int doc = 0; doc < DOCS; doc++)
        scores[doc] = model->deleted[doc] ? MISS : scores[doc];
    return (ModelQuery){buf_str(&model->json), scores, model->scores_known};
}
