#include "node/write/remote/parcel.h"

/* The parts that an item has, beside its action and body. */
enum {
    HAS_ID = 1,
    ID_IS_GENERATED = 2,
    HAS_ROUTING = 4,
    HAS_RETRIES = 8,
    HAS_TEMPLATES = 16,
    HAS_FETCH = 32,
    IS_REPEATED = 64,
    HAS_MARK = 128,
    PIPES_RESULT = 256,
    ITEM_PARTS = 511,
};

typedef enum OutcomeKind {
    OUTCOME_PLAIN,
    OUTCOME_UPDATED,
    OUTCOME_ERROR,
    OUTCOME_BOUNCED
} OutcomeKind;

void transfer_parcel_label(Transfer *t, ParcelLabel *label)
{
    transfer_shard_name(t, &label->shard);
    transfer_up_to(t, &label->term, INT64_MAX);
    transfer_require(t, label->term > 0);
    transfer_up_to(t, &label->look_mark, UINT64_MAX);
}

static void transfer_stamp(Transfer *t, DocStamp *stamp)
{
    transfer_signed(t, &stamp->seq_no);
    transfer_signed(t, &stamp->primary_term);
    transfer_signed(t, &stamp->version);
}

static void transfer_fetch(Transfer *t, BulkItem *item)
{
    SourceFilter *filter = transfer_object(t, (void *)&item->fetch, sizeof *filter);
    transfer_bool(t, &filter->hidden);
    transfer_strs(t, &filter->includes);
    transfer_strs(t, &filter->excludes);
}

static void transfer_templates(Transfer *t, BulkItem *item)
{
    Str text = item->templates ? item->templates->text : STR_NONE;
    transfer_str(t, &text);
    if (!transfer_reads(t) || !transfer_ok(t))
        return;
    item->templates = json_parse_padded(t->arena, text, t->err);
    transfer_check(t, item->templates && json_expect(item->templates, JSON_OBJECT, t->err));
}

static unsigned parts_of(const BulkItem *item)
{
    return (item->id.ptr ? HAS_ID : 0) | (item->generated_id ? ID_IS_GENERATED : 0) |
           (item->routing.len ? HAS_ROUTING : 0) | (item->retries > 0 ? HAS_RETRIES : 0) |
           (item->templates ? HAS_TEMPLATES : 0) |
           (item->fetch && item->action == ACTION_UPDATE ? HAS_FETCH : 0) |
           (item->pipes_result ? PIPES_RESULT : 0) | (item->repeated ? IS_REPEATED : 0) |
           (item->mark.owner ? HAS_MARK : 0);
}

void transfer_item(Transfer *t, BulkItem *item)
{
    uint64_t parts = transfer_number(t, parts_of(item), ITEM_PARTS);
    if (transfer_reads(t)) {
        item->generated_id = parts & ID_IS_GENERATED;
        item->repeated = parts & IS_REPEATED;
        item->pipes_result = parts & PIPES_RESULT;
    }
    transfer_up_to(t, &item->action, ACTION_DELETE);
    transfer_up_to(t, &item->condition.kind, CONDITION_EXTERNAL_GTE);
    if (item->condition.kind > CONDITION_ABSENT)
        transfer_stamp(t, &item->condition.stamp);
    if (parts & HAS_ID)
        transfer_str(t, &item->id);
    if (parts & HAS_ROUTING)
        transfer_str(t, &item->routing);
    if (parts & HAS_RETRIES)
        transfer_up_to(t, &item->retries, INT32_MAX);
    if (parts & HAS_TEMPLATES)
        transfer_templates(t, item);
    if (parts & HAS_FETCH)
        transfer_fetch(t, item);
    if (parts & HAS_MARK)
        transfer_bytes(t, &item->mark, sizeof item->mark);
    transfer_str(t, &item->body);
}

static void transfer_kept(Transfer *t, Str *text)
{
    transfer_str(t, text);
    if (transfer_reads(t))
        *text = text->len ? arena_copy_str(t->arena, *text) : STR_NONE;
}

static OutcomeKind outcome_kind(const BulkItem *item)
{
    if (item->stage != ITEM_SENT)
        return OUTCOME_BOUNCED;
    return item->error ? OUTCOME_ERROR : item->updated ? OUTCOME_UPDATED : OUTCOME_PLAIN;
}

void transfer_outcome(Transfer *t, BulkItem *item, bool with_id)
{
    uint64_t kind = transfer_number(t, outcome_kind(item), OUTCOME_BOUNCED);
    if (with_id)
        transfer_kept(t, &item->id);
    if (kind == OUTCOME_BOUNCED) {
        item->stage = ITEM_BOUNCED;
        return;
    }
    if (kind == OUTCOME_ERROR) {
        transfer_item_error(t, &item->error);
        return;
    }
    transfer_up_to(t, &item->result, RESULT_NOOP);
    transfer_stamp(t, &item->stamp);
    if (kind == OUTCOME_UPDATED) {
        UpdatedDoc *updated = transfer_object(t, (void *)&item->updated, sizeof *updated);
        transfer_kept(t, &updated->routing);
        transfer_kept(t, &updated->source);
    }
}
