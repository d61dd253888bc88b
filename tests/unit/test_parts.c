// Small parts with exact answers.
#include "unit.h"

#include "base/child.h"
#include "base/csv.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/shell.h"
#include "engine/logs.h"
#include "engine/metal_log.h"
#include "machine/os.h"
#include "machine/readings.h"
#include "redact/redact.h"
#include "remote/supervised.h"
#include "render/formats.h"

#include <fcntl.h>
#include <unistd.h>

TEST(both_hashers_agree) {
    assert_string_equal(sha256(arena, bytes_of("abc")),
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    const size_t sizes[] = {0, 1, 55, 64, MIB / 2 - 1, MIB / 2, MIB / 2 + 1, 2 * MIB, 5 * MIB + 7};
    const char *folder = "", *hash = "";
    Error err;
    uint64_t seed = 1;
    char *data = NEW(arena, char, 6 * MIB);
    for (size_t i = 0; i < 6 * MIB; i++)
        data[i] = (char)(next_random(&seed) >> 20);
    assert_true(make_temporary_folder(arena, &folder, &err));
    for (size_t i = 0; i < COUNT(sizes); i++) {
        const char *path = path_join(arena, folder, "file");
        assert_true(write_file(path, (Bytes){data, sizes[i]}, &err));
        int fd = open(path, O_RDONLY);
        assert_true(sha256_descriptor(arena, fd, path, &hash, &err));
        close(fd);
        assert_string_equal(hash, sha256(arena, (Bytes){data, sizes[i]}));
    }
}

TEST(any_word_survives_the_shell) {
    static const char alphabet[] = "a '\"\\$`*?~=!#;&|(){}<>\n\t-\xC3\xA9";
    uint64_t seed = 2;
    Strings words = {0};
    for (size_t i = 0; i < 300; i++) {
        char *word = NEW(arena, char, 8);
        for (size_t k = 0; k < i % 8; k++)
            word[k] = alphabet[next_random(&seed) % (sizeof alphabet - 1)];
        PUSH(arena, words, word);
    }
    Child sh;
    Error err;
    assert_true(
        child_run(arena,
                  &(Command){.argv = STRINGS("/bin/sh", "-c",
                                             format(arena, "printf '%%s/' %s", shell_line(arena, words)))},
                  NULL, &sh, &err));
    assert_string_equal(buffer_text(&sh.out), format(arena, "%s/", join(arena, words, "/")));
}

TEST(redaction_removes_the_private_and_keeps_the_rest) {
    static const char *const cases[][2] = {
        {"\"/Users/ann.lee/m.gguf\" /home/bo", "\"~/m.gguf\" ~"},
        {"/Users/j\\ufffff\\uffffrg/x", "~/x"},
        {"/data/ann/cache and /data/annex", "~/cache and /data/annex"},
        {"ann on studio.example.org, vm bench", "<user> on <host>, vm <vm>"},
        {"llama-bench -h; annual", "llama-bench -h; annual"},
        {"/Volumes/ann-ssd/by_ann_2/planned/llama-bench",
         "/Volumes/<user>-ssd/by_<user>_2/planned/llama-bench"},
        {"10.0.0.7:22 fd00:1::7 aa:bb:cc:00:11:22 a@b.org Anns-Mac.local",
         "<address>:22 <address> <address> <address> <address>"},
        {"26.4.0.0.1774 1.12.137.100 I x 0.3.21.0 12:41:47 4871.99 512",
         "26.4.0.0.1774 1.12.137.100 I x 0.3.21.0 12:41:47 4871.99 512"},
        {"hf_abcdefghijklmnopqrstuv https://me:pw@h/x \"vnc://:s@1.2.3.4:5\"",
         "<secret> https://<secret>@h/x \"<secret>\""},
        {"\"IOPlatformSerialNumber\" = \"C02XYZ\"; Serial Number (system): AB12",
         "\"IOPlatformSerialNumber\" = \"<serial>\"; Serial Number (system): <serial>"},
        {"2026-08-09 12:41:47.024 x[27:54] [Tag] Enabled", "[Tag] Enabled"},
        {"GPU family: Metal, by Metal@x", "GPU family: Metal, by <vm>@x"},
        {"API_KEY=x MY_KEY='y z' --api-key w", "API_KEY=<secret> MY_KEY='<secret>' --api-key <secret>"},
        {"Authorization: Bearer x\nx-api-key: y", "Authorization: Bearer <secret>\nx-api-key: <secret>"},
        {"/v1?token=x&key=12&a=b", "/v1?token=<secret>&key=<secret>&a=b"},
        {"{\"api_key\": \"x y\", \\\"password\\\":\\\"z\\\"}",
         "{\"api_key\": \"<secret>\", \\\"password\\\":\\\"<secret>\\\"}"},
        {"sk-proj_abc_defghijklmnop task-force", "<secret> task-force"},
        {"EOS token = 2, key=general.name ms_per_token=12.5 {\"token\": 7, \"eos_token\": \"</s>\"} monkey=a",
         "EOS token = 2, key=general.name ms_per_token=12.5 {\"token\": 7, \"eos_token\": \"</s>\"} "
         "monkey=a"},
    };
    Redactor r = {.arena = arena};
    redactor_know(&r, "home", "/data/ann");
    redactor_know(&r, "user", "ann");
    redactor_know(&r, "host", "studio.example.org");
    Strings machines = STRINGS("bench", "512", "Metal");
    EACH (name, machines)
        redactor_know(&r, "vm", *name);
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_string_equal(redact(&r, cases[i][0]), cases[i][1]);
        assert_string_equal(redact(&r, cases[i][1]), cases[i][1]);
    }
}

