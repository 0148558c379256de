/* The input is a list of changes to a sound segment, made behind its checksums: three bytes of
 * offset and the new byte. */
#include "support/segment_model.h"
#include "support/segment_walk.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Segment *sound;
    if (!sound)
        sound = model_segment_sample(1200);
    uint8_t *bytes;
    Segment *copy = segment_copy(sound, true, &bytes);
    for (; size >= 4; data += 4, size -= 4) {
        uint32_t offset = data[0] | (uint32_t)data[1] << 8 | (uint32_t)data[2] << 16;
        bytes[offset % segment_file(copy)->directory_offset] = data[3];
    }
    segment_exercise(copy);
    segment_release(copy);
    return 0;
}
