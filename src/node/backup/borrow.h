/* Which files a new backup need not upload, because an earlier one has them. */
#pragma once
#include "node/backup/run.h"

/* An index of the new backup, as an earlier one has it. */
typedef struct Loan {
    Str lender;        /* The earlier backup's id. */
    SavedIndex *index; /* NULL for none. */
} Loan;

/* Both fill `loans`, one for each index of `backup`, in the run's arena. Without a CPU slot. */

/* From the latest backup that has an index of that name. */
bool loans_find(Run *run, const Backup *backup, Loan *loans, Error *err);
/* Writes the run's claim. Then drops each loan whose lender has gone, and each file that the
 * repository has lost or knows to be damaged. */
bool loans_claim(Run *run, const Backup *backup, Loan *loans, Error *err);
