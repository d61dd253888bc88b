#include "report/files.h"

#include "base/json_write.h"
#include "render/formats.h"
#include "report/chart.h"
#include "report/csv.h"
#include "report/json.h"
#include "report/run.h"

Contents table_files(const Judgement *j) {
    Arena *a = j->arena;
    Contents files = {0};
    contents_add(a, &files, "results.csv", bytes_of(results_csv(j, NULL)));
    contents_add(a, &files, "samples.csv", bytes_of(samples_csv(j)));
    contents_add(a, &files, "telemetry.csv", bytes_of(telemetry_csv(j)));
    return files;
}

Contents data_files(const Judgement *j) {
    Contents files = table_files(j);
    contents_add(j->arena, &files, RESULTS_NAME, bytes_of(json_print(j->arena, results_json(j))));
    return files;
}

Contents page_files(const Judgement *j) {
    Arena *a = j->arena;
    Document doc = run_document(j);
    Contents files = {0};
    contents_add(a, &files, "README.md", bytes_of(render(&doc, "md")));
    contents_add(a, &files, "report.html", bytes_of(render(&doc, "html")));
    contents_add(a, &files, "chart.svg", bytes_of(medians_chart(j, true)));
    return files;
}
