#include "report/sentences.h"

const char *const sentences[REASON_COUNT] = {
    // Any check
    [NOTHING_TO_JUDGE] = "there is nothing to judge it by",
    [SKIPPED_IN_REHEARSAL] = "not judged in a rehearsal",
    [QUOTED] = "{a}",
    [IN_TRIAL] = "{why}, in {who}",
    [NONE_IN_TRIALS] = "no {a} in {0} trial{0:s}",
    [OVER_LIMIT] = "{a} was {0} in {who}, over {b} ({1})",
    [NOT_READ] = "the {a}'s {b} could not be read",
    [IMPORT_LACKS] = "imported files carry no {a}",
    [NO_UNLOCKED_RESULT] = "no unlocked trial gave a result",
    [NO_LIBRARY] = "the bundle does not hold the shim",

    // Verdicts
    [ONLY_A_REHEARSAL] = "it shows that the parts work, and certifies nothing",
    [TOO_NOISY] = "too noisy; {why}",
    [UNPROVEN] = "nothing failed, but {why} (unknown: {a})",
    [IMPORT_UNPROVEN] = "nothing failed, but imported files leave {0} of the {1} checks unknown",
    [LIMIT_RAISED] = "the plan raises the limit {a} from {0} to {1}",
    [ENVIRONMENT_LOADS_CODE] = "the plan sets {a}, which can load code that no pin covers",
    [ONLY_WITH_SHIM] = "it runs only with the shim: stock {why}, and unlocked works",

    // How a process failed
    [PROCESS_HUNG] = "hung, and was stopped after {0} s",
    [PROCESS_FLOODED] = "printed more than the limit of {0:size}, and was stopped",
    [PROCESS_CRASHED] = "crashed with signal {0}",
    [PROCESS_EXITED] = "exited with status {0}",
    [PROCESS_NO_EXIT] = "has no exit status",
    [PROCESS_NO_DEVICE] = "named no device",
    [PROCESS_GPU_ERROR] = "logged a GPU error",
    [PROCESS_NO_RESULT] = "gave no whole result: {a}",
    [PROCESS_NO_FIGURE] = "gave no figure",
    [PROCESS_NO_LOGITS] = "saved no whole file of logits",
    [IT_FAILED] = "it {why}",
    [PROCESS_OUT_OF_MEMORY] =
        "ran out of GPU memory; use a smaller model, batch or context, or give the machine more",

    // complete
    [FAILS_ONLY_UNDER_SHIM] = "the workload failed twice under the shim, and works without it: {why}",
    [FAILS_UNDER_SHIM] = "the workload failed twice under the shim: {why}",
    [TRIAL_FAILED] = "{who} {why}",
    [OUTSIDE_THE_ROUNDS] = "{who} is outside the plan's {0} rounds",
    [TRIAL_REPEATED] = "round {0} has {1} kept {a} trials of the same work",
    [TRIALS_MISSING] = "{0} of {1} planned trials are missing",
    [ARM_NOT_RUN] = "the {a} arm was not run",
    [IMPORT_HAS_NO_EXITS] = "the rows are sound, but imported files don't show how their processes ended",
    [ALL_TRIALS_WHOLE] = "all {0} trials exited 0 with the rows and samples asked for",

    // pins
    [NOT_HASHED] = "the {a} was not hashed on the {b}",
    [DIGEST_NOT_OF_FILES] = "the {a}'s digest on the {b} is not that of its files",
    [NOT_THE_LOCKED_FILE] = "the {a} on the {b} is {c:hash}, but the lock pins {d:hash}",
    [CHANGED_DURING_RUN] = "the {a} on the {b} changed during the run",
    [DIFFERS_BETWEEN_MACHINES] = "the {a} differs between guest ({b:hash}) and host ({c:hash})",
    [LOCK_HAS_NO_HASH] = "the lock has no hash for the {a}; add one with `metalproof models pin`",
    [NOT_HASHED_AT_END] = "the {a} was not hashed again on the {b} at the end",
    [ANOTHER_SHIM_ENCLOSED] = "the shim in the bundle is not the one that was injected",
    [BORROWED_NAME] = "the plan gives the name or title of the built-in model {a} to another file; pin and "
                      "title it as your own",
    [MODEL_AND_BUILD_PINNED] =
        "the model matches the lock; it, the build ({a}) and the shim were the same throughout",
    [BUILD_PINNED] = "the build ({a}) and the shim were the same throughout",
    [PARTS_NOT_PINNED] = "only the first of the {0} parts of the {a} is pinned",

    // same-work
    [TRIALS_DIFFER] = "the {a} differs: {b} in {who}, {c} in {other}",
    [SETTING_DIFFERS] = "the setting {a} of {d} differs: {b} in {who}, {c} in {other}",
    [SETS_OF_SETTINGS_DIFFER] = "{who} and {other} report different sets of settings",
    [VARIABLE_DIFFERS] = "{who} had {a} set otherwise than the plan says",
    [VARIABLE_MISSING] = "{who} lacked the plan's {a}",
    [IDENTITY_NOT_IN_BOTH] = "{who} and {other} don't both name their model, build and chip",
    [CHIPS_DIFFER] = "the chip differs: {a} in the guest, {b} in the host",
    [CHIP_NOT_THE_GUESTS] = "the chip differs: {a} in the guest, {b} in {who}",
    [GUEST_LARGER_THAN_HOST] = "the guest ({a}) is larger than the host ({b}), so it runs on some other Mac",
    [ARM_HAS_NO_FIGURE] = "the {a} arm has no figure for {b}",
    [FEWER_THAN_TWO_ARMS] = "fewer than two arms gave a result",
    [CHIP_UNNAMED] = "nothing names the chip",
    [ARMS_AGREE] = "the arms agree on chip, model, build and settings",

    // gpu
    [NOT_A_HOSTS_GPU] = "{who} ran on \"{a}\", which is not a host's own GPU",
    [NOT_A_GUESTS_GPU] = "{who} ran on \"{a}\", which is not a guest's paravirtual GPU",
    [FELL_BACK_TO_CPU] = "{who} fell back to the CPU: {a}",
    [NO_LAYER_OFFLOADED] = "{who} fell back to the CPU: no layer was offloaded",
    [PARTLY_OFFLOADED] = "{who} was not wholly offloaded: {a}",
    [GPU_UNNAMED] = "{who} has no log that names its GPU",
    [GUEST_NOT_VIRTUAL] = "the guest is not a virtual machine",
    [HOST_IS_VIRTUAL] = "the host is itself a virtual machine",
    [ALL_ON_METAL] = "every arm was offloaded to Metal: the guest on its paravirtual GPU{why}",
    [ALL_PROBED_ON_METAL] = "the probe found Metal for every arm: the guest on its paravirtual GPU{why}",
    [HOST_ON_ITS_OWN_GPU] = ", the host on its own",
    [LOG_OF_ANOTHER_DEVICE] = "the results of {who} are from {a}, but its log is from {b}",
    [RAN_ON_OTHER_DEVICE] = "{who} did not run on Metal: {a}",

    // shim
    [SHIM_WHERE_NONE_BELONGS] = "{who} has a shim in it ({a}): it is not stock, or the arms are swapped",
    [SHIM_NOT_AT_WORK] = "the shim did not work in {who}: {why}",
    [HOOK_NOT_REACHED] = "it loaded, but no Metal device reached its hook",
    [NO_STATUS_LINE] = "there is no status line",
    [SHIM_TOO_BROAD] = "the shim in {who} sets {a}, which voids a benchmark",
    [SHIM_SETTINGS_DIFFER] = "the status line in {who} shows other settings than the plan's",
    [PROBES_MISSING] = "the probe was not recorded with and without the shim",
    [SHIM_BREAKS_PROBE] = "the shim did not work: {why}",
    [PROBE_FAILED_WITH_IT] = "with it the probe {why}",
    [MALFORMED_NOT_TRIED] = "the probe was not recorded with a malformed setting",
    [MALFORMED_NOT_REFUSED] = "with a malformed setting the probe did not stay stock",
    [NO_STDERR] = "{who} has no stderr to show a status line",
    [IMPORT_HAS_NO_LIBRARY] = "its status line is where it should be, but an import has no library to audit",
    [SHIM_FAILS_AUDIT] = "the shim fails the audit: it {why}",
    [AUDIT_NOT_MACH_O] = "is not a Mach-O file",
    [AUDIT_ARCHITECTURE] = "is built for {a}, not arm64",
    [AUDIT_NOT_LIBRARY] = "is not a dynamic library",
    [AUDIT_UNSIGNED] = "has no code signature for {a}",
    [AUDIT_INTERPOSES] = "has an interposing section",
    [AUDIT_DEPENDENCY] = "loads {a}, which is not part of macOS",
    [AUDIT_FORBIDDEN_NAME] = "has {a} (it names {b})",
    [SHIM_LOADED] = "it loaded in every unlocked trial and in no other",
    [SHIM_AT_WORK] = "at work in every unlocked trial and no other; audited; a malformed setting stays stock",
    [SHIM_IS_SILENT] =
        "this shim prints no status line that we know, so nothing shows that it was at work in {who}",

    // capabilities
    [METAL_FAMILY_RAISED] =
        "{who} claims {0:family}, where stock has {1:family}; Metal families must not be raised",
    [COMMON_FAMILY_RAISED] = "{who} claims {0:family}, above stock; Common families must not be raised",
    [WRONG_FAMILY] = "{who} reports {0:family}, not {1:family}",
    [FAMILIES_NOT_ON_RECORD] = "the families of stock and {who}, and the ceiling, are not all on record",
    [FEATURE_MISSING] = "{who} does not report {a}, which its family has",
    [STOCK_FAMILY_VARIES] = "{who} reports {0:family}, unlike the rest of stock",
    [PROBE_NOT_WHOLE] = "the probe's output is not whole",
    [WRONG_THREADGROUP_MEMORY] = "the unlocked probe reports {0} bytes of threadgroup memory, not {1}",
    [UNSAFE_CLAIM] = "{0:family} with {1:size} of threadgroup memory gets past a guard in newer builds, at "
                     "depths that are not scored; claim 32 KiB",
    [NOT_PROBED] = "stock {0:family}, unlocked {1:family}; no probe shows the threadgroup memory",
    [CAPABILITIES_RAISED] = "stock {0:family}, unlocked {1:family}; threadgroup memory {2:size} to {3:size}",

    // correct
    [ENGINE_CANNOT_CHECK] = "this plan has no way to check its output; see compare_output in docs/plans.md",
    [NOT_SCORED] = "the {a} arm was not scored ({b}) against a sound CPU reference",
    [NO_CPU_REFERENCE] = "the {a} arm's output ({b}) has no sound CPU reference to be held against",
    [SCORING_FAILS_UNDER_SHIM] = "scoring ({a}) works without the shim, but with it {why}",
    [SCORING_FAILED] = "scoring the {a} arm ({b}) {why}",
    [SCORED_WITHOUT_SHIM] = "{who}'s own log does not show the shim at work",
    [SCORED_WITH_SHIM] = "{who}'s own log does not show the shim absent",
    [SCORED_ELSEWHERE] = "{who}'s own log does not show the model on that arm's Metal device",
    [FLAG_NOT_SCORED] = "the output is not scored with the plan's {a}",
    [TOO_DEEP_TO_SCORE] = "{a} reaches {0} tokens, and only {1} are scored",
    [OUTPUT_NOT_FINITE] = "the {a} arm's output is not finite ({b})",
    [FAR_FROM_CPU] =
        "the {a} arm's output differs from the CPU's: KL divergence {0:kld} ({b}), over {1:figure}",
    [FAR_FROM_HOST] = "the unlocked arm's output differs from the host's, twice: KL divergence {0:kld} "
                      "({a}), over {1:figure}",
    [NOT_RUN_AGAIN] =
        "the unlocked arm's output is not identical to the host's ({a}), and the two were not compared twice",
    [GUEST_DOES_NOT_REPEAT] =
        "the host repeats its output ({a}) and the unlocked arm does not, which may be a race",
    [UNLIKE_THE_HOST] = "the unlocked arm's output is not identical to the host's: KL divergence {0:kld} "
                        "({a}), where {1:figure} passes and {2:figure} fails",
    [ONLY_SCORED_AGAINST_CPU] =
        "the output was only held against the CPU's, as rules 1 did, which lets damage through",
    [IDENTICAL_TO_HOST] =
        "identical to the host at {0} positions in {1} mode{1:s}, and the host agrees with its CPU",
    [CLOSE_TO_HOST] = "close to the host, but not identical: KL divergence at most {2:kld}, at {0} positions "
                      "in {1} mode{1:s}",
    [CLOSE_TO_CPU] = "close to the CPU: KL divergence at most {0:kld}",
    [NOTHING_PRINTED] = "the work printed nothing on stdout to compare; make it print its result",
    [TOO_FEW_TO_REPEAT] = "it takes two rounds of {a} to show that the output repeats",
    [OUTPUT_NEVER_REPEATS] = "the output of {a} does not repeat: line {0} was \"{b}\" and then \"{c}\". Fix "
                             "its seed, and send times to stderr",
    [SHIM_CHANGES_OUTPUT] =
        "the shim changes the output: at line {0}, stock and host print \"{b}\" and unlocked \"{c}\"",
    [OUTPUT_DIFFERS] = "the output differs at line {0}: {a} prints \"{b}\" and unlocked \"{c}\"",
    [SAME_OUTPUT] = "{a} repeats itself, and unlocked printed the same {0} line{0:s} in all {1} trials",

    // memory and quiet
    [MEMORY_PRESSURE] = "the {a} was under memory pressure",
    [SWAPPED_OUT] = "the {a} swapped out {0:size}",
    [SWAPPED_IN] = "the {a} swapped in {0:size}",
    [CPU_BUSY] = "other processes used {0:tenths} CPU cores on the {a}",
    [GPU_BUSY] = "the {a}'s GPU was {0:whole}% busy before the trial",
    [LOW_POWER] = "the {a} was in low-power mode",
    [OTHER_VMS] = "the host ran {0} virtual machines",
    [THROTTLED] = "the {a} was throttled by heat",
    [MACHINE_SLEPT] = "the {a} slept",
    [MACHINE_FROZE] = "the {a} froze: it gave no reading for {0:time}",
    [HARNESS_SLEPT] = "this machine slept for {0:time}",
    [LAUNCHD_THROTTLED] = "launchd throttled the harness (set the job's ProcessType to Interactive)",
    [NOT_READ_AROUND] = "the {a} was not read before and after",
    [HOST_RUNS_NO_VM] = "the host runs no VM, so the guest is on some other machine",
    [HOST_VM_IDLE] = "the host's VM was idle while the guest worked, so the guest is on some other machine; "
                     "name that with --host",
    [HOST_OUT_OF_SIGHT] = "the host's load, heat and power can't be read from inside the guest",
    [SLEEP_NOT_WATCHED] = "sleep was not watched for",

    // rounds
    [PART_OF_ROUND_DISCARDED] = "only part of round {0} was discarded",
    [DISCARDED_WITHOUT_CAUSE] = "round {0} was discarded, but its readings show no reason",
    [NOT_ROUND_BY_ROUND] = "the trials were not run round by round",
    [IMPORT_HAS_NO_ROUNDS] = "imported files were not made in interleaved rounds",
    [GUEST_ARMS_NOT_BOTH_RUN] = "stock and unlocked were not both run",
    [TOO_FEW_ROUNDS] = "stock and unlocked share {0} round{0:s}; {1} more are needed for an interval",
    [ONE_ORDER_ONLY] = "the same arm went first in every round",
    [ROUNDS_INTERLEAVED] = "{0} interleaved rounds, stock before unlocked in {1}",

    // Notes, which are whole sentences
    [NOT_CERTIFIABLE] = "Not certifiable: {why}.",
    [REHEARSAL_IS_NOISY] =
        "A rehearsal does not wait for calm, so differences between its arms may be noise.",
    [NOT_COUNTED] = "Not counted: {who} {why}.",
    [ROUND_DISCARDED] = "Round {0} was discarded: {a}.",
    [WIDE_SPREAD] = "Wide spread: {a} {b} runs from {0:figure} to {1:figure}, {2:whole}% of its median.",
    [DRIFT] = "Drift: {a} {b} moved {0:change}% from the first round to the last.",
    [FALL_WITHIN_PROCESS] =
        "Slowing: {a} {b} lost {0:whole}% inside one process, as a chip does that heats up.",
    [THREADS_LOWERED] =
        "Every arm used {0} thread{0:s} instead of {1}, since the smaller machine has no more cores.",
    [NO_FAMILY_TO_ADD] = "Stock already reports {0:family}, so the shim has no family to add.",
    [ONLY_HOST_HAS_TENSOR_PATH] =
        "Of host: the host has the tensor path, which no guest can have, so its prompts are out of reach.",
    [HOST_LOST_TENSOR_PATH] = "Of host: the host has lost its tensor path, so that share flatters the guest.",
    [ON_BATTERY] = "The {a} ran on battery.",
    [MODERATE_HEAT] = "The {a} reached moderate thermal pressure, one step short of throttling.",
    [GPU_COUNTER_STUCK] =
        "The {a}'s GPU counter stood at 100% while nothing drew or used GPU time, and was taken to be stuck.",
    [STOCK_OUTPUT_DIFFERS] = "Stock prints something else than the host: at line {0}, \"{c}\" for \"{b}\".",

    // Comparisons
    [ONE_IS_A_REHEARSAL] = "only one is a rehearsal",
    [SUBJECTS_DIFFER] = "the {a} differ ({b}, {c})",
    [MODELS_DIFFER] = "the models differ ({a:hash}, {b:hash})",
    [GPU_CORES_DIFFER] = "the chips differ ({0} and {1} GPU cores)",
    [BASELINE_REJECTED] = "the baseline is rejected: {why}",
    [BASELINE_NOISY] = "the baseline is noisy: {why}",
    [NOTHING_IN_COMMON] = "they have no figure in common",
    [NOTHING_PUBLISHED] = "no figures were published for this model",
    [PUBLISHED_REHEARSAL] = "this is a rehearsal",
    [PUBLISHED_OTHER_CHIP] = "this is {a}, and the table is for {b}",
    [PUBLISHED_OTHER_MODEL] = "the model is not the published one",
    [PUBLISHED_OTHER_BUILD] = "the build is {a}, and the table is for {b}",
    [PUBLISHED_IMPORT] =
        "An import has no OS, guest size or shim on record, and its rounds are its files for each arm.",
    [NIGHT_ACCEPTED] = "this night was accepted as the baseline",
    [FIRST_NIGHT] = "there is no baseline yet for this chip, model and plan; this night starts one",
    [HOW_TO_ACCEPT] = "To accept the new level: metalproof history {a} --accept {b}",
    [BASELINE_DAMAGED] =
        "there is no baseline because {0} earlier night{0:s} can't be opened, first {a}. Restore or remove "
        "them, or accept this night with `metalproof history DIR --accept NAME`",
    [NIGHT_FAILED] = "the run could not be done: {a}",
    [NIGHT_LEFT_OUT] = "{a} is left out of the history: {b}",
    [METHOD_DIFFERS] = "The method differs: {a}",
};
