#include "base/error.h"
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static const struct {
    const char *type;
    int status;
} kinds[] = {
#define X(kind, type, status) {type, status},
    ERROR_KINDS(X)
#undef X
};

const char *error_kind_type(ErrorKind kind)
{
    return kinds[kind].type;
}

int error_kind_status(ErrorKind kind)
{
    return kinds[kind].status;
}

/* `text` may overlap `out`. */
static void copy_cut(char *out, size_t capacity, Str text)
{
    size_t len = str_cut(text, capacity - 1).len;
    if (len)
        memmove(out, text.ptr, len);
    out[len] = '\0';
}

/* One byte longer than a reason, to see whether the cut falls inside a character. */
typedef struct Draft {
    char text[ERROR_TEXT_MAX + 1];
} Draft;

#define DRAFT_FROM_ARGUMENTS(draft, format)                        \
    do {                                                           \
        va_list args;                                              \
        va_start(args, format);                                    \
        vsnprintf((draft).text, sizeof(draft).text, format, args); \
        va_end(args);                                              \
    } while (0)

bool error_set(Error *err, ErrorKind kind, const char *format, ...)
{
    Draft draft;
    DRAFT_FROM_ARGUMENTS(draft, format);
    copy_cut(err->reason, sizeof err->reason, str_from(draft.text));
    err->kind = kind;
    err->cause_kind = ERR_NONE;
    err->shard = -1;
    err->excerpt.end = 0;
    err->cause_reason[0] = '\0';
    err->index[0] = '\0';
    return false;
}

bool error_from_errno(Error *err, const char *format, ...)
{
    int code = errno;
    Draft draft;
    DRAFT_FROM_ARGUMENTS(draft, format);
    char scratch[128];
    error_set(err, code == ENOSPC || code == EDQUOT ? ERR_DISK_FULL : ERR_IO, "%s: %s", draft.text,
              strerror_r(code, scratch, sizeof scratch));
    errno = code;
    return false;
}

bool error_wrap(Error *err, ErrorKind kind, const char *format, ...)
{
    int status = error_kind_status(err->kind);
    if (status == 429 || status >= 500 || err->kind == ERR_CANCELLED)
        return false;
    Draft draft;
    DRAFT_FROM_ARGUMENTS(draft, format);
    copy_cut(err->cause_reason, sizeof err->cause_reason, str_from(err->reason));
    copy_cut(err->reason, sizeof err->reason, str_from(draft.text));
    err->cause_kind = err->kind;
    err->kind = kind;
    return false;
}

bool error_locate(Error *err, Str index, int shard)
{
    copy_cut(err->index, sizeof err->index, index);
    err->shard = shard;
    return false;
}

bool error_invalid_request(Error *err, const char *format, ...)
{
    Draft problem;
    DRAFT_FROM_ARGUMENTS(problem, format);
    return error_set(err, ERR_VALIDATION, "Validation Failed: 1: %s;", problem.text);
}

bool error_newer_format(Error *err, uint64_t found, unsigned newest, const char *format, ...)
{
    Draft subject;
    DRAFT_FROM_ARGUMENTS(subject, format);
    return error_set(err, ERR_NEWER_FORMAT,
                     "%s has format %" PRIu64 ", and this version of Trawl reads up to %u: a newer "
                     "version wrote it, or it is damaged",
                     subject.text, found, newest);
}
