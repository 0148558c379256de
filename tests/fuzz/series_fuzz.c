/* The input is a point's id, and also a list of changes to a sound time-series segment, made behind
 * its checksums before it is opened: three bytes of offset and the new byte. */
#include "segment/series.h"
#include "support/segment_model.h"
#include "support/segment_walk.h"
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str text = {(const char *)data, size};
    SeriesId id;
    char printed[SERIES_ID_LEN];
    if (series_id_parse(text, &id) &&
        !str_equals(series_id_print(id.tsid_prefix, id.time, printed), text))
        abort();

    static Segment *sound;
    if (!sound)
        sound = model_series_sample(1200);
    uint8_t *bytes;
    SegmentFile *file = segment_copy_file(sound, true, &bytes);
    for (const uint8_t *change = data; change + 4 <= data + size; change += 4)
        bytes[(change[0] | change[1] << 8 | change[2] << 16) % file->directory_offset] = change[3];
    Error err;
    Segment *copy = segment_open(file, &err);
    if (copy)
        segment_exercise(copy);
    segment_release(copy);
    return 0;
}
