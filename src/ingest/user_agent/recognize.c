/* A text is tried against a thousand rules, but logs repeat few texts. So a call borrows a worker,
 * which has a matcher for each rule and remembers its answers. */
#include "ingest/user_agent/recognize.h"
#include "base/map.h"
#include <sched.h>
#include <stdatomic.h>

enum { TEXT_MAX_BYTES = 8192, REMEMBERED_MAX_BYTES = 4 << 20, WORKER_SLOTS = 16 };

typedef struct Worker {
    Arena *arena, *memory;
    RegexMatcher **matchers[AGENT_ASPECTS];
    StrMap known; /* Of AgentFacts, in `memory`. */
} Worker;

static Worker *_Atomic idle_workers[WORKER_SLOTS];

static Worker *worker_create(const AgentRules *rules)
{
    Arena *arena = arena_create(NULL);
    Worker *worker = arena_new(arena, Worker);
    *worker = (Worker){.arena = arena, .memory = arena_create_child(arena)};
    for (AgentAspect aspect = 0; aspect < AGENT_ASPECTS; aspect++) {
        size_t count = rules->of[aspect].len;
        worker->matchers[aspect] = arena_array(arena, RegexMatcher *, count);
        for (size_t i = 0; i < count; i++)
            worker->matchers[aspect][i] =
                regex_matcher_create(arena, rules->of[aspect].items[i].regex);
    }
    return worker;
}

static Str group_of(const AgentRule *rule, const RegexMatcher *matcher, uint32_t group)
{
    return group <= regex_group_count(rule->regex) ? regex_group(matcher, group) : STR_NONE;
}

/* Unlike in Java, a replacement may name a group that the pattern lacks. */
static Str part_of(const AgentRule *rule, const RegexMatcher *matcher, uint32_t part, Arena *arena)
{
    Str rest = rule->replacements[part];
    Buf text = {0};
    if (rest.len == 0)
        buf_append_str(&text, group_of(rule, matcher, part + 1));
    while (rest.len) {
        bool is_group =
            rest.len > 1 && rest.ptr[0] == '$' && rest.ptr[1] > '0' && rest.ptr[1] <= '9';
        buf_append_str(&text, is_group ? group_of(rule, matcher, (uint32_t)(rest.ptr[1] - '0'))
                                       : str_slice(rest, 0, 1));
        rest = str_skip(rest, 1 + is_group);
    }
    return str_trim(buf_move_to_arena(&text, arena));
}

static Str version_of(const AgentRule *rule, const RegexMatcher *matcher, Arena *arena)
{
    Str version = STR_NONE, number;
    for (uint32_t part = 1;
         part < AGENT_PARTS && (number = part_of(rule, matcher, part, arena)).len; part++)
        version = arena_format(arena, "%.*s%s%.*s", STR_ARG(version), part > 1 ? "." : "",
                               STR_ARG(number));
    return version;
}

static const AgentFacts *work_out(Worker *worker, const AgentRules *rules, Str text, Error *err)
{
    if (arena_size(worker->memory) > REMEMBERED_MAX_BYTES) {
        arena_reset(worker->memory);
        worker->known = (StrMap){0};
    }
    AgentFacts *facts = arena_new(worker->memory, AgentFacts);
    for (AgentAspect aspect = 0; aspect < AGENT_ASPECTS; aspect++) {
        for (size_t i = 0; i < rules->of[aspect].len; i++) {
            const AgentRule *rule = &rules->of[aspect].items[i];
            RegexMatcher *matcher = worker->matchers[aspect][i];
            regex_begin(matcher, text);
            RegexOutcome outcome = regex_find(matcher, err);
            if (outcome == REGEX_FAILED)
                return NULL;
            if (outcome == REGEX_NO_MATCH)
                continue;
            facts->of[aspect].name = part_of(rule, matcher, 0, worker->memory);
            if (aspect != AGENT_DEVICE)
                facts->of[aspect].version = version_of(rule, matcher, worker->memory);
            break;
        }
    }
    str_map_put(worker->memory, &worker->known, arena_copy_str(worker->memory, text), facts);
    return facts;
}

bool agent_recognize(const AgentRules *rules, Str text, Arena *arena, AgentFacts *facts, Error *err)
{
    if (text.len > TEXT_MAX_BYTES)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "a user agent may have at most [%d] bytes, but this one has [%zu]",
                         TEXT_MAX_BYTES, text.len);
    Worker *_Atomic *slot = &idle_workers[(unsigned)sched_getcpu() % WORKER_SLOTS];
    Worker *worker = atomic_exchange(slot, NULL);
    worker = worker ? worker : worker_create(rules);
    const AgentFacts *found = str_map_get(&worker->known, text);
    found = found ? found : work_out(worker, rules, text, err);
    for (AgentAspect aspect = 0; found && aspect < AGENT_ASPECTS; aspect++) {
        facts->of[aspect].name = arena_copy_str(arena, found->of[aspect].name);
        facts->of[aspect].version = arena_copy_str(arena, found->of[aspect].version);
    }
    if ((worker = atomic_exchange(slot, worker)))
        arena_free(worker->arena);
    return found != NULL;
}
