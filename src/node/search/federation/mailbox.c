#include "node/search/federation/mailbox.h"
#include "base/cpu.h"
#include "base/wait.h"
#include "node/node.h"
#include "node/search/pins.h"

enum { POLL_MILLIS = 10 };
/* The sum of the statistics, and the wishes. */
enum { LETTERS_MAX = 2 };

/* It is the state of a pin, by which a letter finds it and keeps it alive. */
struct Mailbox {
    Node *node;
    Task *task;
    Pin *pin;
    pthread_mutex_t lock; /* Also for the pin's arena. */
    pthread_cond_t arrived;
    Str letters[LETTERS_MAX];
    size_t delivered, read;
};

static void destroy(void *subject)
{
    Mailbox *mailbox = subject;
    pthread_cond_destroy(&mailbox->arrived);
    pthread_mutex_destroy(&mailbox->lock);
}

static void shut(void *subject)
{
    const Mailbox *mailbox = subject;
    pin_unclaim(mailbox->node, mailbox->pin, -1);
}

Mailbox *mailbox_open(Node *node, Task *task, MailAddress *address, Error *err)
{
    Pin *pin = pin_create(node, PIN_SEARCH, task->arena);
    Mailbox *mailbox = pin->state = arena_new(pin->arena, Mailbox);
    *mailbox = (Mailbox){.node = node, .task = task, .pin = pin};
    pthread_mutex_init(&mailbox->lock, NULL);
    timed_condition_init(&mailbox->arrived);
    arena_defer(pin->arena, destroy, mailbox);
    char *id = arena_alloc(pin->arena, UUID_LEN + 1);
    random_uuid(id);
    pin->id = str_from(id);
    if (!pin_open(node, pin, err))
        return NULL;
    arena_defer(task->arena, shut, mailbox);
    *address = (MailAddress){str_from(node->id), pin->id};
    return mailbox;
}

static bool take_letter(Mailbox *mailbox, WireReader *letter)
{
    pthread_mutex_lock(&mailbox->lock);
    if (mailbox->read == mailbox->delivered)
        timed_condition_wait(&mailbox->arrived, &mailbox->lock, clock_millis() + POLL_MILLIS);
    bool has_one = mailbox->read < mailbox->delivered;
    if (has_one)
        *letter = wire_reader(mailbox->letters[mailbox->read++]);
    pthread_mutex_unlock(&mailbox->lock);
    return has_one;
}

/* The limit is for a caller that vanishes without hanging up. */
bool mailbox_read(Mailbox *mailbox, WireReader *letter, Error *err)
{
    int64_t limit = clock_millis() + pin_default_keep_alive(mailbox->node);
    bool held = cpu_pause(), ok = true;
    while (ok && !take_letter(mailbox, letter))
        ok = task_check(mailbox->task, err) &&
             (clock_millis() < limit || error_pin_missing(err, mailbox->pin->id));
    cpu_resume(held);
    return ok;
}

void mail_put_address(Buf *out, MailAddress address)
{
    wire_put_str(out, address.node);
    wire_put_str(out, address.box);
}

static bool deliver(Mailbox *mailbox, Str letter, Error *err)
{
    pthread_mutex_lock(&mailbox->lock);
    char *copy = NULL;
    if (mailbox->delivered == LETTERS_MAX)
        error_set(err, ERR_INTERNAL, "another cluster sent more than its search waits for");
    else if ((copy = arena_try_alloc_raw(mailbox->pin->arena, letter.len, "<transport>", err)))
        mailbox->letters[mailbox->delivered++] =
            (Str){memcpy(copy, letter.ptr, letter.len), letter.len};
    pthread_cond_signal(&mailbox->arrived);
    pthread_mutex_unlock(&mailbox->lock);
    return copy != NULL;
}

static bool on_mail(PeerRequest *request, Error *err)
{
    WireReader *in = &request->in;
    Task *task = request->task;
    Str body = {(const char *)in->at, (size_t)(in->end - in->at)};
    Str node = wire_get_str(in), box = wire_get_str(in);
    Str letter = wire_get_bytes(in, (size_t)(in->end - in->at));
    if (!peer_check_read(in, err))
        return false;
    if (request->from_remote && !str_is(node, request->node->id))
        return peer_call(request->node, &(PeerCall){node, &mail_action, .body = body, .task = task},
                         task->arena, err) ||
               error_keep_within_cluster(err);
    const Pin *pin = pin_use(request->node, PIN_SEARCH, box, 0, task->arena, err);
    return pin && (pin->state ? deliver(pin->state, letter, err) : error_pin_missing(err, box));
}

const PeerAction mail_action = {"federation/mail", on_mail, PEER_FOR_REMOTES | PEER_NO_SLOT};
