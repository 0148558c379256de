/* Removes the blobs that nothing names. It takes no lock, so any number of clusters may sweep and
 * write at once, and any of them may be paused for any time, because a blob that no summary or
 * claim names at some moment is never named again:
 *
 * - A run writes its claim before any blob, and removes it only after writing its summary.
 * - It borrows a blob only from a summary that it has seen after writing its claim.
 * - A sweep lists the blobs first. It then reads the summaries and claims, until two listings of
 *   those agree.
 *
 * The claim of a run that seems dead is removed first. A run that misses its claim after writing
 * its summary takes that back, so a wrong guess fails a snapshot and damages none. */
#pragma once
#include "node/backup/repository/format.h"
#include "node/backup/repository/repository.h"

/* Without a CPU slot. It removes no blob while a snapshot's records cannot be read. */
bool repository_sweep(const Repository *repository, FileTally *removed, Error *err);
