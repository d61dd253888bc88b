// One function for each verb. Each prints its result on stdout and returns the exit code; one that
// could not do its job returns FLOW_ERROR and leaves the cause in `err`.
#pragma once

#include "collect/request.h"

enum { FLOW_ERROR = -1 };

// The command line. Strings are borrowed, and NULL or zero when not given.
typedef struct {
    Strings arguments;
    Request request;
    const char *resume, *signers, *format, *against, *accept, *key, *into, *save, *at;
    Strings stock, unlocked, host; // files to import
    double margin;                 // in percent; negative when not given
    bool json, dry_run, check;
} Options;

typedef int Flow(Arena *a, const Options *options, Error *err);

Flow flow_run, flow_verify, flow_show, flow_import, flow_compare, flow_history, flow_pack, flow_submit,
    flow_index, flow_models, flow_doctor, flow_exec, flow_schedule;