TEST(text_stays_text_in_every_format) {
    Document doc = {.arena = arena, .title = "t"};
    doc_text(&doc, PARAGRAPH, "<b>|*x*[a](b)\033[2J\xFF");
    assert_string_equal(render_md(&doc), "&lt;b\\>\\|\\*x\\*\\[a\\](b)?\\[2J?\n");
    assert_string_equal(render_text(&doc), "<b>|*x*[a](b)?[2J?\n");
    assert_true(contains(render_html(&doc), "<p>&#60;b&#62;|"));
    Buffer csv = {.arena = arena};
    add_csv_row(&csv, STRINGS("=cmd()", "-1.5", "a,\"b\"", NULL));
    assert_string_equal(csv.data, "'=cmd(),-1.5,\"a,\"\"b\"\"\",\n");
}

TEST(a_banner_cannot_name_a_process_group_that_is_not_one) {
    int pid = 0;
    assert_string_equal(after_banner("@metalproof-begins -7179870000\nrest", &pid), "rest");
    assert_int_equal(pid, 0);
    after_banner("Welcome@metalproof-begins 412\n", &pid);
    assert_int_equal(pid, 412);
}

TEST(a_program_that_ends_before_we_look_still_took_its_time) {
    Target target = {.arena = arena, .spec = "local", .local = true};
    SupervisedSpec spec = {.argv = STRINGS("sleep", "0.05"), .timeout = 60};
    Supervised process;
    Error err;
    assert_true(make_temporary_folder(arena, &spec.scratch, &err));
    assert_true(supervised_start(arena, &target, &spec, &process, &err));
    while (!process.child.done && !buffer_ends_with(&process.child.err, "@done\n"))
        children_poll(&(Child *){&process.child}, 1, 1);
    assert_false(supervised_running(&process));
    assert_true(supervised_finish(arena, &process, &err));
    assert_int_equal(process.exit, 0);
    assert_true(process.ended - process.began >= 0.05);
}

TEST(no_ssh_command_has_the_size_that_fails_on_macos) {
    Target target = {.arena = arena, .spec = "vm", .address = "vm", .socket = "socket"};
    for (int size = 0; size < 9000; size += 50) {
        Command command =
            target_command(arena, &target, "harness/exec/relay.sh", STRINGS(format(arena, "%0*d", size, 0)));
        size_t sent = bytes_of(LAST(command.argv)).size;
        assert_true(sent < 7900 || sent > 8300);
    }
}

TEST(a_command_is_split_at_blanks_outside_quotes) {
    Strings words = {0};
    assert_true(split_words(arena, " a\\ b 'c \"d' \"e\\\"\\n\" $x ''", &words));
    assert_string_equal(join(arena, words, "|"), "a b|c \"d|e\"\\n|$x|");
    assert_false(split_words(arena, "a 'b", &words));
}

TEST(paths_that_leave_are_known) {
    Strings bad = STRINGS("", "/a", "..", "a/../b", "a//b", "a/", "./a", "a\\b", "a\nb");
    EACH (path, bad)
        assert_false(stays_inside(*path));
    assert_true(stays_inside("raw/..a/b.c"));
}

static const char *linux_reading(const char *phase, double seconds, int busy_ticks) {
    return format(
        arena,
        "== guest Linux %s %g\npswpout 3\ncpu  %d 0 0 9999 9999 0 0 0\nsome avg10=20.00\n-- pagesize\n4096\n",
        phase, seconds, busy_ticks);
}

TEST(linux_load_leaves_out_the_benchmark) {
    const char *log = join(arena,
                           STRINGS(linux_reading("calm", 0, 100), linux_reading("before", 1, 110),
                                   linux_reading("during", 6, 1000), linux_reading("after", 11, 2110)),
                           "");
    Readings readings = readings_parse(arena, log, "guest", 10);
    assert_near(readings.at[1].other_cpu_cores, 0.1, 1e-9);
    assert_unknown(readings.at[2].other_cpu_cores);
    assert_near(readings.at[3].other_cpu_cores, 1, 1e-9);
    assert_is(readings.at[3].swapped_out_bytes, 3 * 4096);
    assert_is(readings.at[3].pressure, 2);
    assert_unknown(readings_parse(arena, log, "host", 10).at[3].other_cpu_cores);
}

