/* Makes documents of items: describes them, asks the rules, and reads what they let through. */
#include "codec/date/format.h"
#include "connector/sync/stage/stages.h"

enum { HELD_BYTES = 128 * 1024, HELD_DRAFTS = 256, LARGE_BYTES = 256 * 1024, OUTAGES_MAX = 50 };

/* The years 1 to 9999. */
#define FIRST_MILLIS INT64_C(-62135596800000)
#define LAST_MILLIS INT64_C(253402300799999)

typedef struct Reader {
    Sync *sync;
    Arena *scratch; /* For one item. */
    DocumentWriter writer;
    /* Their bodies are in the writer, end to end, and have only their lengths yet. */
    Draft drafts[HELD_DRAFTS];
    size_t len;
    size_t weight; /* Taken for the last of them. */
    SyncCounts counts;
} Reader;

bool document_open(const Sync *sync, DocumentWriter *writer, const SourceItem *item, Str id,
                   Arena *scratch, Error *err)
{
    int64_t millis = MIN(MAX(item->modified_millis, FIRST_MILLIS), LAST_MILLIS);
    if (writer->timestamp.len == 0 || millis != writer->timestamp_millis) {
        writer->timestamp.len = 0;
        writer->timestamp_millis = millis;
        date_print(&date_format_default, NULL, (Instant){.millis = millis}, &writer->timestamp);
    }
    JsonWriter *out = &writer->out;
    out->needs_comma = false;
    json_begin_object(out);
    json_put_string(out, "id", id);
    json_put_string(out, "_timestamp", buf_str(&writer->timestamp));
    return sync->type->describe(sync->source, item, scratch, out, err);
}

void document_writer_free(DocumentWriter *writer)
{
    buf_free(&writer->out.buf);
    buf_free(&writer->timestamp);
}

static bool ask_rules(Reader *reader, size_t start, bool *included, Error *err)
{
    JsonWriter *out = &reader->writer.out;
    JsonMark open = json_mark(out);
    json_end_object(out);
    const Json *document =
        json_parse_padded(reader->scratch, str_skip(buf_str(&out->buf), start), err);
    bool ok =
        document && sync_rules_judge(reader->sync->rules, document, reader->scratch, included, err);
    json_rewind(out, open);
    return ok;
}

static bool read_content(Reader *reader, const SourceItem *item, Error *err)
{
    Sync *sync = reader->sync;
    size_t bytes = sync->type->download_bytes ? sync->type->download_bytes(item) : 0;
    reader->weight = bytes >= LARGE_BYTES ? bytes : 0;
    if (reader->weight && !sync_take_weight(sync, reader->weight))
        return error_set(err, ERR_CANCELLED, "task cancelled");
    return sync->type->read(sync->source, item, reader->scratch, &reader->writer.out, err);
}

/* Whatever the verdict, the writer is left with a whole object, or with none. */
static Verdict make_document(Reader *reader, const Wanted *wanted, Error *err)
{
    const Sync *sync = reader->sync;
    const SourceItem *item = wanted->item;
    JsonWriter *out = &reader->writer.out;
    JsonMark start = json_mark(out);
    bool has_rules = sync_rules_exclude_any(sync->rules);
    bool is_gone = item->problem && wanted->is_gathered;
    bool is_described =
        !is_gone && (has_rules || !sync->plan->dry_run) &&
        document_open(sync, &reader->writer, item, wanted->entry.id, reader->scratch, err);
    if (!is_described) {
        json_rewind(out, start);
        if (item->problem)
            error_set(err, ERR_IO, "%s", item->problem);
        return item->problem || has_rules || !sync->plan->dry_run ? VERDICT_FAILED : VERDICT_WRITE;
    }
    JsonMark described = json_mark(out);
    bool included = true;
    bool ok = !has_rules || ask_rules(reader, start.len, &included, err);
    if (ok && included && item->problem)
        ok = error_set(err, ERR_IO, "%s", item->problem);
    if (ok && included && sync->wants_content)
        ok = read_content(reader, item, err);
    if (!ok)
        json_rewind(out, described);
    json_end_object(out);
    return !ok ? VERDICT_FAILED : included ? VERDICT_WRITE : VERDICT_EXCLUDED;
}

