/* The side of a survey that runs where the copies are, and the messages between the two. */
#pragma once
#include "codec/transfer.h"
#include "node/survey.h"
#include "node/transport/transport.h"

typedef struct CopyName {
    Str index, uuid;
    int number;
} CopyName;

typedef struct Examination {
    SurveyRequest request;
    VEC(CopyName) copies;
} Examination;

void transfer_examination(Transfer *t, Examination *examination);
/* The reply has one for each copy, in order. */
void transfer_findings(Transfer *t, unsigned steps, CopyReport *report);

extern const PeerAction survey_action;
