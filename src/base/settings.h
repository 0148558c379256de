/* Settings: a flat map from dotted names to text, and the definitions that give the text a type.
 * A definition stands in the file that reads it, and in one table that validates the map. */
#pragma once
#include "base/arena.h"

typedef enum SettingType {
    SETTING_STRING,
    SETTING_BOOL,
    SETTING_INT,
    SETTING_REAL,
    SETTING_MILLIS,
    SETTING_BYTES, /* A size, or a percentage of the machine's memory. */
    SETTING_LIST,
} SettingType;

typedef enum SettingFlags {
    SETTING_DYNAMIC = 1, /* May change while in use. */
    SETTING_PRIVATE = 2, /* Only the server sets it. */
    SETTING_HINT = 4,    /* Cannot change a result; accepted and ignored. */
} SettingFlags;

typedef struct Setting {
    const char *name; /* May hold `*`, to define a group. */
    SettingType type;
    const char *fallback; /* The default, as text; NULL for none. */
    unsigned flags;
    int64_t min, max;    /* Of integers, durations and sizes. A max of 0 means none. */
    const char *choices; /* The allowed strings, comma-separated; NULL for any. */
} Setting;

typedef struct SettingEntry {
    Str name;
    Str value;    /* Of a list: its items, comma-separated. */
    StrList list; /* `items` is NULL unless the value was given as a list. */
    bool is_null; /* In an update: back to the default. */
} SettingEntry;

/* Sorted by name. Starts zeroed. */
typedef struct Settings {
    SettingEntry *items;
    size_t len;
    size_t capacity;
} Settings;

typedef struct SettingTable {
    const Setting *const *items;
    size_t len;
} SettingTable;

/* Both copy what they are given, and replace an entry of the same name. */
void settings_put(Arena *arena, Settings *settings, Str name, Str value);
void settings_put_entry(Arena *arena, Settings *settings, const SettingEntry *entry);
/* Copies `update` over `settings`. A null entry removes those that its name, a glob, matches. */
void settings_apply(Arena *arena, Settings *settings, const Settings *update);
const SettingEntry *settings_find(const Settings *settings, Str name);

const Setting *setting_table_find(SettingTable table, Str name);
/* Refuses an unknown name, or a value that its definition does not allow. */
bool settings_validate(const Settings *settings, SettingTable table, Error *err);

/* These read validated settings, which may be NULL. Durations and sizes are read as integers. */
Str setting_str(const Setting *setting, const Settings *settings);
bool setting_bool(const Setting *setting, const Settings *settings);
int64_t setting_int(const Setting *setting, const Settings *settings);
double setting_real(const Setting *setting, const Settings *settings);
StrList setting_list(const Setting *setting, const Settings *settings, Arena *arena);
