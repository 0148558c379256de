/* What a primary sends to another copy of its shard. Each body opens with an address.
 *
 *   greet          history                      -> u64 link, signed position (NO_AGREEMENT: files)
 *   ship           varint ShipFlags, signed global, signed wanted, run of operations
 *   install_begin  string manifest, varint size* -> a byte for each segment: 1 if it is lacking
 *   install_piece  u64 segment id, varint offset, bytes
 *   install_end    nothing */
#pragma once
#include "node/transport/transport.h"

typedef struct CopyAddress {
    Str index, uuid;
    uint64_t number;
    Str copy_id;
    int64_t term;
    uint64_t link; /* From the latest greeting, so that no earlier call can land late. */
} CopyAddress;

static inline void wire_put_copy_address(Buf *out, const CopyAddress *address)
{
    wire_put_str(out, address->index);
    wire_put_str(out, address->uuid);
    wire_put_varint(out, address->number);
    wire_put_str(out, address->copy_id);
    wire_put_signed(out, address->term);
    wire_put_u64(out, address->link);
}

static inline CopyAddress wire_get_copy_address(WireReader *in)
{
    CopyAddress address = {.index = wire_get_str(in)};
    address.uuid = wire_get_str(in);
    address.number = wire_get_varint(in);
    address.copy_id = wire_get_str(in);
    address.term = wire_get_signed(in);
    address.link = wire_get_u64(in);
    return address;
}

extern const PeerAction copy_greet_action, copy_ship_action, copy_install_begin_action,
    copy_install_piece_action, copy_install_end_action;
