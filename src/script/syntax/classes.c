#include "script/syntax/classes.h"

#define PRIMITIVE(text, type)                                     \
    {                                                             \
        .name = (text), .holds = ON(type), .plain = SCRIPT_##type \
    }
#define BOXED(text, type)                                                    \
    {                                                                        \
        .name = (text), .holds = ON(type) | ON(NULL), .plain = SCRIPT_##type \
    }
#define CLASS(text, types)                          \
    {                                               \
        .name = (text), .holds = (types) | ON(NULL) \
    }
#define EXCEPTION(text, base, error)                                                         \
    {                                                                                        \
        .name = (text), .holds = ON(EXCEPTION) | ON(NULL), .parent = (base), .kind = (error) \
    }

const ScriptClass array_class = CLASS("def[]", ON(ARRAY));

/* The primitives come first, in the order of their types. */
static const ScriptClass classes[] = {
    PRIMITIVE("boolean", BOOLEAN),
    PRIMITIVE("byte", BYTE),
    PRIMITIVE("short", SHORT),
    PRIMITIVE("char", CHAR),
    PRIMITIVE("int", INT),
    PRIMITIVE("long", LONG),
    PRIMITIVE("float", FLOAT),
    PRIMITIVE("double", DOUBLE),
    BOXED("Boolean", BOOLEAN),
    BOXED("Byte", BYTE),
    BOXED("Short", SHORT),
    BOXED("Character", CHAR),
    BOXED("Integer", INT),
    BOXED("Long", LONG),
    BOXED("Float", FLOAT),
    BOXED("Double", DOUBLE),
    CLASS("def", ON_ANY),
    CLASS("Object", ON_ANY),
    CLASS("void", ON_ANY),
    CLASS("Comparable", ON_ANY),
    CLASS("Number", ON_NUMBERS),
    CLASS("String", ON(STRING)),
    CLASS("CharSequence", ON(STRING) | ON(BUILDER)),
    CLASS("StringBuilder", ON(BUILDER)),
    CLASS("StringBuffer", ON(BUILDER)),
    CLASS("Iterable", ON_COLLECTIONS),
    CLASS("Collection", ON_COLLECTIONS),
    CLASS("List", ON_LISTS),
    CLASS("ArrayList", ON(LIST)),
    CLASS("LinkedList", ON(LIST)),
    CLASS("ArrayDeque", ON(LIST)),
    CLASS("Deque", ON(LIST)),
    CLASS("Queue", ON(LIST)),
    CLASS("Set", ON(SET)),
    CLASS("HashSet", ON(SET)),
    CLASS("LinkedHashSet", ON(SET)),
    CLASS("TreeSet", ON(SET)),
    CLASS("SortedSet", ON(SET)),
    CLASS("Map", ON(MAP) | ON(DOC)),
    CLASS("HashMap", ON(MAP)),
    CLASS("LinkedHashMap", ON(MAP)),
    CLASS("TreeMap", ON(MAP)),
    CLASS("SortedMap", ON(MAP)),
    CLASS("Map.Entry", ON(ENTRY)),
    CLASS("Iterator", ON(ITERATOR)),
    CLASS("Stream", ON(STREAM)),
    CLASS("IntStream", ON(STREAM)),
    CLASS("LongStream", ON(STREAM)),
    CLASS("DoubleStream", ON(STREAM)),
    CLASS("Optional", ON(OPTIONAL)),
    CLASS("OptionalInt", ON(OPTIONAL)),
    CLASS("OptionalLong", ON(OPTIONAL)),
    CLASS("OptionalDouble", ON(OPTIONAL)),
    CLASS("Function", ON(FUNCTION)),
    CLASS("BiFunction", ON(FUNCTION)),
    CLASS("Supplier", ON(FUNCTION)),
    CLASS("Consumer", ON(FUNCTION)),
    CLASS("BiConsumer", ON(FUNCTION)),
    CLASS("Predicate", ON(FUNCTION)),
    CLASS("BiPredicate", ON(FUNCTION)),
    CLASS("UnaryOperator", ON(FUNCTION)),
    CLASS("BinaryOperator", ON(FUNCTION)),
    CLASS("Comparator", ON(FUNCTION)),
    CLASS("Pattern", ON(PATTERN)),
    CLASS("Matcher", ON(MATCHER)),
    CLASS("ZonedDateTime", ON(DATE)),
    CLASS("OffsetDateTime", ON(DATE)),
    CLASS("Instant", ON(INSTANT)),
    CLASS("LocalDate", ON(LOCAL_DATE)),
    CLASS("LocalDateTime", ON(LOCAL_DATE_TIME)),
    CLASS("TemporalAccessor", ON_TEMPORALS),
    CLASS("Duration", ON(DURATION)),
    CLASS("ZoneId", ON(ZONE)),
    CLASS("ZoneOffset", ON(ZONE)),
    CLASS("DateTimeFormatter", ON(FORMATTER)),
    CLASS("ChronoUnit", ON(ENUM)),
    CLASS("ChronoField", ON(ENUM)),
    CLASS("DayOfWeek", ON(ENUM)),
    CLASS("Month", ON(ENUM)),
    CLASS("TextStyle", ON(ENUM)),
    CLASS("Locale", ON(ENUM)),
    CLASS("GeoPoint", ON(GEO_POINT)),
    CLASS("Math", 0),
    CLASS("StrictMath", 0),
    CLASS("System", 0),
    CLASS("Objects", 0),
    CLASS("Arrays", 0),
    CLASS("Collections", 0),
    CLASS("Collectors", 0),
    CLASS("UUID", 0),
    CLASS("Processors", 0),
    CLASS("Metadata", ON(METADATA)),
    CLASS("WriteField", ON(SOURCE_FIELD)),
    CLASS("MovingFunctions", 0),
    EXCEPTION("Exception", "", ERR_RUNTIME),
    EXCEPTION("RuntimeException", "Exception", ERR_RUNTIME),
    EXCEPTION("IllegalArgumentException", "RuntimeException", ERR_ILLEGAL_ARGUMENT),
    EXCEPTION("NumberFormatException", "IllegalArgumentException", ERR_NUMBER_FORMAT),
    EXCEPTION("IllegalStateException", "RuntimeException", ERR_INTERNAL),
    EXCEPTION("NullPointerException", "RuntimeException", ERR_NULL_POINTER),
    EXCEPTION("ClassCastException", "RuntimeException", ERR_CLASS_CAST),
    EXCEPTION("ArithmeticException", "RuntimeException", ERR_ARITHMETIC),
    EXCEPTION("IndexOutOfBoundsException", "RuntimeException", ERR_OUT_OF_BOUNDS),
    EXCEPTION("ArrayIndexOutOfBoundsException", "IndexOutOfBoundsException", ERR_OUT_OF_BOUNDS),
    EXCEPTION("StringIndexOutOfBoundsException", "IndexOutOfBoundsException", ERR_OUT_OF_BOUNDS),
    EXCEPTION("NoSuchElementException", "RuntimeException", ERR_RUNTIME),
    EXCEPTION("ConcurrentModificationException", "RuntimeException", ERR_RUNTIME),
    EXCEPTION("UnsupportedOperationException", "RuntimeException", ERR_RUNTIME),
    EXCEPTION("DateTimeException", "RuntimeException", ERR_DATE_TIME),
    EXCEPTION("DateTimeParseException", "DateTimeException", ERR_DATE_TIME),
};

