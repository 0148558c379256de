/* A damaged segment. */
#include "shared/segment_damage.h"
#include "support/segment_model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    segment_damage(model_segment_sample, (Str){(const char *)data, size});
    return 0;
}
