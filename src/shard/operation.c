#include "shard/operation.h"
#include "codec/wire.h"

void operation_encode(const Operation *operation, Buf *out)
{
    wire_put_varint(out, operation->kind);
    wire_put_varint(out, (uint64_t)operation->seq_no);
    wire_put_varint(out, (uint64_t)(operation->seq_no - operation->stamp.seq_no));
    wire_put_varint(out, (uint64_t)operation->stamp.primary_term);
    wire_put_varint(out, (uint64_t)operation->stamp.version);
    wire_put_str(out, operation->document.id);
    wire_put_str(out, operation->document.routing);
    wire_put_varint(out, operation->document.mark.owner);
    if (operation->document.mark.owner)
        wire_put_u64(out, operation->document.mark.fingerprint);
    wire_put_str(out, operation->document.source);
}

bool operation_decode(Str bytes, Operation *operation, Error *err)
{
    WireReader in = wire_reader(bytes);
    uint64_t kind = wire_get_varint(&in);
    *operation = (Operation){.kind = (OperationKind)kind};
    operation->seq_no = (int64_t)wire_get_varint(&in);
    operation->stamp.seq_no = (int64_t)((uint64_t)operation->seq_no - wire_get_varint(&in));
    operation->stamp.primary_term = (int64_t)wire_get_varint(&in);
    operation->stamp.version = (int64_t)wire_get_varint(&in);
    operation->document.id = wire_get_str(&in);
    operation->document.routing = wire_get_str(&in);
    operation->document.mark.owner = wire_get_varint(&in);
    if (operation->document.mark.owner)
        operation->document.mark.fingerprint = wire_get_u64(&in);
    operation->document.source = wire_get_str(&in);
    if (in.failed || in.at != in.end || kind > OPERATION_DELETE)
        return error_set(err, ERR_CORRUPT, "the log holds a record that is no operation");
    return true;
}
