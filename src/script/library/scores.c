/* The functions that only scoring scripts have. */
#include "base/hash.h"
#include "base/units.h"
#include "codec/date/math.h"
#include "script/library/library.h"
#include "script/run/access.h"
#include "script/run/arithmetic.h"
#include "script/run/containers.h"
#include <math.h>

static ScriptValue saturation(const Call *call)
{
    return script_double(call->args[0].real / (call->args[1].real + call->args[0].real));
}

static ScriptValue sigmoid(const Call *call)
{
    double raised = pow(call->args[0].real, call->args[2].real);
    return script_double(raised / (pow(call->args[1].real, call->args[2].real) + raised));
}

/* What a decay's first four arguments mean, so that they are parsed once. */
typedef struct DecayMemo {
    struct DecayMemo *next;
    ScriptValue args[4];
    ScriptValue (*read)(ScriptRun *run, struct DecayMemo *memo);
    ScriptPoint point;
    int64_t origin_millis;
    double scale, offset, log_decay;
} DecayMemo;

enum { DECAY_LINEAR, DECAY_EXP, DECAY_GAUSS };

static ScriptValue decayed(const Call *call, const DecayMemo *memo, double distance)
{
    distance = distance > memo->offset ? distance - memo->offset : 0;
    if (call->variant == DECAY_EXP)
        return script_double(exp(memo->log_decay / memo->scale * distance));
    if (call->variant == DECAY_GAUSS)
        return script_double(
            exp(0.5 * distance * distance / (0.5 * memo->scale * memo->scale / memo->log_decay)));
    double reach = memo->scale / (1 - call->args[3].real);
    return script_double(fmax(0, (reach - distance) / reach));
}

static ScriptValue decay_number(const Call *call)
{
    DecayMemo memo = {.scale = call->args[1].real, .offset = call->args[2].real};
    memo.log_decay = call->variant == DECAY_LINEAR ? 0 : log(call->args[3].real);
    return decayed(call, &memo, fabs(call->args[4].real - call->args[0].real));
}

static ScriptValue read_dates(ScriptRun *run, DecayMemo *memo)
{
    Error err;
    Instant origin;
    int64_t scale, offset;
    if (!date_math_parse(&(DateReading){.format = &date_format_default}, script_str(memo->args[0]),
                         clock_epoch_millis(), &origin, &err) ||
        !units_parse_millis(script_str(memo->args[1]), "scale", &scale, &err) ||
        !units_parse_millis(script_str(memo->args[2]), "offset", &offset, &err))
        return run_throw_error(run, "IllegalArgument", &err);
    if (str_starts_with(script_str(memo->args[0]), STR("now")))
        return run_throw(run, "IllegalArgument",
                         "a decay's origin cannot be [now]; pass the time as a parameter");
    memo->origin_millis = origin.millis;
    memo->scale = (double)scale;
    memo->offset = (double)offset;
    return script_null();
}

static ScriptValue read_distances(ScriptRun *run, DecayMemo *memo)
{
    const ScriptGeometry *geometry = run->docs->geometry;
    Error err;
    bool ok = geometry->parse_point(script_str(memo->args[0]), &memo->point, &err) &&
              geometry->parse_distance(script_str(memo->args[1]), &memo->scale, &err) &&
              geometry->parse_distance(script_str(memo->args[2]), &memo->offset, &err);
    return ok ? script_null() : run_throw_error(run, "IllegalArgument", &err);
}

static ScriptValue recall(const Call *call, ScriptValue (*read)(ScriptRun *, DecayMemo *))
{
    enum { DECAYS_MAX = 64, ARGUMENT_MAX_BYTES = 256 };
    ScriptRun *run = call->run;
    unsigned count = 0;
    for (const DecayMemo *memo = run->decay; memo; memo = memo->next, count++) {
        bool same = memo->read == read && memo->args[3].real == call->args[3].real;
        for (int i = 0; i < 3 && same; i++)
            same = str_equals(script_str(memo->args[i]), script_str(call->args[i]));
        if (same)
            return object_value(SCRIPT_NULL, memo);
    }
    DecayMemo memo = {.next = run->decay, .read = read, .log_decay = log(call->args[3].real)};
    memcpy(memo.args, call->args, sizeof memo.args);
    if (count == DECAYS_MAX ||
        MAX(MAX(memo.args[0].len, memo.args[1].len), memo.args[2].len) > ARGUMENT_MAX_BYTES)
        return run_halt(
            run, "a script may use at most [%d] different decays, with arguments of [%d] bytes",
            DECAYS_MAX, ARGUMENT_MAX_BYTES);
    TRY(read(run, &memo));
    for (int i = 0; i < 3; i++)
        memo.args[i].text = arena_copy_str(run->home, script_str(memo.args[i])).ptr;
    run->decay = arena_copy(run->home, &memo, sizeof memo);
    return object_value(SCRIPT_NULL, run->decay);
}

static ScriptValue decay_date(const Call *call)
{
    const DecayMemo *memo = TRY(recall(call, read_dates)).object;
    return decayed(call, memo,
                   fabs((double)((__int128)call->args[4].integer - memo->origin_millis)));
}

static ScriptValue decay_geo(const Call *call)
{
    if (call->args[4].type != SCRIPT_GEO_POINT || !call->run->docs)
        return throw_cannot_cast(call->run, call->args[4], "GeoPoint");
    const DecayMemo *memo = TRY(recall(call, read_distances)).object;
    return decayed(call, memo,
                   call->run->docs->geometry->distance(
                       memo->point, *(const ScriptPoint *)call->args[4].object, false));
}

static ScriptValue random_score(const Call *call)
{
    ScriptDocs *docs = call->run->docs;
    if (!docs)
        return run_throw(call->run, "IllegalArgument", "there is no document to score here");
    uint64_t seed = hash_mix(docs->salt + (uint64_t)call->args[0].integer),
             key = docs->number(docs);
    if (call->count > 1) {
        ScriptValue values = TRY(doc_lookup(call->run, call->args[1], SCRIPT_DOC_VALUES)),
                    first = script_null();
        uint32_t cursor = 0;
        collection_next(call->run, values, &cursor, &first);
        key = first.type == SCRIPT_STRING      ? hash_bytes(first.text, first.len, 0)
              : first.type == SCRIPT_GEO_POINT ? hash_bytes(first.object, sizeof(ScriptPoint), 0)
                                               : (uint64_t)first.integer;
    }
    return script_double((double)(hash_mix(key ^ seed) >> 40) * 0x1p-24);
}

const Method score_methods[] = {
    FUNCTION("saturation", IN(SCORE), "dd", saturation, .result = SCRIPT_DOUBLE),
    FUNCTION("sigmoid", IN(SCORE), "ddd", sigmoid, .result = SCRIPT_DOUBLE),
    FUNCTION("decayNumericLinear, decayNumericExp, decayNumericGauss", IN(SCORE), "ddddd",
             decay_number, .result = SCRIPT_DOUBLE),
    FUNCTION("decayDateLinear, decayDateExp, decayDateGauss", IN(SCORE), "sssdt", decay_date,
             .result = SCRIPT_DOUBLE),
    FUNCTION("decayGeoLinear, decayGeoExp, decayGeoGauss", IN(SCORE), "sssdo", decay_geo),
    FUNCTION("randomScore", IN(SCORE), "i", random_score),
    FUNCTION("randomScore", IN(SCORE), "is", random_score),
    {0},
};
