/* Waking a sleeping core takes longer than a small search. So while the node is idle, the thread of
 * a client that sends one request right after another watches its socket briefly before it sleeps.
 */
#pragma once

/* On the connection's own thread, after a reply. Returns within 100 µs, and reads nothing. */
void next_request_watch(int fd);
