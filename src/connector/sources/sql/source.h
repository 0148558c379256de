/* A source over any driver. */
#pragma once
#include "connector/sources/sql/driver.h"

/* clang-format off */
#define SQL_TABLE_OPTIONS                                                                          \
    {"tables", "Tables, or * for all", OPTION_LIST, "[\"*\"]", false, false},                      \
    {"access_control_column", "Column of those who may see a row", OPTION_TEXT, NULL, false, false}, \
    {"cursor_column", "Column that rises when a row changes", OPTION_TEXT, NULL, false, false},    \
    {"cursor_overlap", "How far a cursor is set back", OPTION_INTEGER, "600", false, false},       \
    {"fetch_size", "Changed rows to ask for at once", OPTION_INTEGER, "2000", false, false},       \
    {"read_timeout", "Seconds to wait for the next row", OPTION_INTEGER, "600", false, false}

/* The members that the SourceTypes of all drivers share. */
#define SQL_SOURCE_MEMBERS(option_table)                                                           \
    .options = (option_table), .option_count = COUNT_OF(option_table),                             \
    .neutral_options = "tables fetch_size retry_count connect_timeout read_timeout "               \
                       "cursor_overlap ssl_enabled ssl_ca",                                        \
    .hashes_change_fields = true, .list = sql_source_list, .gather = sql_source_gather,            \
    .describe = sql_source_describe, .samples = sql_source_samples
/* clang-format on */

void *sql_source_open(const SqlDriver *driver, const SourceSetup *setup, Arena *arena, Error *err);
StrMap sql_source_samples(void *subject, Arena *arena);
bool sql_source_list(void *subject, SourceBatch *batch, Error *err);
bool sql_source_gather(void *subject, SourceItem *const *items, size_t count, Arena *arena,
                       Error *err);
bool sql_source_describe(void *subject, const SourceItem *item, Arena *scratch, JsonWriter *out,
                         Error *err);
