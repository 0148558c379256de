/* A point's id, and a damaged time-series segment. */
#include "segment/series.h"
#include "shared/segment_damage.h"
#include "support/segment_model.h"
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str text = {(const char *)data, size};
    SeriesId id;
    char printed[SERIES_ID_LEN];
    if (series_id_parse(text, &id) &&
        !str_equals(series_id_print(id.tsid_prefix, id.time, printed), text))
        abort();
    segment_damage(model_series_sample, text);
    return 0;
}
