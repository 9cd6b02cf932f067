#include "tables/hbase/protocol.h"

#include "base/big_endian.h"
#include "base/limits.h"

#define VARINT_MAX_BYTES 5
#define EXCEPTION_SHOWN_BYTES 900
#define NODE_MARK '\xff'

void *pb_new(const ProtobufCMessageDescriptor *type, Arena *arena)
{
    void *message = arena_alloc(arena, 1, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

void pb_append(const ProtobufCMessage *message, Buffer *out)
{
    char *room = buffer_reserve(out, protobuf_c_message_get_packed_size(message));
    out->size += protobuf_c_message_pack(message, (uint8_t *)room);
}

static void *allocate(void *arena, size_t size)
{
    return arena_alloc(arena, 1, size);
}

static void leave_to_arena(UNUSED void *arena, UNUSED void *block)
{
}

void *pb_parse(const ProtobufCMessageDescriptor *type, Str bytes, Arena *arena)
{
    if (bytes.size > LIMIT_HBASE_MESSAGE_BYTES)
        return NULL;
    ProtobufCAllocator allocator = {allocate, leave_to_arena, arena};
    return protobuf_c_message_unpack(type, &allocator, bytes.size, (const uint8_t *)bytes.data);
}

void *pb_parse_stored(const ProtobufCMessageDescriptor *type, Str bytes, Arena *arena)
{
    Str magic = STR("PBUF");
    return str_starts_with(bytes, magic) ? pb_parse(type, str_skip(bytes, magic.size), arena)
                                         : NULL;
}

static void append_delimited(const ProtobufCMessage *message, Buffer *out)
{
    size_t size = protobuf_c_message_get_packed_size(message);
    for (; size >= 0x80; size >>= 7)
        buffer_append_char(out, (char)(size | 0x80));
    buffer_append_char(out, (char)size);
    pb_append(message, out);
}

static bool take_delimited(Str *rest, Str *out)
{
    uint64_t size = 0;
    size_t at = 0;
    do {
        if (at == MIN(rest->size, VARINT_MAX_BYTES))
            return false;
        size |= (uint64_t)(rest->data[at] & 0x7f) << (7 * at);
    } while (rest->data[at++] & 0x80);
    if (size > rest->size - at)
        return false;
    *out = str_slice(*rest, at, at + size);
    *rest = str_skip(*rest, at + size);
    return true;
}

/* `fault` is for bytes that are no such message. */
static bool take_message(const ProtobufCMessageDescriptor *type, Str *rest, Arena *arena,
                         const char *fault, void **out, Error *err)
{
    Str bytes;
    TRY(take_delimited(rest, &bytes) || hbase_malformed(err, fault));
    if (bytes.size > LIMIT_HBASE_MESSAGE_BYTES)
        return fail(err, ERROR_REFUSED, "HBase sent a message of %zu bytes, and the limit is %zu",
                    bytes.size, LIMIT_HBASE_MESSAGE_BYTES);
    *out = pb_parse(type, bytes, arena);
    return *out || hbase_malformed(err, fault);
}

void hbase_append_call(const HbaseCall *call, uint32_t id, uint32_t timeout_ms, Buffer *out)
{
    Pb__CellBlock block = PB__CELL_BLOCK__INIT;
    block.has_length = true;
    block.length = (uint32_t)call->cells.size;
    Pb__CallHeader header = PB__CALL_HEADER__INIT;
    header.call_id = id;
    header.method = (char *)call->method;
    header.has_message = true;
    header.cell_block = call->cells.size ? &block : NULL;
    header.timeout_ms = timeout_ms;

    size_t start = out->size;
    big_endian_append(out, 0, 4);
    append_delimited(&header.base, out);
    append_delimited(call->message, out);
    buffer_append(out, call->cells);
    big_endian_store(out->data + start, out->size - start - 4, 4);
}

bool hbase_parse_reply(Str frame, uint32_t id, const ProtobufCMessageDescriptor *type, Arena *arena,
                       HbaseReply *out, Error *err)
{
    void *first;
    TRY(take_message(&pb__reply_header__descriptor, &frame, arena, "it has no header", &first,
                     err));
    const Pb__ReplyHeader *header = first;
    /* One call is made at a time, so even a failure of the whole connection is this call's. */
    if (header->failure) {
        hbase_set_exception(pb_text(header->failure->class_name), pb_text(header->failure->trace),
                            header->failure->do_not_retry ? ERROR_REFUSED : ERROR_TRANSIENT, err);
        return false;
    }
    if (header->call_id != id)
        return hbase_malformed(err, "it answers another call");
    TRY(take_message(type, &frame, arena, "its message cannot be decoded", &out->message, err));
    out->cells = frame;
    return frame.size == (header->cell_block ? header->cell_block->length : 0) ||
           hbase_malformed(err, "its cells are not of the stated size");
}

bool hbase_parse_node(Str node, Arena *arena, const char **address, Error *err)
{
    const size_t head = 5; /* The mark, and the size of the name of the process that wrote it. */
    if (node.size >= head && node.data[0] == NODE_MARK)
        node = str_skip(node, MIN(node.size, head + big_endian(node.data + 1, 4)));
    const Pb__ServerNode *parsed = pb_parse_stored(&pb__server_node__descriptor, node, arena);
    if (!parsed)
        return fail(err, ERROR_REFUSED, "it does not hold the address of an HBase server");
    *address = arena_printf(arena, "%s:%u", parsed->server->host, parsed->server->port);
    return true;
}

/* The server marks some of these "do not retry", which speaks of the call and not of the scan. */
static bool passes(Str name)
{
    static const char *const passing[] = {
        "CallDropped",         "CallQueueTooBig",
        "FailedServer",        "IOException",
        "InterruptedIO",       "Lease",
        "MasterNotRunning",    "MultiActionResultTooLarge",
        "NotServingRegion",    "OutOfOrderScannerNext",
        "PleaseHold",          "RegionMoved",
        "RegionOpening",       "RegionServerAborted",
        "RegionServerStopped", "RegionTooBusy",
        "RetryImmediately",    "RpcThrottling",
        "ScannerReset",        "ServerNotRunningYet",
        "UnknownScanner",      "WrongRegion",
    };
    for (size_t i = 0; i < COUNT_OF(passing); i++)
        if (str_starts_with(name, str_of(passing[i])))
            return true;
    return false;
}

/* A trace begins with the class's name, often twice, and goes on to the stack. */
static Str reason_of(Str class_name, Str text)
{
    while (class_name.size && str_starts_with(text, class_name)) {
        text = str_skip(text, class_name.size);
        text = str_trim(str_skip(text, str_starts_with(text, STR(":"))));
    }
    size_t end = 0;
    while (end < text.size && (uint8_t)text.data[end] >= ' ')
        end++;
    return str_slice(text, 0, end);
}

void hbase_set_exception(Str class_name, Str text, ErrorKind otherwise, Error *err)
{
    Str name = class_name, reason = reason_of(class_name, text);
    for (Str rest = class_name; str_split(&rest, '.', &name);)
        continue;
    error_set(err, passes(name) ? ERROR_TRANSIENT : otherwise, "HBase answered %s",
              str_show(name).text);
    if (reason.size)
        error_set_detail(err, "%.*s", STR_ARG(str_clip(reason, EXCEPTION_SHOWN_BYTES)));
}

bool hbase_error_is(const Error *err, const char *exception)
{
    return str_ends_with(str_of(err->message), str_of(exception));
}
