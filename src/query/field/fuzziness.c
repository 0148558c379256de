#include "query/field/fuzziness.h"
#include "json/number.h"

static bool read_lengths(Str text, Fuzziness *fuzziness)
{
    size_t comma = str_find(text, ',');
    return comma != STR_NOT_FOUND &&
           str_to_int64(str_slice(text, 0, comma), &fuzziness->one_edit) &&
           str_to_int64(str_skip(text, comma + 1), &fuzziness->two_edits) &&
           fuzziness->one_edit >= 0 && fuzziness->one_edit <= fuzziness->two_edits;
}

bool fuzziness_read(Str text, Fuzziness *fuzziness, Error *err)
{
    *fuzziness = FUZZINESS_AUTO;
    if (str_equals_ignoring_case(str_slice(text, 0, MIN(text.len, 4)), STR("auto")))
        return text.len == 4 ||
               (text.ptr[4] == ':' && read_lengths(str_skip(text, 5), fuzziness)) ||
               error_set(err, ERR_PARSE, "failed to parse [%.*s] as a \"auto:int,int\"",
                         STR_ARG(text));
    float edits;
    if (!number_parse_float(text, &edits) || (edits != 0 && edits != 1 && edits != 2))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "fuzziness cannot be [%.*s]. Valid edit distances are [0, 1, 2]",
                         STR_ARG(text));
    *fuzziness = fuzziness_of_edits((unsigned)edits);
    return true;
}

const Levenshtein *fuzzy_automaton(Arena *arena, Str word, const FuzzyOptions *options)
{
    int64_t length = (int64_t)str_char_count(word);
    Fuzziness fuzziness = options->fuzziness.given ? options->fuzziness : FUZZINESS_AUTO;
    return levenshtein_create(arena, word,
                              0u + (length >= fuzziness.one_edit) + (length >= fuzziness.two_edits),
                              (size_t)options->prefix_length, options->transpositions);
}