TEST(cpu_time_is_counted_between_two_process_lists) {
    const char *vm = "/System/X.xpc/com.apple.Virtualization.VirtualMachine";
    Usage usage = {0};
    Buffer out = {.arena = arena};
    usage_update(&usage, format(arena, "1 0 9:59.50 /A B/Some App\n2 1 1:00:00,00 %s\n3 1 0:01.00 sh\n", vm),
                 NULL, 3, -1, &out);
    assert_is(usage.all_seconds, 0);
    usage_update(&usage,
                 format(arena,
                        "1 0 10:01.00 /A B/Some App\n2 1 1:00:08,00 %s\n3 1 0:01.00 sh\n4 3 0:05.00 bench\n",
                        vm),
                 NULL, 3, -1, &out);
    assert_is(usage.other_seconds, 1.5);
    assert_is(usage.vm_seconds, 8);
    assert_is(usage.all_seconds, 14.5);
    assert_string_equal(usage.busiest_on_cpu, "Some App");
    assert_false(contains(out.data, "Some App"));
    arena_free(&usage.arena);
}

static void graph_splits_are_read_in_every_wording(void **state) {
    (void)state;
    static const struct {
        const char *log;
        double splits;
    } cases[] = {
        {"sched_reserve: graph splits = 2\n", 2},
        {"llama_context: graph splits = 2 (with bs=512), 58 (with bs=1)\n", 58},
        {"sched_reserve: graph: nodes = 133, splits = 10, input objects = 4, input tensors = 9\n", 10},
        {"sched_reserve: graph (pp bs=512, tg bs=4): nodes = 9 / 8, splits = 2 / 27, input objects = 40 / "
         "40\n",
         27},
        {"sched_reserve: graph (pp bs=512, tg bs=4): nodes = 9 / 8, splits = 2, input objects = 40 / 41\n",
         2},
        {"reserve: graph splits = 7, nodes = 400\nsched_reserve: graph: nodes = 133, splits = 2, input\n", 2},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_is(metal_log_read(arena, cases[i].log).graph_splits, cases[i].splits);
}

static void a_projector_on_the_cpu_is_known_in_both_wordings(void **state) {
    (void)state;
    assert_int_equal(metal_log_read(arena, "clip_ctx: CLIP using CPU backend\n").claim.use, GPU_PARTLY);
    assert_int_equal(metal_log_read(arena, "mtmd_backends: using CPU backend\n").claim.use, GPU_PARTLY);
    assert_int_equal(metal_log_read(arena, "mtmd_backends: using MTL0 backend\n").claim.use, GPU_UNSAID);
}

static void the_buffers_of_a_model_and_its_draft_add_up(void **state) {
    (void)state;
    const char *log =
        "constructing llama_context\nMTL0 KV buffer size = 0.00 MiB\nMTL0 compute buffer size = 900.00 MiB\n"
        "constructing llama_context\nMTL0 KV buffer size = 100.00 MiB\nMTL0 compute buffer size = 20.00 MiB\n"
        "CPU compute buffer size = 5.00 MiB\nMTL0 compute buffer size = 20.00 MiB\n"
        "constructing llama_context\nMTL0 KV buffer size = 3.00 MiB\n";
    assert_int_equal((long)logged_buffer_bytes(log), 128L << 20);
}

RUN_TESTS(cmocka_unit_test(the_buffers_of_a_model_and_its_draft_add_up),
          cmocka_unit_test(graph_splits_are_read_in_every_wording),
          cmocka_unit_test(a_projector_on_the_cpu_is_known_in_both_wordings),
          cmocka_unit_test(no_ssh_command_has_the_size_that_fails_on_macos),
          cmocka_unit_test(a_program_that_ends_before_we_look_still_took_its_time),
          cmocka_unit_test(a_command_is_split_at_blanks_outside_quotes),
          cmocka_unit_test(cpu_time_is_counted_between_two_process_lists),
          cmocka_unit_test(both_hashers_agree), cmocka_unit_test(any_word_survives_the_shell),
          cmocka_unit_test(redaction_removes_the_private_and_keeps_the_rest),
          cmocka_unit_test(text_stays_text_in_every_format),
          cmocka_unit_test(a_banner_cannot_name_a_process_group_that_is_not_one),
          cmocka_unit_test(paths_that_leave_are_known), cmocka_unit_test(linux_load_leaves_out_the_benchmark))
