#include "engines/server/io/staging.h"

#include "base/embedded.h"
#include "base/path.h"
#include "engines/llama/io/build.h"
#include "engines/server/io/requests.h"
#include "store/gguf.h"

static const char *const script = "harness/engines/server/io/server.sh";

bool served_stage_script(const Staging *staging, const RunMachine *machine, StagedBuild *build, Error *err) {
    const Setup *setup = staging->setup;
    Pairs wanted = plan_models(setup->arena, setup->plan), here = {0}, beside;
    Contents texts = {0};
    // A dry run may lack a file that the real one would fetch.
    for (size_t i = 0; i < wanted.count; i++)
        if (is_file(staging->models[i].path))
            PUSH(setup->arena, here, (Pair){wanted.at[i].key, staging->models[i].path});
    if (!server_requests(setup->arena, setup->plan, build, here, &beside, err))
        return false;
    contents_add(setup->arena, &texts, base_name(script), bytes_of(embedded(script)));
    EACH (text, beside)
        contents_add(setup->arena, &texts, text->key, bytes_of(text->value));
    File staged;
    if (!stage_contents(setup, machine, texts, &staged, err))
        return false;
    build->script = staged.path;
    return true;
}

bool served_stage_beside(Staging *staging, const Arm *arm, Error *err) {
    const Setup *setup = staging->setup;
    StagedBuild server = *arm_build(staging, arm);
    Delivery delivery = {.machine = machine_named(staging->machines, arm->machine), .build = &server};
    if (!build_choose(setup, delivery.machine, arm, served_build_spec(setup->plan), &delivery.choice, err) ||
        !delivery.choice.spec.kind->deliver(setup, &delivery, err) ||
        !served_stage_script(staging, delivery.machine, &server, err))
        return false;
    staging_add_build(staging, arm, "server", (Pin){0}, &delivery);
    return true;
}

const StagedBuild *served_build(const Staging *staging, const Arm *arm) {
    return staged_build(staging, arm, measures_server(staging->setup->plan) ? "build" : "server");
}

const char *served_digest(const Staging *staging) {
    const Setup *setup = staging->setup;
    const RunMachine *guest = machine_in_role(staging->machines, MACHINE_GUEST);
    BuildChoice choice;
    Files files;
    Error absent;
    if (!guest || !build_choose(setup, guest, &setup->plan->core[UNLOCKED], served_build_spec(setup->plan),
                                &choice, &absent))
        return NULL;
    return llama_list_and_hash(setup, &choice.spec, choice.is_ours ? NULL : guest, choice.path, &files,
                               &absent)
               ? files_digest(setup->arena, file_hashes(setup->arena, files))
               : NULL;
}

int served_model_context(const Staging *staging) {
    GgufContents contents = {0};
    gguf_read(staging->setup->arena, staging->models[0].path, &contents);
    return contents.context > 0 && contents.context < MAX_CONTEXT ? contents.context : MAX_CONTEXT;
}
