#include "json/shim.h"
#include <algorithm>
#include <charconv>
#include <simdjson.h>

namespace
{

// Only the first stage of the parser runs, so it needs no buffer for strings or a tree.
using Scanner = std::unique_ptr<simdjson::internal::dom_parser_implementation>;

constexpr size_t first_capacity = 16 << 10;

template <typename Real> size_t format(Real value, char *out, size_t capacity)
{
    return std::to_chars(out, out + capacity, value, std::chars_format::scientific).ptr - out;
}

template <typename Real> ShimNumber parse(const char *text, size_t len, Real *value)
{
    auto [end, error] = std::from_chars(text, text + len, *value);
    if (end != text + len || error == std::errc::invalid_argument)
        return SHIM_NOT_A_NUMBER;
    return error == std::errc() ? SHIM_NUMBER : SHIM_OUT_OF_RANGE;
}

} // namespace

void *shim_scanner_create(void)
{
    return new Scanner();
}

void shim_scanner_destroy(void *scanner)
{
    delete static_cast<Scanner *>(scanner);
}

ShimScan shim_scan(void *scanner, const char *text, size_t len, const uint32_t **starts,
                   size_t *count)
{
    Scanner &parser = *static_cast<Scanner *>(scanner);
    if ((!parser || parser->capacity() < len) &&
        simdjson::get_active_implementation()->create_dom_parser_implementation(
            std::max(len, first_capacity), 1, parser)) {
        parser.reset();
        return SHIM_NO_MEMORY;
    }
    if (parser->stage1(reinterpret_cast<const uint8_t *>(text), len,
                       simdjson::stage1_mode::regular))
        return SHIM_MALFORMED;
    *starts = parser->structural_indexes.get();
    *count = parser->n_structural_indexes;
    return SHIM_SCANNED;
}

size_t shim_format_double(double value, char *out, size_t capacity)
{
    return format(value, out, capacity);
}

size_t shim_format_float(float value, char *out, size_t capacity)
{
    return format(value, out, capacity);
}

ShimNumber shim_parse_double(const char *text, size_t len, double *value)
{
    return parse(text, len, value);
}

ShimNumber shim_parse_float(const char *text, size_t len, float *value)
{
    return parse(text, len, value);
}
