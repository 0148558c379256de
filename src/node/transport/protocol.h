/* What crosses the wire. A call is a POST of its body, as PEER_CALL_TYPE, with two headers:
 *
 *   Authorization: Bearer SECRET    if the cluster has one; other clusters have their own, or a key
 *   Trawl-Call: base64(envelope)
 *
 *   envelope = varint version, str cluster, str sender, str target, str session, str action,
 *              signed revision, varint from_remote, varint may_compress,
 *              varint need, str caller, varint caller_in_body
 *
 * So a call can be refused, or given the reserve, before its body is read, and a body is copied
 * only to put a caller before it who is too large for a header. The reply's content type says which
 * of three it is:
 *
 *   whole  = the handler's bytes
 *   error  = as wire_put_error writes it
 *   stream = frame* with FRAME_MORE, then one with FRAME_LAST or FRAME_ERROR
 *   frame  = u8 kind, u64 size, bytes[size]
 *
 * For another cluster, the handler's bytes are packed: see packing.h. */
#pragma once
#include "node/transport/transport.h"
#include "security/privilege.h"

/* Raise it with any change to this format, to an action's, or to the order of the error kinds. */
enum { PEER_WIRE_VERSION = 3 };

#define PEER_ENVELOPE_HEADER "Trawl-Call"
#define PEER_SECRET_SCHEME "Bearer "
#define PEER_CALL_TYPE "application/x-trawl-call"
#define PEER_WHOLE_TYPE "application/x-trawl-reply"
#define PEER_ERROR_TYPE "application/x-trawl-error"
#define PEER_STREAM_TYPE "application/x-trawl-stream"

typedef struct Envelope {
    Str cluster, sender, target, session, action;
    int64_t revision;
    /* Another cluster cannot always know which node it reaches, so its `target` may be empty, and
     * `cluster`, `session` and `revision` do not count. */
    bool from_remote, may_compress;
    /* The warrant: see security/travel.h. */
    Need need;
    Str caller;
    size_t caller_in_body; /* The bytes with which the body opens, in place of `caller`. */
} Envelope;

/* Appends the header's whole line, terminated. */
void envelope_write(const Envelope *envelope, Buf *line);
/* From the header's value. Refuses another version. */
bool envelope_read(Str value, Arena *arena, Envelope *envelope, Error *err);

typedef enum FrameKind { FRAME_INCOMPLETE, FRAME_MORE, FRAME_LAST, FRAME_ERROR } FrameKind;

typedef struct Frame {
    FrameKind kind;
    Str bytes;
} Frame;

void frame_write(Buf *out, FrameKind kind, Str bytes);
/* Takes a frame from the front of `input`, if all of it is there. False if it is malformed. */
bool frame_read(Str *input, Frame *frame);
/* False unless `bytes` are exactly one error. */
bool peer_error_read(Str bytes, Error *err);
