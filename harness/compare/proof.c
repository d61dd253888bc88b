#include "compare/proof.h"

#include "judge/checks.h"

static Proof proof_of_check(Arena *a, const Judgement *j, const CheckResult *result) {
    Proof proof = {.check_id = result->check->id, .has_passed = result->has_passed};
    EACH (fault, result->faults)
        // Skip the faults that only summarise the kernel tests, since each kernel has a proof of its own.
        if (!j->kernels.count || ((*fault)->reason != KERNELS_DIFFER && (*fault)->reason != KERNELS_NOT_RUN))
            PUSH(a, proof.doubts,
                 (Doubt){finding_class(*fault), finding_kind(*fault), finding_copy(a, *fault)});
    return proof;
}

static Proof proof_of_kernel(Arena *a, const CellResult *result) {
    Proof proof = {.check_id = format(a, "%s (%s)", result->cell->kernel, result->cell->shape),
                   .is_kernel = true,
                   .has_passed = result->status < KERNEL_NOT_RUN};
    if (proof.has_passed)
        return proof;
    // A kernel that neither arm can run is not covered by the certificate. It makes a bad night only if it
    // ran on an earlier one.
    FindingClass class = result->reason->status == UNJUDGED ? NOT_SHOWN : finding_class(result->reason);
    Finding reason = *result->reason;
    reason.extent = finding_size(&reason);
    PUSH(a, proof.doubts, (Doubt){class, finding_kind(&reason), finding_copy(a, &reason)});
    return proof;
}

// Whether stock can do the work. This is kept separate from the proof of the check `complete`, so that nights
// can be compared on it whichever other arms they have.
static Proof proof_of_stock(Arena *a, const Judgement *j) {
    Proof proof = {.check_id = "complete", .is_of_stock = true, .has_passed = plan_role(j->plan, STOCK)};
    const Finding *unable = FINDING(a, STOCK_CANNOT_RUN);
    if (j->plan->stock_is_unable)
        PUSH(a, proof.doubts, (Doubt){NOT_SHOWN, finding_kind(unable), unable});
    return proof;
}

Proofs proofs_of(Arena *a, const Judgement *j) {
    Proofs proofs = {0};
    EACH (kernel, j->kernels)
        EACH (result, kernel->cells)
            PUSH(a, proofs, proof_of_kernel(a, result));
    // Checks that guard the speeds are left out, since their faults only mark the speeds as rough.
    EACH (result, j->checks)
        if (!result->check->guards_speed)
            PUSH(a, proofs, proof_of_check(a, j, result));
    PUSH(a, proofs, proof_of_stock(a, j));
    return proofs;
}

static bool is_about(const Proof *one, const Proof *other) {
    return equal(one->check_id, other->check_id) && one->is_of_stock == other->is_of_stock;
}

static bool has_doubt(const Proof *proof, const Doubt *doubt) {
    EACH (other, proof->doubts)
        if (other->kind == doubt->kind)
            return true;
    return false;
}

// Whether `earlier` is a fair baseline for `now`: it is about the same check, and its run's options skipped
// nothing that this run's options ask for.
static bool speaks_for(const Proof *earlier, const Proof *now) {
    if (!is_about(earlier, now))
        return false;
    EACH (doubt, earlier->doubts)
        if (doubt->class == NOT_ASKED && !has_doubt(now, doubt))
            return false;
    return true;
}

static bool was_free_of(Proofs earlier, const Proof *now, const Doubt *doubt) {
    EACH (proof, earlier)
        if (speaks_for(proof, now) && !has_doubt(proof, doubt))
            return true;
    return false;
}

// Accepting a night accepts its faults at the size that they had then, and nothing worse. A measured size may
// grow by 10%, to allow for noise, but a count of failed processes may not grow.
static bool was_accepted(Proofs accepted, const Proof *now, const Doubt *doubt) {
    static const double wobble = 1.1;
    const Finding *found = doubt->finding;
    EACH (proof, accepted)
        EACH (known, proof->doubts)
            if (is_about(proof, now) && known->kind == doubt->kind &&
                found->status <= known->finding->status &&
                found->extent <= (finding_is_failure(found) ? 1 : wobble) * known->finding->extent)
                return true;
    return false;
}

const Finding *proofs_alarm(Arena *a, Proofs now, Proofs earlier, Proofs accepted) {
    const Finding *missing = NULL;
    EACH (proof, now)
        EACH (doubt, proof->doubts) {
            Finding found = {
                .texts = {proof->check_id}, .cause = doubt->finding, .blame = doubt->finding->blame};
            if (doubt->class != NOT_ASKED && was_free_of(earlier, proof, doubt))
                found.reason = proof->is_kernel ? KERNEL_LOST : CHECK_LOST;
            else if (doubt->class == ADVERSE && !was_accepted(accepted, proof, doubt))
                found.reason = proof->is_kernel ? KERNEL_IS_BAD : CHECK_IS_ADVERSE;
            else
                continue;
            if (doubt->class == ADVERSE)
                return finding_new(a, found);
            missing = either(missing, finding_new(a, found));
        }
    return missing;
}

// Whether `earlier` is about the same check, and is at least as good: each of its doubts is also in `now`.
static bool covers(const Proof *earlier, const Proof *now) {
    bool is_as_good = is_about(earlier, now);
    EACH (doubt, earlier->doubts)
        is_as_good = is_as_good && has_doubt(now, doubt);
    return is_as_good;
}

bool proofs_learn(Arena *a, Proofs *earlier, Proofs now) {
    size_t known = earlier->count;
    EACH (proof, now) {
        bool is_new = proof->has_passed;
        for (size_t i = 0; i < known && is_new; i++)
            is_new = !covers(&earlier->at[i], proof);
        if (is_new)
            PUSH(a, *earlier, *proof);
    }
    return earlier->count > known;
}
