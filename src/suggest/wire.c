/* Suggestions between nodes. */
#include "collect/hit_wire.h"
#include "fetch/hit_export.h"
#include "suggest/suggester.h"

static void transfer_option(Transfer *t, const Suggester *suggester, SuggestOption *option,
                            HitExporter *exporter)
{
    transfer_str(t, &option->text);
    transfer_float(t, &option->score);
    if (suggester->type->shows_documents) {
        transfer_hit(t, &option->hit, 0, UINT32_MAX);
        transfer_str(t, &option->context_name);
        transfer_str(t, &option->context_value);
        transfer_fetched_hit(t, exporter, option->fetch, &option->hit, &option->fetched);
    } else {
        transfer_count(t, (int64_t *)&option->freq);
        transfer_str(t, &option->highlighted);
        transfer_bool(t, &option->collate_match);
    }
}

static void transfer_entry(Transfer *t, const Suggester *suggester, SuggestEntry *entry,
                           HitExporter *exporter)
{
    transfer_str(t, &entry->text);
    transfer_up_to(t, &entry->offset, UINT32_MAX);
    transfer_up_to(t, &entry->length, UINT32_MAX);
    transfer_double(t, &entry->cutoff);
    SuggestOptions *options = &entry->options, shown = *options;
    /* No other shard can lift a document that has lost here. */
    if (!transfer_reads(t) && suggester->type->shows_documents && shown.len) {
        shown.items = arena_copy(t->arena, shown.items, shown.len * sizeof *shown.items);
        suggest_keep_shown(suggester, options = &shown);
    }
    transfer_vec(t, options, SIZE_MAX);
    VEC_FOR_EACH(option, options)
        transfer_option(t, suggester, option, exporter);
}

void suggest_partial_transfer(Transfer *t, const Suggesters *suggesters, SuggestPartial **partial,
                              const FetchOptions *fetch, bool total_as_int)
{
    SuggestPartial *own = transfer_object(t, partial, sizeof *own);
    transfer_object(t, &own->by_suggester, suggesters->list.len * sizeof(SuggestEntries));
    HitExporter *exporter = NULL;
    for (size_t i = 0; i < suggesters->list.len; i++) {
        const Suggester *suggester = suggesters->list.items[i];
        if (!exporter && !transfer_reads(t) && suggester->type->shows_documents)
            exporter =
                hit_exporter_create(suggest_fetch_options(fetch, t->arena), total_as_int, t->arena);
        transfer_vec(t, &own->by_suggester[i], SIZE_MAX);
        VEC_FOR_EACH(entry, &own->by_suggester[i])
            transfer_entry(t, suggester, entry, exporter);
    }
}