/* One item's fault is not the sync's, unless the source seems to be down. */
static bool bear_failure(Reader *reader, Str id, Error *err)
{
    Sync *sync = reader->sync;
    if (err->kind == ERR_CANCELLED ||
        (err->kind == ERR_UNAVAILABLE && ++sync->outages_in_a_row >= OUTAGES_MAX))
        return false;
    Str cause = str_from(err->cause_kind ? err->cause_reason : "");
    sync_note_failure(sync, id, STAGE_READ,
                      failure_reason(reader->scratch, str_from(err->reason), cause));
    return true;
}

static bool read_item(Reader *reader, const Wanted *wanted, Error *err)
{
    Sync *sync = reader->sync;
    const LedgerEntry *entry = &wanted->entry;
    Buf *text = &reader->writer.out.buf;
    size_t start = text->len;
    Verdict verdict = make_document(reader, wanted, err);
    if (verdict == VERDICT_FAILED && !bear_failure(reader, entry->id, err))
        return false;
    arena_reset(reader->scratch);
    if (verdict == VERDICT_WRITE && sync->outages_in_a_row)
        sync->outages_in_a_row = 0;
    reader->counts.excluded += verdict == VERDICT_EXCLUDED;
    if (verdict == VERDICT_WRITE || is_owned(entry->standing))
        reader->drafts[reader->len++] = (Draft){
            entry->id, {NULL, text->len - start}, entry->fingerprint, entry->standing, verdict};
    else
        text->len = start;
    return true;
}

static bool hand_over(Reader *reader, const Batch *batch, Error *err)
{
    Buf *text = &reader->writer.out.buf;
    size_t offset = 0;
    for (Draft *draft = reader->drafts; draft < reader->drafts + reader->len; draft++) {
        draft->body = str_slice(buf_str(text), offset, offset + draft->body.len);
        offset += draft->body.len;
    }
    /* The download is gone, and only the text that came of it goes on. */
    size_t weight = text->len >= LARGE_BYTES ? MIN(reader->weight, text->len) : 0;
    sync_release_weight(reader->sync, reader->weight - weight);
    bool ok =
        reader->len == 0 || parcel_add(reader->sync, batch, reader->drafts, reader->len, weight);
    if (reader->counts.excluded)
        sync_count(reader->sync, reader->counts);
    reader->counts = (SyncCounts){0};
    reader->len = reader->weight = text->len = 0;
    if (text->capacity > (size_t)4 * HELD_BYTES)
        buf_free(text);
    text->budget = &reader->sync->task.budget;
    return ok || error_set(err, ERR_CANCELLED, "task cancelled");
}

static bool read_run(Reader *reader, const Run *run, Error *err)
{
    if (!task_check(&reader->sync->task, err))
        return false;
    VEC_FOR_EACH(wanted, run) {
        if (!read_item(reader, wanted, err))
            return false;
        bool is_full = reader->len == HELD_DRAFTS || reader->weight ||
                       reader->writer.out.buf.len >= HELD_BYTES;
        if (is_full && !hand_over(reader, run->batch, err))
            return false;
    }
    return hand_over(reader, run->batch, err);
}

bool stage_read(Sync *sync, Error *err)
{
    Reader reader = {.sync = sync, .scratch = arena_create(&sync->task.budget)};
    reader.writer.out.buf.budget = &sync->task.budget;
    bool ok = true;
    for (Run *run; ok && (run = queue_take(&sync->runs));)
        if ((ok = read_run(&reader, run, err)))
            batch_release(sync, run->batch);
    document_writer_free(&reader.writer);
    arena_free(reader.scratch);
    if (ok && --sync->readers_left == 0)
        parcel_flush(sync, true);
    return ok;
}
