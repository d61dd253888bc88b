// A program under supervision on a target. It runs in a scrubbed environment and an empty folder,
// and dies with everything it started once our end of its pipe closes, for whatever reason.
#pragma once

#include "target/target.h"

// Strings are borrowed.
typedef struct {
    const char *scratch; // the target's scratch folder
    Strings env, argv;
    double timeout;
} JobSpec;

// Owns its child from job_start to job_finish. Text belongs to the arena given to job_start.
typedef struct {
    const Target *target;
    Child child;
    const char *token;
    size_t scanned;
    double began, ended, deadline;
    int pid; // of the supervisor on the target, once known

    int exit;            // -1 when it was stopped
    const char *stopped; // "timeout", "output" or NULL
    const char *out, *err;
    double cpu_seconds;
} Job;

bool job_start(Arena *a, const Target *target, const JobSpec *spec, Job *job, Error *err);
// Call after each poll of job->child. False once the job has ended or must be stopped.
bool job_running(Job *job);
// Ends the job if it still runs. Fails when there is no result: a lost connection or a stop signal.
bool job_finish(Arena *a, Job *job, Error *err);
bool job_run(Arena *a, const Target *target, const JobSpec *spec, Job *job, Error *err);