const ScriptClass *class_find(Str name)
{
    for (size_t i = 0; name.len && i < COUNT_OF(classes); i++)
        if (classes[i].name[0] == name.ptr[0] && str_is(name, classes[i].name))
            return &classes[i];
    return NULL;
}

const ScriptClass *class_of_primitive(ScriptType type)
{
    return &classes[type - SCRIPT_BOOLEAN];
}

bool class_extends(const ScriptClass *exception, const ScriptClass *ancestor)
{
    while (exception && exception != ancestor)
        exception = class_find(str_from(exception->parent));
    return exception != NULL;
}

const char *type_name(ScriptType type)
{
    static const char *const names[SCRIPT_TYPE_COUNT] = {"null",
                                                         "boolean",
                                                         "byte",
                                                         "short",
                                                         "char",
                                                         "int",
                                                         "long",
                                                         "float",
                                                         "double",
                                                         "String",
                                                         "ArrayList",
                                                         "def[]",
                                                         "Set",
                                                         "HashMap",
                                                         "ZonedDateTime",
                                                         "Instant",
                                                         "LocalDate",
                                                         "LocalDateTime",
                                                         "Duration",
                                                         "ZoneId",
                                                         "DateTimeFormatter",
                                                         "Enum",
                                                         "GeoPoint",
                                                         "StringBuilder",
                                                         "Map.Entry",
                                                         "Iterator",
                                                         "Stream",
                                                         "Collector",
                                                         "Optional",
                                                         "Function",
                                                         "Pattern",
                                                         "Matcher",
                                                         "Exception",
                                                         "LeafDocLookup",
                                                         "ScriptDocValues",
                                                         "Field",
                                                         "WriteField",
                                                         "Metadata"};
    return names[type];
}
